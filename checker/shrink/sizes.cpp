#include <algorithm>

#include "checker/shrink/passes.hpp"
#include "corpus/editing/dimensions.hpp"
#include "corpus/editing/tensors.hpp"

namespace lockstep::checker {
namespace {

using corpus::Case;
using corpus::Dimension;
using corpus::resized;

constexpr std::int64_t most_windows = 128;
constexpr std::int64_t longest_thinned = 64;

void keep_fills(Search& search, const Case& base, const Dimension& dimension) {
  find_least(dimension.size,
             [&](std::int64_t size) { return search.attempt(resized(base, dimension, size)); });
}

Outcome attempt_window(Search& search, const Case& base, const Dimension& dimension, Range window) {
  return search.attempt(
      resized(base, dimension, window.count, [&](std::int64_t at) { return window.first + at; }));
}

void keep_first_values(Search& search, const Case& base, const Dimension& dimension) {
  find_least(dimension.size,
             [&](std::int64_t size) { return attempt_window(search, base, dimension, {0, size}); });
}

void keep_last_values(Search& search, const Case& base, const Dimension& dimension) {
  find_least(dimension.size, [&](std::int64_t size) {
    return attempt_window(search, base, dimension, {dimension.size - size, size});
  });
}

// A file's elements cannot be cut short in place, so look through them for a part that fails.
void keep_any_values(Search& search, const Case& base, const Dimension& dimension) {
  Case copy = base;
  const corpus::TensorSpec& tensor = *corpus::tensors_of(copy)[dimension.axes.front().tensor];
  if (!tensor.file || element_count(tensor.shape) <= corpus::most_listed) return;
  const std::int64_t size = corpus::most_listed * dimension.size / element_count(tensor.shape);
  for (std::int64_t i = 0; size > 0 && i < std::min(dimension.size / size, most_windows); ++i) {
    if (attempt_window(search, base, dimension, {i * size, size}) == Outcome::fails) return;
  }
}

// Two elements that fail together may lie far apart.
void cut_out_middle(Search& search, const Case& base, const Dimension& dimension) {
  for (std::int64_t gap = (dimension.size + 1) / 4;
       gap > 0 && dimension.size / gap <= longest_thinned; gap /= 2) {
    for (std::int64_t first = 1; first + gap < dimension.size; first += gap) {
      const auto skip_gap = [&](std::int64_t at) { return at < first ? at : at + gap; };
      const Outcome outcome =
          search.attempt(resized(base, dimension, dimension.size - gap, skip_gap));
      if (outcome == Outcome::fails) return;
      if (outcome == Outcome::inapt) break;
    }
  }
}

// It may take many ones to overflow where one large value would do.
void change_fills(Search& search, const Case& base, const Dimension& dimension) {
  for (const std::int64_t size : ladder(dimension.size)) {
    Search::Candidate smaller = resized(base, dimension, size);
    if (!smaller || smaller->element_count() > corpus::most_listed) return;
    for (const char* fill : {"ones", "random", "special", "bits", "halfway"}) {
      for (corpus::Step& step : smaller->steps) {
        for (std::size_t i = 0; i < step.arguments.size(); ++i) {
          auto* tensor = std::get_if<corpus::TensorSpec>(&step.arguments[i]);
          if (tensor != nullptr && !corpus::holds_indices(step, i)) corpus::set_fill(*tensor, fill);
        }
      }
      if (search.attempt(smaller) == Outcome::fails) return;
    }
  }
}

}  // namespace

void shrink_sizes(Search& search) {
  for (const auto way : {keep_fills, keep_any_values, keep_last_values, keep_first_values,
                         change_fills, cut_out_middle}) {
    for (std::size_t i = 0;;) {
      const Case base = search.best();
      const std::vector<Dimension> dimensions = corpus::dimensions_of(base);
      if (i >= dimensions.size()) break;
      const Complexity before = search.complexity();
      way(search, base, dimensions[i]);
      // The dimensions are in order of size, which may now be another.
      i = search.complexity() < before ? 0 : i + 1;
    }
  }
}

}  // namespace lockstep::checker
