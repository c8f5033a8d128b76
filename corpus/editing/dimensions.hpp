#pragma once

#include "corpus/case.hpp"

// Changing a case's sizes. No op says which of its operands' axes must agree, so the sizes
// themselves suggest it, and the reference then tells whether a guess made a valid call.
namespace lockstep::corpus {

// Axes that may have to change together. Each has this size, or a multiple of it.
struct Dimension {
  struct Axis {
    std::size_t tensor;  // among tensors_of()
    std::size_t position;

    bool operator==(const Axis&) const = default;
  };

  std::int64_t size;
  std::vector<Axis> axes;
  bool is_in_attributes = false;  // integer attributes of that value change too

  bool operator==(const Dimension&) const = default;
};

// The longest first, and of one size those with the most axes.
std::vector<Dimension> dimensions_of(Case test_case);

// For each new position along a dimension, the old one whose elements it takes.
using Origin = std::function<std::int64_t(std::int64_t)>;

// The case with a dimension of another size. Without an origin, fills stay and so give other
// elements, and listed values are cut or repeated. Nothing if there would be too many to list.
std::optional<Case> resized(Case test_case, const Dimension& dimension, std::int64_t size,
                            const Origin& origin = {});

// The integers within an attribute's value.
std::span<std::int64_t> integers_in(reference::Value& value);

}  // namespace lockstep::corpus
