#include "checker/shrink/complexity.hpp"

#include <algorithm>
#include <cmath>

#include "corpus/editing/dimensions.hpp"
#include "corpus/editing/tensors.hpp"
#include "corpus/inputs/layout.hpp"

namespace lockstep::checker {
namespace {

// A few values that can be read beat a fill that hides them, but a long list does not.
constexpr std::size_t longest_readable = 32;

int fill_rank(const corpus::TensorSpec& tensor) {
  if (element_count(tensor.shape) == 0 && tensor.fill == &corpus::fill_kinds().front()) return -1;
  constexpr std::array<std::string_view, 6> spelled{"zeros", "ones",  "constant",
                                                    "hits",  "holes", "values"};
  const auto rank =
      static_cast<int>(std::ranges::find(spelled, tensor.fill->name) - spelled.begin());
  if (tensor.file) return 9;
  return tensor.fill_arguments.size() > longest_readable ? 8 : rank;
}

}  // namespace

Complexity Complexity::of(corpus::Case test_case) {
  Complexity total{.steps = test_case.steps.size() + test_case.buffers.size(),
                   .elements = test_case.element_count(),
                   .letters = test_case.text().size()};
  for (const corpus::TensorSpec* tensor : corpus::tensors_of(test_case)) {
    ++total.tensors;
    total.axes += tensor->shape.size();
    for (const std::int64_t size : tensor->shape) total.sizes += size;
    total.layouts += tensor->layout - corpus::layout_kinds().data();
    total.fills += fill_rank(*tensor);
    const bool lists_values = tensor->fill == &corpus::listed_values();
    total.values +=
        tensor->fill_arguments.size() -
        (lists_values ? std::ranges::count(tensor->fill_arguments, corpus::Number(0)) : 0);
  }
  for (corpus::Step& step : test_case.steps) {
    for (std::size_t i = 0; i < step.attributes.size(); ++i) {
      if (step.attributes[i] == step.op->parameters[i].fallback) continue;
      const std::span<const std::int64_t> integers = corpus::integers_in(step.attributes[i]);
      total.settings += std::max<std::size_t>(integers.size(), 1);
      for (const std::int64_t integer : integers)
        total.magnitudes += std::abs(static_cast<double>(integer));
    }
  }
  return total;
}

}  // namespace lockstep::checker
