#pragma once

#include "reference/support/chunks.hpp"
#include "reference/support/pointwise.hpp"

namespace lockstep::reference {

struct Statistics {
  Estimate mean;
  Estimate variance;
};

// (x - mean) / sqrt(variance + eps) * weight + bias, for elements that share their statistics.
// The weights and biases may both be empty.
void normalize(Dtype dtype, const Statistics& statistics, double eps, const Reals& x,
               const Reals& weights, const Reals& biases, std::span<Estimate> out);

}  // namespace lockstep::reference
