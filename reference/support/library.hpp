#pragma once

#include "reference/support/chunks.hpp"
#include "reference/support/interval.hpp"

namespace lockstep::reference {

// A function of the maths library, in the precisions that judge f32 and f64.
struct LibraryFunction {
  double (*in_double)(double);
  long double (*in_long_double)(long double);
  Ulps ulps;
  Reals (*in_vectors)(const Reals&) = nullptr;  // quicker than `in_double`, and ample for f32
};

// The function of each element of a float tensor.
Output map_library(const Tensor& x, const LibraryFunction& function);

}  // namespace lockstep::reference
