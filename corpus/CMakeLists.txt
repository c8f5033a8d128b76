lockstep_layer(corpus STATIC)
target_link_libraries(lockstep_corpus PUBLIC lockstep_reference)
lockstep_embed(lockstep_corpus ../frameworks/paddle_apis.txt)
