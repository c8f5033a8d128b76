#pragma once

#include "reference/op.hpp"

// Ops that work element by element, for functions that have no form as an Eigen expression.
namespace lockstep::reference {

struct Estimate {
  double value;
  double bound = 0;
};

inline constexpr Estimate any_value{0, std::numeric_limits<double>::infinity()};

// All the call's inputs, converted to their promoted dtype and broadcast.
std::vector<Tensor> promoted_inputs(const Call& call);

// The same, but integers and bools become f32.
std::vector<Tensor> float_inputs(const Call& call);

// The function gets one element of each input, then the constants.
Output map_scalars(Dtype dtype, const std::vector<Tensor>& inputs,
                   const std::vector<double>& constants,
                   std::function<Estimate(const double* in)> function);

// Replaces each a with its result, and each b with whether there is none.
using IntegerLoop = std::function<void(std::span<Word> a, std::span<Word> b)>;
Output map_integer_chunks(Dtype dtype, const std::vector<Tensor>& inputs, const IntegerLoop& loop);

// For one or two integer inputs; the second is 0 for one. The result wraps to the dtype. Where the
// function gives nothing, the result is undefined, and any is accepted.
template <class Function>
Output map_integer_scalars(Dtype dtype, const std::vector<Tensor>& inputs, Function function) {
  return map_integer_chunks(dtype, inputs, [=](std::span<Word> a, std::span<Word> b) {
    for (std::size_t i = 0; i < a.size(); ++i) {
      const std::optional<Word> result = function(a[i], b[i]);
      a[i] = result.value_or(0);
      b[i] = result ? 0 : 1;
    }
  });
}

// IEEE 754 lets a signalling NaN give NaN where a quiet one is ignored, so such elements are open.
Output open_at_signalling_nans(const Call& call, Output output);

inline Output with_free_zero_sign(Output output) {
  output.zero_sign_is_free = true;
  return output;
}

}  // namespace lockstep::reference
