#pragma once

#include <lockstep/call.hpp>
#include <string_view>

#include "kernels/support/tensor.hpp"

namespace lockstep::kernels {

// A call whose tensors are views that can be narrowed, expanded and converted.
class Call : public lockstep::Call {
 public:
  using lockstep::Call::Call;

  [[nodiscard]] Tensor input(std::size_t position) const;  // NOLINT(*-shadowing-*)
  [[nodiscard]] Tensor output(Dtype dtype, const Sizes& shape) const;
  [[nodiscard]] Tensor scratch(Dtype dtype, const Sizes& shape) const;

  [[nodiscard]] double real_or(const char* name, double fallback) const {
    return has(name) ? real(name) : fallback;
  }
};

template <void (*op)(const Call&)>
LockstepStatus entry(const LockstepCall* call) {
  return status_of(call, [&] { op(Call(call)); });
}

}  // namespace lockstep::kernels
