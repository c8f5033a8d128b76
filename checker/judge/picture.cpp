#include "checker/judge/picture.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace lockstep::checker {
namespace {

// Rows and columns. A wild shape is cut down to size.
std::pair<std::int64_t, std::int64_t> as_matrix(const Shape& shape) {
  double rows = 1;
  for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) {
    rows = std::clamp<double>(rows * static_cast<double>(shape[axis]), 0, max_elements);
  }
  return {static_cast<std::int64_t>(rows),
          shape.empty() ? 1 : std::clamp<std::int64_t>(shape.back(), 0, max_elements)};
}

}  // namespace

Picture::Picture(const Shape& shape) {
  const auto [rows, columns] = as_matrix(shape);
  rows_ = std::max<std::int64_t>(rows, 1);
  columns_ = std::max<std::int64_t>(columns, 1);
  down_ = std::min<std::int64_t>(rows_, 16);
  across_ = std::min<std::int64_t>(columns_, rows_ == 1 ? 64 : 32);
  tiles_.assign(down_ * across_, '0');
}

Picture Picture::of_difference(const Shape& expected, const Shape& actual) {
  const auto [expected_rows, expected_columns] = as_matrix(expected);
  const auto [actual_rows, actual_columns] = as_matrix(actual);
  Picture picture(
      {std::max(expected_rows, actual_rows), std::max(expected_columns, actual_columns)});
  for (std::int64_t tile = 0; tile < std::ssize(picture.tiles_); ++tile) {
    const auto end = [](std::int64_t place, std::int64_t size, std::int64_t tiles) {
      return ((place + 1) * size + tiles - 1) / tiles;
    };
    if (end(tile / picture.across_, picture.rows_, picture.down_) >
            std::min(expected_rows, actual_rows) ||
        end(tile % picture.across_, picture.columns_, picture.across_) >
            std::min(expected_columns, actual_columns)) {
      picture.tiles_[tile] = '1';
    }
  }
  return picture;
}

void Picture::mark(std::int64_t row, std::int64_t column) {
  tiles_[row * down_ / rows_ * across_ + column * across_ / columns_] = '1';
}

void Picture::add(const Picture& other) {
  std::ranges::transform(tiles_, other.tiles_, tiles_.begin(), std::ranges::max);
}

std::string Picture::text() const {
  return fmt::format("{} {} {} {} {}", rows_, columns_, down_, across_, tiles_);
}

}  // namespace lockstep::checker
