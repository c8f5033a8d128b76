# The same source twice: with machine code for one old card only, and with PTX for any card.
lockstep_target_library(nonzero_sm75 ${CMAKE_CURRENT_BINARY_DIR} unchecked_launch/nonzero.cu)
set_target_properties(nonzero_sm75 PROPERTIES CUDA_ARCHITECTURES 75-real)
lockstep_target_library(nonzero_ptx ${CMAKE_CURRENT_BINARY_DIR} unchecked_launch/nonzero.cu)
set_target_properties(nonzero_ptx PROPERTIES CUDA_ARCHITECTURES 75-virtual)

# One static library of kernels, linked in the usual way and whole.
add_library(rrelu_cuda STATIC EXCLUDE_FROM_ALL dropped_kernel/rrelu_cuda.cu)
target_link_libraries(rrelu_cuda PRIVATE lockstep_abi)
foreach(name rrelu_dropped rrelu_whole)
  lockstep_target_library(${name} ${CMAKE_CURRENT_BINARY_DIR}
                          dropped_kernel/declarations.cpp dropped_kernel/rrelu_cpu.cpp)
  set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
endforeach()
target_link_libraries(rrelu_dropped PRIVATE rrelu_cuda)
target_link_libraries(rrelu_whole PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,rrelu_cuda>)

# The tests build these as a user would. Here they get the project's warnings and linters.
add_library(user_examples OBJECT EXCLUDE_FROM_ALL single_file/softmax.cu host_only/matmul.cpp
            cmake_project/add.cu cmake_project/check_add.cpp pytorch_extension/rms_norm_silu.cu
            pytorch_extension/target.cu)
target_link_libraries(user_examples PRIVATE lockstep_abi)
