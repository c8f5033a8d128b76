#include "reference/composition.hpp"

#include "reference/support/carry.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::reference {
namespace {

using Result = Composition::Result;

const Value& value_of(const Composition::Setting& setting, const Call& call) {
  const auto* attribute = std::get_if<Composition::Attribute>(&setting);
  return attribute != nullptr ? call.attribute(attribute->name) : std::get<Value>(setting);
}

// A float may be kept wide or rounded, like any intermediate.
Output scalar(const Value& number, Dtype beside) {
  const auto* integer = std::get_if<std::int64_t>(&number);
  const double real = integer != nullptr ? static_cast<double>(*integer) : std::get<double>(number);
  const Dtype dtype = scalar_dtype(real, beside);
  if (!is_float(dtype) && integer != nullptr)
    return exactly(Tensor::from_words(Dtype::i64, {}, {*integer}).converted(dtype));
  Output output = by_element(dtype, {}, [=](std::int64_t /*index*/) { return Estimate{real}; });
  output.zero_sign_is_free = false;
  return output;
}

const Output& output_of(const Result& result, const std::vector<Outputs>& done) {
  const Outputs& outputs = done[result.step];
  const std::int64_t position = result.output.value_or(0);
  require(position < std::ssize(outputs), "a step has no output {}", position);
  return outputs[position];
}

Outputs inputs_of(const Composition::Step& step, const Call& call,
                  const std::vector<Outputs>& done) {
  Outputs inputs(step.operands.size());
  std::optional<Dtype> beside;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (const auto* input = std::get_if<Composition::Input>(&step.operands[i])) {
      inputs[i] = exactly(call.input(input->position));
    } else if (const auto* result = std::get_if<Result>(&step.operands[i])) {
      inputs[i] = output_of(*result, done);
    } else {
      continue;
    }
    if (!beside && step.op->operand(i).role == Operand::Role::data) beside = inputs[i].dtype;
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (const auto* setting = std::get_if<Composition::Setting>(&step.operands[i]))
      inputs[i] = scalar(value_of(*setting, call), beside.value_or(Dtype::f32));
  }
  return inputs;
}

}  // namespace

Outputs Composition::operator()(const Call& call) const {
  std::vector<Outputs> done;
  for (const Step& step : steps) {
    std::vector<Value> attributes;
    attributes.reserve(step.attributes.size());
    for (const Setting& setting : step.attributes) attributes.push_back(value_of(setting, call));
    done.push_back(carry(*step.op, inputs_of(step, call, done), attributes));
  }
  Outputs outputs;
  for (const Result& result : results) {
    if (result.output) {
      outputs.push_back(output_of(result, done));
    } else {
      outputs.insert(outputs.end(), done[result.step].begin(), done[result.step].end());
    }
  }
  return outputs;
}

}  // namespace lockstep::reference
