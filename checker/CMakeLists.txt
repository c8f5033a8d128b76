lockstep_layer(checker STATIC EXCLUDE "^(main|allocator).cpp$")
target_link_libraries(lockstep_checker
  PUBLIC lockstep_corpus lockstep_db
  PRIVATE lockstep_simulator CLI11::CLI11 nlohmann_json::nlohmann_json pugixml::pugixml reproc++
          tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})
set_source_files_properties(system/installation.cpp PROPERTIES
  COMPILE_DEFINITIONS "LOCKSTEP_VERSION=\"${PROJECT_VERSION}\"")

add_executable(lockstep main.cpp)
target_link_libraries(lockstep PRIVATE lockstep_checker)
if(NOT LOCKSTEP_SANITIZERS)
  target_sources(lockstep PRIVATE allocator.cpp)
endif()
set_target_properties(lockstep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LOCKSTEP_BIN_DIR})
foreach(script lockstep-gpu-check lockstep-slurm)
  configure_file(../scripts/${script} ${LOCKSTEP_BIN_DIR}/${script} COPYONLY)
endforeach()
foreach(file page.html page.css page.js)
  lockstep_embed(lockstep_checker report/${file})
endforeach()
