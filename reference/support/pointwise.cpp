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

Output map_integer_scalars(Dtype dtype, const std::vector<Tensor>& inputs,
                           std::function<std::optional<Word>(Word a, Word b)> function) {
  const auto mapped = [&](Dtype result, auto part) {
    const auto element = [=](Word a, Word b) { return part(function(a, b)); };
    const Tensor& a = inputs.front();
    return inputs.size() == 1 ? map_words(
                                    result,
                                    [=](const Words& x) -> Words {
                                      return x.unaryExpr([&](Word one) { return element(one, 0); });
                                    },
                                    a)
                              : map_words(
                                    result,
                                    [=](const Words& x, const Words& y) -> Words {
                                      return x.binaryExpr(y, std::cref(element));
                                    },
                                    a, inputs[1]);
  };
  Output output = exactly(mapped(Dtype::i64, [](std::optional<Word> word) {
                            return word.value_or(0);
                          }).converted(dtype));
  output.undefined =
      mapped(Dtype::boolean, [](std::optional<Word> word) -> Word { return word ? 0 : 1; });
  return output;
}

}  // namespace lockstep::reference
