#include "checker/judge/rehearsal.hpp"

#include <algorithm>

#include "corpus/inputs/fill.hpp"

namespace lockstep::checker {
namespace {

constexpr std::int64_t least_rehearsed = 1 << 12;
constexpr std::int64_t most_rehearsed = 1 << 19;

void compute_whole(reference::Output& output) {
  if (output.undefined) output.undefined = output.undefined->stored();
  if (output.exact) return void(output.exact = output.exact->stored());
  std::vector<double> values(element_count(output.shape));
  std::vector<double> bounds(values.size());
  for_each_chunk({0, std::ssize(values)}, reference::block_size, [&](Range range) {
    output.estimate(range, std::span(values).subspan(range.first, range.count),
                    std::span(bounds).subspan(range.first, range.count));
  });
  output.estimate = [values = std::move(values), bounds = std::move(bounds)](
                        Range range, std::span<double> value, std::span<double> bound) {
    std::copy_n(&values[range.first], range.count, value.begin());
    std::copy_n(&bounds[range.first], range.count, bound.begin());
  };
}

// The judge meets any error again, and reports it.
std::optional<Rehearsal> work_ahead(const corpus::Step& step) try {
  Rehearsal done;
  for (const corpus::Argument& argument : step.arguments)
    done.inputs.push_back(corpus::generate(std::get<corpus::TensorSpec>(argument)).stored());
  done.expected = reference::Call(*step.op, done.inputs, step.attributes).expect();
  for (std::int64_t room = most_rehearsed; reference::Output& output : done.expected) {
    if (room -= element_count(output.shape); room >= 0) compute_whole(output);
  }
  return done;
} catch (const std::exception&) {
  return std::nullopt;
}

}  // namespace

std::future<std::optional<Rehearsal>> rehearse(const corpus::Case& test_case) {
  const std::int64_t elements = test_case.element_count();
  if (elements < least_rehearsed || elements > most_rehearsed) return {};
  return std::async(std::launch::async, work_ahead, std::cref(test_case.steps.front()));
}

}  // namespace lockstep::checker
