add_library(lockstep_abi INTERFACE)
target_include_directories(lockstep_abi INTERFACE include)
target_link_libraries(lockstep_abi INTERFACE dlpack::dlpack)

lockstep_layer(core STATIC)
target_link_libraries(lockstep_core PUBLIC lockstep_abi fmt::fmt
                      PRIVATE PkgConfig::xxhash Threads::Threads)
