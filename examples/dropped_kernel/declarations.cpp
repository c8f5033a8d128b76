// A framework declares its ops in one place, and each kernel registers itself where it is defined.
#include <lockstep/lockstep.hpp>

LOCKSTEP_DECLARE("rrelu(x[...], lower, upper); dtypes=f32; layouts=contiguous; devices=[cuda,cpu]");
