#include "reference/support/pointwise.hpp"

#include <cmath>

#include "reference/support/chunks.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::reference {

std::vector<Tensor> promoted_inputs(const Call& call) {
  Dtype dtype = call.input(0).dtype();
  Shape shape;
  for (const Tensor& input : call.inputs()) {
    dtype = promote(dtype, input.dtype());
    shape = broadcast(shape, input.shape());
  }
  std::vector<Tensor> inputs;
  for (const Tensor& input : call.inputs())
    inputs.push_back(input.broadcast_to(shape).converted(dtype));
  return inputs;
}

std::vector<Tensor> float_inputs(const Call& call) {
  std::vector<Tensor> inputs = promoted_inputs(call);
  for (Tensor& input : inputs) {
    if (!is_float(input.dtype())) input = input.converted(Dtype::f32);
  }
  return inputs;
}

Output map_scalars(Dtype dtype, const std::vector<Tensor>& inputs,
                   const std::vector<double>& constants,
                   std::function<Estimate(const double* in)> function) {
  const auto estimate = [=, function = std::move(function)](Range range, std::span<double> value,
                                                            std::span<double> bound) {
    const auto operands = std::ssize(inputs);
    Eigen::ArrayXXd arguments(operands + std::ssize(constants), range.count);
    for (Eigen::Index row = 0; row < arguments.rows(); ++row) {
      if (row < operands) {
        arguments.row(row) = read_reals(inputs[row], range);
      } else {
        arguments.row(row) = constants[row - operands];
      }
    }
    for (std::int64_t i = 0; i < range.count; ++i) {
      const Estimate element = function(&arguments(0, i));
      value[i] = element.value;
      bound[i] = element.bound;
    }
  };
  return {dtype, inputs.front().shape(), std::nullopt, estimate};
}

Output open_at_signalling_nans(const Call& call, Output output) {
  for (const Tensor& input : call.inputs()) {
    if (!is_float(input.dtype())) continue;
    output.estimate = [derived = output.estimate, x = input.broadcast_to(output.shape)](
                          Range range, std::span<double> value, std::span<double> bound) {
      derived(range, value, bound);
      const Word quiet = Word{1} << (info(x.dtype()).precision - 2);
      for (auto next = bound.begin(); const Word word : read_words(x, range)) {
        if ((word & quiet) == 0 && std::isnan(to_real(x.dtype(), word))) *next = infinity;
        ++next;
      }
    };
  }
  return output;
}

Output map_integer_chunks(Dtype dtype, const std::vector<Tensor>& inputs, const IntegerLoop& loop) {
  const auto mapped = [&](Dtype own, bool gives_results) {
    return Tensor::from_ranges(own, inputs.front().shape(), [=](Range range, std::span<Word> out) {
      Words other(range.count);
      const std::span a = gives_results ? out : as_span(other);
      const std::span b = gives_results ? as_span(other) : out;
      inputs.front().read(range.first, a);
      inputs.size() > 1 ? inputs[1].read(range.first, b) : void(std::ranges::fill(b, 0));
      loop(a, b);
    });
  };
  Output output = exactly(mapped(Dtype::i64, true).converted(dtype));
  // Only a second operand, such as a divisor, can leave a result undefined.
  if (inputs.size() > 1) output.undefined = mapped(Dtype::boolean, false);
  return output;
}

}  // namespace lockstep::reference
