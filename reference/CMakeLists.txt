lockstep_layer(reference STATIC)
target_link_libraries(lockstep_reference PUBLIC lockstep_core PRIVATE Eigen3::Eigen hwy::hwy_contrib)
# A wide vector that straddles two cache lines costs twice as much.
target_compile_definitions(lockstep_reference PRIVATE EIGEN_MAX_ALIGN_BYTES=64)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # The ops are one large unit, whose growth must not stop their loops from being inlined.
  target_compile_options(lockstep_reference PRIVATE --param=inline-unit-growth=200)
  # It would turn the selections of interval arithmetic into branches, which do not vectorise.
  set_source_files_properties(support/library.cpp support/normalize.cpp support/tally.cpp
                              PROPERTIES COMPILE_OPTIONS -fno-thread-jumps)
endif()
