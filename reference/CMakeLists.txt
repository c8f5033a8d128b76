lockstep_layer(reference STATIC)
# The ops are one large unit, whose growth must not stop their loops from being inlined.
target_compile_options(lockstep_reference PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=200>)
target_link_libraries(lockstep_reference PUBLIC lockstep_core PRIVATE Eigen3::Eigen)
