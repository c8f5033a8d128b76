#pragma once

#include "core/shape.hpp"

namespace lockstep::checker {

// A coarse map of which elements are wrong. The tensor is seen as a matrix whose columns are its
// last axis, and that is cut into at most 512 tiles.
class Picture {
 public:
  explicit Picture(const Shape& shape);

  // Marks what lies within only one of two shapes.
  static Picture of_difference(const Shape& expected, const Shape& actual);

  void mark(std::int64_t index) { mark(index / columns_, index % columns_); }

  // Marks what another picture of the same shape does.
  void add(const Picture& other);

  // "ROWS COLUMNS TILES_DOWN TILES_ACROSS BITS", with a 0 or 1 for each tile, row by row.
  [[nodiscard]] std::string text() const;

 private:
  void mark(std::int64_t row, std::int64_t column);

  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t down_;
  std::int64_t across_;
  std::string tiles_;
};

}  // namespace lockstep::checker
