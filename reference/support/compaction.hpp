#pragma once

#include "reference/tensor.hpp"

namespace lockstep::reference {

// The non-zero elements before each block of `block_size`, and lastly in all.
std::vector<std::int64_t> count_hits(const Tensor& tensor);

// The row-major indices of a tensor's non-zero elements, as an i64 vector. NaN is non-zero, and
// -0.0 is zero. It keeps a count for each block, from which it can find any range again.
Tensor nonzero_indices(const Tensor& tensor);

}  // namespace lockstep::reference
