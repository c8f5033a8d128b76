#include "corpus/inputs/layout.hpp"

#include <algorithm>
#include <numeric>

namespace lockstep::corpus {
namespace {

View transposed(const Shape& shape) {
  const Strides backward = row_major_strides({shape.rbegin(), shape.rend()});
  return {shape, {backward.rbegin(), backward.rend()}};
}

View rotated(const Shape& shape) {
  if (shape.empty()) return {};
  Shape stored = shape;
  std::ranges::rotate(stored, stored.begin() + 1);
  Strides strides = row_major_strides(stored);
  std::ranges::rotate(strides, strides.end() - 1);
  return {shape, strides};
}

// Part of a tensor whose rows are `step` times as long, and `padding` more.
template <int step, int padding>
View within_longer_rows(const Shape& shape) {
  if (shape.empty()) return {};
  Shape whole = shape;
  whole.back() = whole.back() * step + padding;
  View view{shape, row_major_strides(whole)};
  view.strides.back() = step;
  return view;
}

View pitched(const Shape& shape) {
  if (shape.empty()) return {};
  Shape whole = shape;
  whole.back() = (whole.back() / 16 + 1) * 16;
  return {shape, row_major_strides(whole)};
}

View reversed(const Shape& shape) {
  View view = View::row_major(shape);
  view.offset = std::max<std::int64_t>(element_count(shape) - 1, 0);
  for (std::int64_t& stride : view.strides) stride = -stride;
  return view;
}

constexpr LayoutKind layouts[] = {
    {"contiguous", "row-major, starting on a 256-byte boundary", View::row_major},
    {"transposed", "column-major", transposed},
    {"rotated", "the first axis is innermost, as with channels last", rotated},
    {"sliced", "every second element of each row", within_longer_rows<2, 1>},
    {"padded", "rows 3 elements apart, so most start misaligned", within_longer_rows<1, 3>},
    {"pitched", "rows start a multiple of 16 elements apart, with a gap", pitched},
    {"reversed", "every stride negative", reversed},
    {"broadcast", "stride 0 on axis 0, or on axis N with broadcast(N)", View::row_major,
     LayoutKind::Argument::axis},
    {"misaligned", "row-major, starting one element past the boundary, or N with misaligned(N)",
     View::row_major, LayoutKind::Argument::offset},
};

}  // namespace

std::span<const LayoutKind> layout_kinds() { return layouts; }

Shape stored_shape(const TensorSpec& tensor) {
  Shape shape = tensor.shape;
  if (tensor.layout->argument == LayoutKind::Argument::axis && !shape.empty()) {
    shape[tensor.layout_argument] = std::min<std::int64_t>(shape[tensor.layout_argument], 1);
  }
  return shape;
}

View memory_view(const TensorSpec& tensor) {
  View stored = tensor.layout->place(stored_shape(tensor));
  if (tensor.layout->argument == LayoutKind::Argument::offset)
    stored.offset = std::max<std::int64_t>(tensor.layout_argument, 1);
  if (stored.shape == tensor.shape) return stored;
  return stored.broadcast_to(tensor.shape);
}

StorageOrder::StorageOrder(const View& memory) {
  std::vector<std::size_t> axes(memory.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, std::greater(),
                    [&](auto axis) { return std::abs(memory.strides[axis]); });
  const Strides logical = row_major_strides(memory.shape);
  places.offset = memory.offset;
  for (const std::size_t axis : axes) {
    const std::int64_t size = memory.shape[axis];
    const std::int64_t stride = memory.strides[axis];
    if (stride == 0 && size > 0) continue;
    if (stride < 0) {
      places.offset += (size - 1) * stride;
      indices.offset += (size - 1) * logical[axis];
    }
    places.shape.push_back(size);
    places.strides.push_back(std::abs(stride));
    indices.strides.push_back(stride < 0 ? -logical[axis] : logical[axis]);
  }
  indices.shape = places.shape;
  if (element_count(memory.shape) == 0) places = {{0}, {1}, memory.offset};
  places = places.collapsed();
}

std::int64_t StorageOrder::extent() const {
  const std::int64_t count = element_count(places.shape);
  return count == 0 ? places.offset : places.place_of(count - 1) + 1;
}

}  // namespace lockstep::corpus
