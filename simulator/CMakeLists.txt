# In one unit, the instructions would pass the compiler's limits on inlining.
lockstep_layer(simulator STATIC EXCLUDE "^runtime/" APART "^instructions/")
target_link_libraries(lockstep_simulator
  PUBLIC lockstep_abi fmt::fmt PRIVATE Threads::Threads PkgConfig::lz4 PkgConfig::zstd)

set(LOCKSTEP_CUDA_HEADERS ${CUDAToolkit_INCLUDE_DIRS} CACHE STRING
    "The headers of CUDA 13, for the simulator, even if an older nvcc builds the kernels")
file(GLOB runtime_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} runtime/*.cpp)
add_library(lockstep_runtime OBJECT ${runtime_sources})
lockstep_unite(lockstep_runtime)
target_link_libraries(lockstep_runtime PUBLIC lockstep_simulator)
target_include_directories(lockstep_runtime SYSTEM PRIVATE ${LOCKSTEP_CUDA_HEADERS})
set_target_properties(lockstep_runtime PROPERTIES CXX_VISIBILITY_PRESET default)

include(runtime/Exports.cmake)

# A stand-in needs the real runtime's soname and symbol version for a target to bind to it.
foreach(major IN LISTS LOCKSTEP_CUDA_MAJORS)
  set(versions ${CMAKE_CURRENT_BINARY_DIR}/versions-${major}.map)
  file(CONFIGURE OUTPUT ${versions}
       CONTENT "libcudart.so.${major} { global: cuda*; __cuda*; lockstep_simulator; local: *; };\n")
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports-${major}.cpp)
  lockstep_runtime_exports(${major} ${exports})
  add_library(lockstep_stand_in_${major} SHARED ${exports})
  target_link_libraries(lockstep_stand_in_${major} PRIVATE lockstep_runtime)
  target_link_options(lockstep_stand_in_${major} PRIVATE LINKER:--version-script=${versions})
  set_target_properties(lockstep_stand_in_${major} PROPERTIES
    CXX_VISIBILITY_PRESET default
    OUTPUT_NAME cudart SUFFIX .so.${major} LIBRARY_OUTPUT_DIRECTORY ${LOCKSTEP_LIB_DIR}/simulator)
endforeach()

# Registers and device memory are read as whichever type an instruction names, and wrap. A warp
# clears the upper halves of vector registers once when it stops, not after each instruction.
target_compile_options(lockstep_simulator PRIVATE -fno-strict-aliasing -fwrapv -mno-vzeroupper)
