#include "corpus/suites/preview.hpp"

#include <cmath>

#include "corpus/inputs/fill.hpp"

namespace lockstep::corpus {
namespace {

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

std::vector<reference::Tensor> inputs_of(const Step& step, const NamedValues& named) {
  std::vector<reference::Tensor> inputs;
  inputs.reserve(step.arguments.size());
  for (const Argument& argument : step.arguments) {
    const auto* tensor = std::get_if<TensorSpec>(&argument);
    inputs.push_back(tensor != nullptr ? generate(*tensor)
                                       : named.at(std::get<std::string>(argument)));
  }
  return inputs;
}

std::optional<reference::Outputs> outputs_of(const Step& step, const NamedValues& named) {
  try {
    return reference::Call(*step.op, inputs_of(step, named), step.attributes).expect();
  } catch (const reference::InvalidCall&) {
    return std::nullopt;
  } catch (const reference::BeyondLimits&) {
    return std::nullopt;
  }
}

reference::Tensor true_values(const reference::Output& output) {
  if (output.exact) return *output.exact;
  return reference::Tensor::from_ranges(output.dtype, output.shape,
                                        [output](Range range, std::span<Word> out) {
                                          std::vector<double> value(range.count);
                                          std::vector<double> bound(range.count);
                                          output.estimate(range, value, bound);
                                          from_reals(output.dtype, value, out);
                                        });
}

std::optional<NamedValues> values_before(const Case& test_case, std::size_t step,
                                         std::int64_t most_elements) {
  if (step > 0 && test_case.element_count() > most_elements) return std::nullopt;
  NamedValues named;
  for (const Buffer& buffer : test_case.buffers)
    named.emplace(buffer.name, generate(buffer.tensor));
  for (const Step& earlier : std::span(test_case.steps).first(step)) {
    if (earlier.names.empty()) continue;
    const std::optional<reference::Outputs> outputs = outputs_of(earlier, named);
    if (!outputs || outputs->size() != earlier.names.size()) return std::nullopt;
    for (std::size_t i = 0; i < outputs->size(); ++i) {
      if (element_count((*outputs)[i].shape) > most_elements) return std::nullopt;
      named.insert_or_assign(earlier.names[i], true_values((*outputs)[i]).stored());
    }
  }
  return named;
}

}  // namespace lockstep::corpus
