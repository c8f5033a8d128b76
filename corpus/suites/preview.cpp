#include "corpus/suites/preview.hpp"

#include <cmath>

#include "corpus/inputs/fill.hpp"

namespace lockstep::corpus {
namespace {

std::optional<reference::Outputs> outputs_of(const Step& step) {
  std::vector<reference::Tensor> inputs;
  inputs.reserve(step.arguments.size());
  for (const Argument& argument : step.arguments)
    inputs.push_back(generate(std::get<TensorSpec>(argument)));
  try {
    return reference::Call(*step.op, inputs, step.attributes).expect();
  } catch (const reference::InvalidCall&) {
    return std::nullopt;
  } catch (const reference::BeyondLimits&) {
    return std::nullopt;
  }
}

bool is_blind(const reference::Output& output) {
  if (output.exact) return false;
  const auto rounded = [&](double real) {
    return to_real(output.dtype, from_real(output.dtype, real));
  };
  bool is_wrong = false;
  for (std::int64_t i = 0; i < element_count(output.shape); ++i) {
    double value = 0;
    double bound = 0;
    output.estimate({i, 1}, {&value, 1}, {&bound, 1});
    if (std::isinf(bound)) continue;
    if (!(rounded(value - bound) <= 0 && rounded(value + bound) >= 0)) return false;
    is_wrong = is_wrong || rounded(value) != 0;
  }
  return is_wrong;
}

}  // namespace

Preview preview(const Step& step) {
  const std::optional<reference::Outputs> outputs = outputs_of(step);
  if (!outputs) return Preview::invalid;
  return !outputs->empty() && is_blind(outputs->front()) ? Preview::blind : Preview::sound;
}

bool is_valid(const Step& step) { return outputs_of(step).has_value(); }

}  // namespace lockstep::corpus
