lockstep_layer(kernels STATIC EXCLUDE "^target.cu$")
target_link_libraries(lockstep_kernels PUBLIC lockstep_abi)

# From the one PTX, so that a GPU runs what the simulator does.
set(LOCKSTEP_MACHINE_CODE "" CACHE STRING "GPU architectures to add machine code for, as in 80;90")
foreach(number IN LISTS LOCKSTEP_MACHINE_CODE)
  target_compile_options(lockstep_kernels PUBLIC
    $<$<COMPILE_LANGUAGE:CUDA>:--generate-code=arch=compute_75,code=sm_${number}>)
endforeach()

set(revision ${CMAKE_CURRENT_BINARY_DIR}/revision.h)
add_custom_target(lockstep_revision BYPRODUCTS ${revision}
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${revision}
          -P ${PROJECT_SOURCE_DIR}/cmake/StampRevision.cmake)

lockstep_target_library(builtin ${LOCKSTEP_LIB_DIR} target.cu ${revision})
target_compile_options(builtin PRIVATE --pre-include=${revision})
target_link_libraries(builtin PRIVATE lockstep_kernels)
target_compile_options(lockstep_kernels PUBLIC $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
