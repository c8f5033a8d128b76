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

foreach(name faults features)
  add_executable(program_${name} programs/${name}.cu)
  target_compile_options(program_${name} PRIVATE -lineinfo --extended-lambda -UNDEBUG)
  set_target_properties(program_${name} PROPERTIES CUDA_ARCHITECTURES 80-virtual)
endforeach()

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

catch_discover_tests(lockstep_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
add_custom_target(tests DEPENDS lockstep_tests lockstep builtin ${LOCKSTEP_STAND_INS} faults chained nonzero_sm75 nonzero_ptx
                  rrelu_dropped rrelu_whole user_examples program_faults program_features)
add_test(NAME "A use after free is a sticky error" COMMAND lockstep_tests "[sticky]")
