#pragma once

#include "reference/support/interval.hpp"

namespace lockstep::reference {

// A function of the maths library, in the precisions that judge f32 and f64.
struct LibraryFunction {
  double (*in_double)(double);
  long double (*in_long_double)(long double);
  Ulps ulps;
};

// The function of each element of a float tensor.
Output map_library(const Tensor& x, const LibraryFunction& function);

}  // namespace lockstep::reference
