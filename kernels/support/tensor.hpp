#pragma once

#include <cstdint>
#include <lockstep/call.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace lockstep::kernels {

using Index = std::int64_t;

// In order of promotion.
enum class Dtype : std::uint8_t { boolean, u8, i8, i16, i32, i64, f16, bf16, f32, f64 };

constexpr bool is_float(Dtype dtype) { return dtype >= Dtype::f16; }
Dtype promote(Dtype a, Dtype b);
Dtype from_dlpack(DLDataType type);
DLDataType to_dlpack(Dtype dtype);
inline int size_of(Dtype dtype) { return to_dlpack(dtype).bits / 8; }

// For an integer dtype.
bool fits(std::int64_t value, Dtype dtype);

// Fails the call unless the condition holds.
inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

Index product(const Sizes& sizes);
Sizes broadcast(const Sizes& a, const Sizes& b);

// Resolves an axis that may count from the end.
std::size_t resolve_axis(Index axis, std::size_t rank);

// A strided view of device memory.
struct Tensor {
  void* data;
  Dtype dtype;
  Sizes shape;
  Sizes strides;

  static Tensor row_major(void* data, Dtype dtype, const Sizes& shape);

  [[nodiscard]] Index count() const { return product(shape); }
  [[nodiscard]] std::size_t rank() const { return shape.size(); }
  [[nodiscard]] bool is_row_major() const;
  [[nodiscard]] Tensor expand(const Sizes& target) const;
  [[nodiscard]] Tensor narrow(std::size_t axis, Index start, Index length, Index step = 1) const;

  [[nodiscard]] Tensor diagonal(std::size_t first, std::size_t second, Index offset) const;
  [[nodiscard]] Tensor with_axis_last(std::size_t axis) const;

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data);
  }
};

}  // namespace lockstep::kernels
