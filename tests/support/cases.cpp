#include "support/cases.hpp"

#include "checker/judge/compare.hpp"
#include "corpus/inputs/fill.hpp"
#include "corpus/language/parser.hpp"

namespace lockstep::test {
namespace {

std::pair<Reals, Reals> estimate(const reference::Output& output) {
  const std::int64_t count = element_count(output.shape);
  std::pair both{Reals(count), Reals(count)};
  if (count > 0) output.estimate({0, count}, both.first, both.second);
  return both;
}

}  // namespace

reference::Tensor tensor(const std::string& text) {
  const corpus::Case parsed = corpus::parse_case("nonzero(" + text + ")");
  return corpus::generate(std::get<corpus::TensorSpec>(parsed.steps[0].arguments[0]));
}

reference::Tensor tensor(Dtype dtype, const Shape& shape, const Reals& values) {
  std::vector<Word> words(values.size());
  from_reals(dtype, values, words);
  return reference::Tensor::from_words(dtype, shape, words);
}

reference::Outputs expect(const std::string& text) {
  const corpus::Step step = corpus::parse_case(text).steps.at(0);
  std::vector<reference::Tensor> inputs;
  inputs.reserve(step.arguments.size());
  for (const auto& argument : step.arguments) {
    inputs.push_back(corpus::generate(std::get<corpus::TensorSpec>(argument)));
  }
  return reference::Call(*step.op, inputs, step.attributes).expect();
}

std::vector<Word> words_of(const reference::Tensor& tensor) {
  std::vector<Word> words(tensor.count());
  if (!words.empty()) tensor.read(0, words);
  return words;
}

Reals values_of(const reference::Tensor& tensor) {
  Reals values(tensor.count());
  to_reals(tensor.dtype(), words_of(tensor), values);
  return values;
}

Reals values_of(const reference::Output& output) {
  return output.exact ? values_of(*output.exact) : estimate(output).first;
}

Reals bounds_of(const reference::Output& output) { return estimate(output).second; }

bool accepts(const reference::Output& output, const Reals& values) {
  const reference::Tensor actual = tensor(output.dtype, output.shape, values);
  Hasher digest;
  return checker::compare(output, actual, "output", 100, digest).findings.empty();
}

}  // namespace lockstep::test
