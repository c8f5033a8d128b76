#include "kernels/support/call.hpp"

#include <algorithm>

namespace lockstep::kernels {
namespace {

Tensor view_of(lockstep::Tensor tensor) {
  return {tensor.address, from_dlpack(tensor.dtype), std::move(tensor.shape),
          std::move(tensor.strides)};
}

}  // namespace

Tensor Call::input(std::size_t position) const { return view_of(lockstep::Call::input(position)); }

Tensor Call::output(Dtype dtype, const Sizes& shape) const {
  require(std::ranges::all_of(shape, [](Index size) { return size >= 0; }), "a size is negative");
  return view_of(lockstep::Call::output(to_dlpack(dtype), shape));
}

Tensor Call::scratch(Dtype dtype, const Sizes& shape) const {
  return Tensor::row_major(lockstep::Call::scratch<char>(product(shape) * size_of(dtype)), dtype,
                           shape);
}

}  // namespace lockstep::kernels
