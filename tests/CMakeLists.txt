find_package(Catch2 3 REQUIRED)
include(Catch)
find_library(mpfr_library mpfr REQUIRED)

file(GLOB fault_sources CONFIGURE_DEPENDS faults/*.cu faults/*.cpp)
lockstep_target_library(faults ${CMAKE_CURRENT_BINARY_DIR} ${fault_sources})
target_include_directories(faults PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(faults SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(faults PRIVATE lockstep_kernels)

lockstep_target_library(chained ${CMAKE_CURRENT_BINARY_DIR} targets/chained.cpp)
target_link_libraries(chained PRIVATE lockstep_kernels)

# The driver's name and the runtime's both lead to this one library.
set(fake ${CMAKE_CURRENT_BINARY_DIR}/fake_gpu)
set(runtime libcudart.so.${CUDAToolkit_VERSION_MAJOR})
file(CONFIGURE OUTPUT ${fake}/versions.map CONTENT "${runtime} { global: cu*; __cuda*; local: *; };\n")
file(CREATE_LINK ${runtime} ${fake}/libcuda.so.1 SYMBOLIC)
add_library(fake_gpu SHARED targets/fake_gpu.cpp
            ${PROJECT_BINARY_DIR}/simulator/exports-${CUDAToolkit_VERSION_MAJOR}.cpp)
target_link_libraries(fake_gpu PRIVATE lockstep_runtime)
target_link_options(fake_gpu PRIVATE
  LINKER:--version-script=${fake}/versions.map LINKER:--defsym=cudaSetDevice=set_fake_device)
set_target_properties(fake_gpu PROPERTIES CXX_VISIBILITY_PRESET default OUTPUT_NAME cudart
  SUFFIX .so.${CUDAToolkit_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY ${fake})

foreach(name faults features)
  add_executable(program_${name} programs/${name}.cu)
  target_compile_options(program_${name} PRIVATE -lineinfo --extended-lambda -UNDEBUG)
  set_target_properties(program_${name} PROPERTIES CUDA_ARCHITECTURES 80-virtual)
endforeach()

add_executable(time_kernels ../bench/kernels/time_kernels.cu)
target_link_libraries(time_kernels PRIVATE lockstep_abi ${CMAKE_DL_LIBS})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.cu)
list(FILTER sources EXCLUDE REGEX "^(faults|programs|targets)/")
add_executable(lockstep_tests ${sources})
lockstep_unite(lockstep_tests)
target_include_directories(lockstep_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(lockstep_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(lockstep_tests PRIVATE
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"" "BUILD_DIR=\"${PROJECT_BINARY_DIR}\""
  "CMAKE=\"${CMAKE_COMMAND}\"" "NVCC=\"${CMAKE_CUDA_COMPILER}\"" "HOST_COMPILER=\"${CMAKE_CXX_COMPILER}\"")
target_compile_options(lockstep_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
target_link_libraries(lockstep_tests PRIVATE
  lockstep_checker lockstep_simulator Catch2::Catch2WithMain nlohmann_json::nlohmann_json
  pugixml::pugixml reproc++ ${mpfr_library})

set(stand_in lockstep_stand_in_${CUDAToolkit_VERSION_MAJOR})
# The tests' own CUDA code runs on the stand-in. Linked by path, it is found before NVIDIA's.
target_link_libraries(lockstep_tests PRIVATE ${stand_in})
set_target_properties(lockstep_tests PROPERTIES
  CUDA_RUNTIME_LIBRARY None RUNTIME_OUTPUT_DIRECTORY ${LOCKSTEP_BIN_DIR})
add_custom_command(TARGET lockstep_tests POST_BUILD
  COMMAND patchelf --replace-needed $<TARGET_SONAME_FILE_NAME:${stand_in}>
          $<TARGET_FILE:${stand_in}> $<TARGET_FILE:lockstep_tests>)

set(seconds_for_a_test 600)
if(LOCKSTEP_SANITIZERS)
  set(seconds_for_a_test 3000)  # instrumented code is many times slower
endif()
catch_discover_tests(lockstep_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT ${seconds_for_a_test})
add_custom_target(tests DEPENDS lockstep_tests lockstep builtin ${LOCKSTEP_STAND_INS} faults chained nonzero_sm75 nonzero_ptx
                  rrelu_dropped rrelu_whole user_examples fake_gpu time_kernels
                  program_faults program_features)
add_test(NAME "A use after free is a sticky error" COMMAND lockstep_tests "[sticky]")
