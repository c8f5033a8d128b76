#pragma once

#include <functional>

#include "kernels/support/call.hpp"

namespace lockstep::kernels {

// Copies `from`, broadcast and converted, into `to`.
void copy(const Tensor& to, const Tensor& from);

// Sets every element to a number attribute, which must fit an integer dtype.
void fill(const Tensor& out, const LockstepAttribute& value);
void fill(const Tensor& out, std::int64_t value);

// The same as `converted`, and also row-major and aligned for packs of that width.
Tensor dense(const Call& call, const Tensor& tensor, Dtype dtype, int width = 1);

// The tensor itself if it has that dtype, and a converted copy in scratch memory otherwise.
Tensor converted(const Call& call, const Tensor& tensor, Dtype dtype);

// An operand, and the dtypes that it passes through in turn.
struct Converting {
  Tensor tensor;
  std::vector<Dtype> dtypes;
};

// Calls map(out, converted inputs), or if they are large, does so for one part of `out` at a time,
// so that the converted copies stay small.
using PartMap = std::function<void(const Tensor& out, const std::vector<Tensor>& in)>;
void map_converted(const Call& call, const Tensor& out, const std::vector<Converting>& in,
                   const PartMap& map);

// out = condition ? a : b, for inputs that are converted to out's dtype.
void choose(const Call& call, const Tensor& out, const Tensor& condition, const Tensor& a,
            const Tensor& b);

}  // namespace lockstep::kernels
