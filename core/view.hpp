#pragma once

#include <algorithm>

#include "core/shape.hpp"

namespace lockstep {

// Places the elements of a shape in a flat sequence.
struct View {
  Shape shape;
  Strides strides;
  std::int64_t offset = 0;

  static View row_major(const Shape& shape) { return {shape, row_major_strides(shape)}; }

  // `target` must be a broadcast of this shape.
  [[nodiscard]] View broadcast_to(const Shape& target) const;

  // The same places in the same order, with the fewest axes but at least one.
  [[nodiscard]] View collapsed() const;

  // Whether each element's place is its index.
  [[nodiscard]] bool is_row_major() const;

  [[nodiscard]] std::int64_t place_of(std::int64_t index) const;

  // Calls visit(done, place, count) for each run along the last axis that lies in `range`, where
  // `done` elements of the range precede the run. The view needs an axis.
  template <class Visit>
  void for_each_run(Range range, const Visit& visit) const {
    if (range.count == 0) return;
    Shape at = unravel(range.first, shape);
    std::int64_t place = place_of(range.first);
    for (std::int64_t done = 0;;) {
      const std::int64_t count = std::min(shape.back() - at.back(), range.count - done);
      visit(done, place, count);
      done += count;
      if (done == range.count) return;
      place -= at.back() * strides.back();
      at.back() = 0;
      std::size_t axis = shape.size() - 2;
      for (; ++at[axis] == shape[axis]; --axis) {
        place -= (shape[axis] - 1) * strides[axis];
        at[axis] = 0;
      }
      place += strides[axis];
    }
  }
};

}  // namespace lockstep
