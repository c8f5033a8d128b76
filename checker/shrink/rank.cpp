#include <algorithm>

#include "checker/shrink/passes.hpp"
#include "corpus/editing/dimensions.hpp"
#include "corpus/editing/tensors.hpp"
#include "corpus/inputs/layout.hpp"

namespace lockstep::checker {
namespace {

using corpus::Case;

// Merges an axis, counted from 1 at the last, into its neighbour. No element changes its index.
void merge_axis(corpus::TensorSpec& tensor, std::int64_t from_last) {
  Shape& shape = tensor.shape;
  const std::int64_t axis = std::ssize(shape) - from_last;
  if (axis < 0 || (shape.size() == 1 && shape[0] != 1)) return;
  if (tensor.file) {
    if (element_count(shape) > corpus::most_listed) return;
    corpus::set_values(tensor, corpus::all_words(corpus::stored_values(tensor)));
  }
  if (shape.size() > 1) shape[axis > 0 ? axis - 1 : 1] *= shape[axis];
  shape.erase(shape.begin() + axis);
  if (tensor.layout->argument == corpus::LayoutKind::Argument::axis &&
      tensor.layout_argument >= std::max<std::int64_t>(axis, 1))
    --tensor.layout_argument;
}

// Attributes may count axes, or have an entry for each.
void follow_axis(Case& test_case, std::int64_t axis, std::int64_t rank) {
  for (corpus::Step& step : test_case.steps) {
    for (std::size_t i = 0; i < step.attributes.size(); ++i) {
      const reference::Parameter& parameter = step.op->parameters[i];
      auto* list = std::get_if<reference::Integers>(&step.attributes[i]);
      if (!parameter.name.starts_with("axis") && parameter.name != "axes") {
        if (list != nullptr && std::ssize(*list) == rank) list->erase(list->begin() + axis);
        continue;
      }
      if (list != nullptr && list->size() > 1)
        std::erase_if(*list, [&](std::int64_t it) { return it == axis || it == axis - rank; });
      for (std::int64_t& counted : corpus::integers_in(step.attributes[i])) {
        if (counted >= std::max<std::int64_t>(axis, 1)) --counted;
        if (counted < std::min<std::int64_t>(axis - rank + 1, -1)) ++counted;
      }
    }
  }
}

bool drop_axis(Search& search, std::size_t position, std::int64_t from_last) {
  Case base = search.best();
  const std::int64_t rank = std::ssize(corpus::tensors_of(base)[position]->shape);
  for (const bool is_in_all : {true, false}) {
    Case merged = base;
    for (std::size_t i = 0; corpus::TensorSpec* tensor : corpus::tensors_of(merged)) {
      if (i++ == position || is_in_all) merge_axis(*tensor, from_last);
    }
    if (search.attempt(merged) == Outcome::fails) return true;
    follow_axis(merged, rank - from_last, rank);
    if (search.attempt(merged) == Outcome::fails) return true;
  }
  return false;
}

}  // namespace

void shrink_rank(Search& search) {
  const auto shapes = [&] {
    Case best = search.best();
    std::vector<Shape> all;
    for (const corpus::TensorSpec* tensor : corpus::tensors_of(best)) all.push_back(tensor->shape);
    return all;
  };
  for (std::size_t position = 0; position < shapes().size(); ++position) {
    for (std::int64_t from_last = 1; from_last <= std::ssize(shapes()[position]);) {
      if (!drop_axis(search, position, from_last)) ++from_last;
    }
  }
}

}  // namespace lockstep::checker
