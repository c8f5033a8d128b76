#pragma once

#include "corpus/case.hpp"

namespace lockstep::corpus {

// A way to place a tensor in memory. Only `broadcast` changes the tensor's values.
struct LayoutKind {
  // What TensorSpec::layout_argument is: an axis that repeats one slice, or the first element's
  // place.
  enum class Argument : std::uint8_t { none, axis, offset };

  std::string_view name;
  std::string_view summary;
  View (*place)(const Shape& stored_shape);
  Argument argument = Argument::none;
};

// The first is the default.
std::span<const LayoutKind> layout_kinds();

// The shape of the elements that have a place of their own.
Shape stored_shape(const TensorSpec& tensor);

// Where each element lies in the tensor's allocation.
View memory_view(const TensorSpec& tensor);

// A view's distinct elements in order of address.
struct StorageOrder {
  View indices;  // each one's row-major index in the tensor
  View places;

  explicit StorageOrder(const View& memory);

  // The elements that the allocation spans, gaps included.
  [[nodiscard]] std::int64_t extent() const;
};

}  // namespace lockstep::corpus
