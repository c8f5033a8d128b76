install(TARGETS lockstep RUNTIME_DEPENDENCY_SET needed RUNTIME DESTINATION bin)
install(TARGETS builtin RUNTIME_DEPENDENCY_SET needed LIBRARY DESTINATION lib/lockstep)
install(TARGETS ${LOCKSTEP_STAND_INS} RUNTIME_DEPENDENCY_SET needed
        LIBRARY DESTINATION lib/lockstep/simulator)
install(PROGRAMS scripts/lockstep-gpu-check scripts/lockstep-slurm DESTINATION bin)
install(DIRECTORY docs examples DESTINATION share/lockstep)
install(FILES README.md DESTINATION share/lockstep)

# What building a target at run time needs. The build tree gets links in the same places.
function(lockstep_ship source destination)
  cmake_path(GET destination PARENT_PATH folder)
  file(MAKE_DIRECTORY ${LOCKSTEP_LIB_DIR}/${folder})
  file(CREATE_LINK ${source} ${LOCKSTEP_LIB_DIR}/${destination} SYMBOLIC)
  if(IS_DIRECTORY ${source})
    install(DIRECTORY ${source} DESTINATION lib/lockstep/${folder})
  else()
    install(PROGRAMS ${source} DESTINATION lib/lockstep/${folder})
  endif()
endfunction()
get_target_property(dlpack_folder dlpack::dlpack INTERFACE_INCLUDE_DIRECTORIES)
list(GET dlpack_folder 0 dlpack_folder)
lockstep_ship(${dlpack_folder}/dlpack include/dlpack)
lockstep_ship(${PROJECT_SOURCE_DIR}/core/include/lockstep include/lockstep)
lockstep_ship(${PROJECT_SOURCE_DIR}/frameworks frameworks)
lockstep_ship(${PROJECT_SOURCE_DIR}/kernels source/kernels)
lockstep_ship(${PROJECT_SOURCE_DIR}/scripts/create-environment scripts/create-environment)
lockstep_ship(${PROJECT_SOURCE_DIR}/scripts/fetch_micromamba.py scripts/fetch_micromamba.py)

configure_file(cmake/LockstepConfig.cmake lib/cmake/Lockstep/LockstepConfig.cmake COPYONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(lib/cmake/Lockstep/LockstepConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/cmake DESTINATION lib)

# Where the user has no compilers, a build tree offers its own.
cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH compilers)
file(CREATE_LINK ${compilers} ${LOCKSTEP_LIB_DIR}/compilers SYMBOLIC)

option(LOCKSTEP_BUNDLE "Install every library beyond glibc too, so that the result can be moved" ON)
if(LOCKSTEP_BUNDLE)
  if(POLICY CMP0207)
    install(CODE "cmake_policy(SET CMP0207 NEW)")
  endif()
  install(RUNTIME_DEPENDENCY_SET needed DESTINATION lib/lockstep/bundled
          PRE_EXCLUDE_REGEXES "^/" "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
  find_program(PATCHELF patchelf REQUIRED)
  install(CODE "set(PATCHELF \"${PATCHELF}\")")
  install(SCRIPT cmake/Relocate.cmake)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME lockstep-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
