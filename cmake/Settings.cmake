set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# The simulator stands in for the shared runtime.
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
set(LOCKSTEP_CUDA_MAJORS 12 13)
list(TRANSFORM LOCKSTEP_CUDA_MAJORS PREPEND lockstep_stand_in_ OUTPUT_VARIABLE LOCKSTEP_STAND_INS)

# The build tree mirrors the installed one, so the program finds its libraries in one way.
set(LOCKSTEP_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(LOCKSTEP_LIB_DIR ${PROJECT_BINARY_DIR}/lib/lockstep)

# To leave room for another search path, CMake would add an empty entry, which means the current folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>"
  # Inputs, references and simulated results must not depend on where the compiler fuses.
  "$<$<COMPILE_LANGUAGE:CXX>:-march=${LOCKSTEP_CPU};-ffp-contract=off>"
  # Small cases make many short calls into shared libraries.
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-plt>"
  # Neither changes a value; both let loops over lanes and chunks vectorise.
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno;-fno-trapping-math>")

set(LOCKSTEP_SANITIZERS "" CACHE STRING "As -fsanitize takes them")
if(LOCKSTEP_SANITIZERS)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${LOCKSTEP_SANITIZERS}>)
  add_link_options(-fsanitize=${LOCKSTEP_SANITIZERS})
endif()
