#include "corpus/editing/dimensions.hpp"

#include <algorithm>
#include <set>

#include "corpus/editing/tensors.hpp"
#include "corpus/inputs/layout.hpp"

namespace lockstep::corpus {
namespace {

using Axes = std::vector<Dimension::Axis>;
using Tensors = std::vector<TensorSpec*>;

// Of up to this many axes, every subset is a guess.
constexpr std::size_t most_combined = 4;

std::vector<Axes> subsets(const Axes& equal, const Tensors& tensors) {
  std::vector<Axes> all{equal};
  if (equal.size() <= most_combined) {
    for (unsigned chosen = 1; chosen < 1U << equal.size(); ++chosen) {
      Axes& some = all.emplace_back();
      for (std::size_t i = 0; i < equal.size(); ++i) {
        if ((chosen >> i & 1) != 0) some.push_back(equal[i]);
      }
    }
  } else {
    const auto from_last = [&](Dimension::Axis axis) {
      return tensors[axis.tensor]->shape.size() - axis.position;
    };
    for (const Dimension::Axis axis : equal) {
      std::erase_if(all.emplace_back(equal),
                    [&](Dimension::Axis other) { return from_last(other) != from_last(axis); });
      all.push_back({axis});
    }
  }
  std::ranges::stable_sort(all, std::greater(), &Axes::size);
  return all;
}

std::vector<std::int64_t*> integer_attributes(Case& test_case, std::int64_t wanted) {
  std::vector<std::int64_t*> found;
  for (Step& step : test_case.steps) {
    for (reference::Value& value : step.attributes) {
      for (std::int64_t& integer : integers_in(value)) {
        if (integer == wanted) found.push_back(&integer);
      }
    }
  }
  return found;
}

// Indices into the dimension stay within it, and marks within their tensor.
void adapt_fill(TensorSpec& tensor, std::int64_t old_size, std::int64_t size) {
  std::vector<Number>& arguments = tensor.fill_arguments;
  if (has_index_range(tensor) && size > 0 && arguments[1] == Number(old_size - 1)) {
    arguments = {std::clamp(std::get<std::int64_t>(arguments[0]), -size, size - 1), size - 1};
  }
  if (tensor.fill->arguments != FillKind::Arguments::indices) return;
  std::erase_if(arguments, [count = element_count(stored_shape(tensor))](const Number& number) {
    const auto index = std::get<std::int64_t>(number);
    return index < -count || index >= count;
  });
}

// An axis that is a multiple of the dimension is taken as several stretches of it.
void take_values(TensorSpec& tensor, const TensorSpec& old, std::int64_t old_size,
                 std::int64_t size, const Origin& origin) {
  const reference::Tensor source = generate(old);
  if (source.count() == 0) return set_fill(tensor, "ones");
  const Shape stored = stored_shape(tensor);
  const Strides strides = row_major_strides(old.shape);
  const auto moved = [&](std::int64_t at) {
    return at / size * old_size + (origin ? origin(at % size) : at % size % old_size);
  };
  std::vector<Word> words(element_count(stored));
  for (std::int64_t i = 0; i < std::ssize(words); ++i) {
    std::int64_t index = 0;
    for (std::size_t axis = 0; const std::int64_t at : unravel(i, stored)) {
      index += (tensor.shape[axis] == old.shape[axis] ? at : moved(at)) * strides[axis];
      ++axis;
    }
    source.read(index, {&words[i], 1});
  }
  set_values(tensor, words);
}

}  // namespace

std::span<std::int64_t> integers_in(reference::Value& value) {
  if (auto* integer = std::get_if<std::int64_t>(&value)) return {integer, 1};
  if (auto* list = std::get_if<reference::Integers>(&value)) return *list;
  return {};
}

std::vector<Dimension> dimensions_of(Case test_case) {
  const Tensors tensors = tensors_of(test_case);
  std::set<std::int64_t, std::greater<>> sizes;
  for (const TensorSpec* tensor : tensors) sizes.insert(tensor->shape.begin(), tensor->shape.end());

  std::vector<Dimension> all;
  for (const std::int64_t size : sizes) {
    Axes equal;
    Axes multiples;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      for (std::size_t position = 0; position < tensors[i]->shape.size(); ++position) {
        const std::int64_t own = tensors[i]->shape[position];
        if (own == size) equal.push_back({i, position});
        if (size > 1 && own > 0 && own % size == 0) multiples.push_back({i, position});
      }
    }
    std::vector<Axes> guesses = subsets(equal, tensors);
    if (multiples.size() > equal.size() && tensors.size() > 1) guesses.push_back(multiples);
    const bool is_in_attributes = size > 1 && !integer_attributes(test_case, size).empty();
    for (const Axes& axes : guesses) {
      if (std::ranges::count(all, Dimension{size, axes}) > 0) continue;
      all.push_back({size, axes});
      if (is_in_attributes) all.push_back({size, axes, true});
    }
  }
  return all;
}

std::optional<Case> resized(Case test_case, const Dimension& dimension, std::int64_t size,
                            const Origin& origin) {
  if (dimension.is_in_attributes) {
    for (std::int64_t* integer : integer_attributes(test_case, dimension.size)) *integer = size;
  }
  for (std::size_t i = 0; TensorSpec* tensor : tensors_of(test_case)) {
    const TensorSpec old = *tensor;
    for (const Dimension::Axis axis : dimension.axes) {
      if (axis.tensor != i) continue;
      std::int64_t& own = tensor->shape[axis.position];
      own = dimension.size == 0 ? size : own / dimension.size * size;
    }
    ++i;
    if (!is_within_limits(tensor->shape)) return std::nullopt;
    if (tensor->shape == old.shape || (!origin && old.fill != &listed_values())) {
      adapt_fill(*tensor, dimension.size, size);
    } else if (element_count(stored_shape(*tensor)) <= most_listed) {
      take_values(*tensor, old, dimension.size, size, origin);
    } else {
      return std::nullopt;
    }
  }
  return test_case;
}

}  // namespace lockstep::corpus
