#include "kernels/support/tensor.hpp"

#include <algorithm>
#include <array>

namespace lockstep::kernels {
namespace {

constexpr std::array<DLDataType, 10> dlpack_types{{
    {kDLBool, 8, 1},
    {kDLUInt, 8, 1},
    {kDLInt, 8, 1},
    {kDLInt, 16, 1},
    {kDLInt, 32, 1},
    {kDLInt, 64, 1},
    {kDLFloat, 16, 1},
    {kDLBfloat, 16, 1},
    {kDLFloat, 32, 1},
    {kDLFloat, 64, 1},
}};

}  // namespace

Dtype promote(Dtype a, Dtype b) {
  const auto [low, high] = std::minmax(a, b);
  if (low == Dtype::u8 && high == Dtype::i8) return Dtype::i16;
  if (low == Dtype::f16 && high == Dtype::bf16) return Dtype::f32;
  return high;
}

Dtype from_dlpack(DLDataType type) {
  const auto* found = std::ranges::find_if(dlpack_types, [&](DLDataType known) {
    return known.code == type.code && known.bits == type.bits;
  });
  require(found != dlpack_types.end(), "unknown dtype");
  return static_cast<Dtype>(found - dlpack_types.begin());
}

DLDataType to_dlpack(Dtype dtype) { return dlpack_types.at(static_cast<std::size_t>(dtype)); }

bool fits(std::int64_t value, Dtype dtype) {
  if (dtype == Dtype::u8) return value >= 0 && value <= 255;
  const std::int64_t rest = value >> (size_of(dtype) * 8 - 1);
  return rest == 0 || rest == -1;
}

Index product(const Sizes& sizes) {
  Index result = 1;
  for (const Index size : sizes) {
    require(!__builtin_mul_overflow(result, size, &result), "the element count overflows");
  }
  return result;
}

Sizes broadcast(const Sizes& a, const Sizes& b) {
  Sizes result(std::max(a.size(), b.size()));
  for (std::size_t back = 1; back <= result.size(); ++back) {
    const Index left = back <= a.size() ? a[a.size() - back] : 1;
    const Index right = back <= b.size() ? b[b.size() - back] : 1;
    require(left == right || left == 1 || right == 1, "the shapes do not broadcast");
    result[result.size() - back] = left == 1 ? right : left;
  }
  return result;
}

std::size_t resolve_axis(Index axis, std::size_t rank) {
  const auto limit = static_cast<Index>(rank);
  if (axis < -limit || axis >= limit) {
    throw std::invalid_argument("axis " + std::to_string(axis) + " is out of range");
  }
  return axis < 0 ? axis + limit : axis;
}

Tensor Tensor::row_major(void* data, Dtype dtype, const Sizes& shape) {
  Sizes strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    strides[axis - 1] = strides[axis] * shape[axis];
  }
  return {data, dtype, shape, strides};
}

bool Tensor::is_row_major() const {
  Index expected = 1;
  for (std::size_t axis = rank(); axis-- > 0; expected *= shape[axis]) {
    if (strides[axis] != expected) return false;
  }
  return true;
}

Tensor Tensor::expand(const Sizes& target) const {
  if (target == shape) return *this;
  require(broadcast(shape, target) == target, "the shapes do not broadcast");
  Tensor result{data, dtype, target, Sizes(target.size())};
  for (std::size_t back = 1; back <= rank(); ++back) {
    if (shape[rank() - back] != 1) result.strides[target.size() - back] = strides[rank() - back];
  }
  return result;
}

Tensor Tensor::with_axis_last(std::size_t axis) const {
  Tensor result = *this;
  for (Sizes* list : {&result.shape, &result.strides})
    std::rotate(list->begin() + axis, list->begin() + axis + 1, list->end());
  return result;
}

Tensor Tensor::diagonal(std::size_t first, std::size_t second, Index offset) const {
  const Index row = offset < 0 ? -std::max(offset, -shape[first]) : 0;
  const Index column = std::clamp<Index>(offset, 0, shape[second]);
  const Index length = std::min(shape[first] - row, shape[second] - column);
  Tensor result = narrow(first, row, length)
                      .narrow(second, column, length)
                      .with_axis_last(std::max(first, second))
                      .with_axis_last(std::min(first, second));
  result.shape.pop_back();
  result.strides.pop_back();
  result.strides.back() = strides[first] + strides[second];
  return result;
}

Tensor Tensor::narrow(std::size_t axis, Index start, Index length, Index step) const {
  Tensor result = *this;
  result.data = as<char>() + start * strides[axis] * size_of(dtype);
  result.shape[axis] = length;
  if (length > 1) result.strides[axis] *= step;
  return result;
}

}  // namespace lockstep::kernels
