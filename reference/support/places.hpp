#pragma once

#include "reference/support/elements.hpp"

// What an index tensor selects. An index out of range makes the call invalid.
namespace lockstep::reference {

// For each element of a selection, its row-major index in x.
struct Places {
  Shape shape;
  std::function<Word(std::int64_t index)> of;
  std::int64_t run = 1;  // within each run of this length, places are consecutive

  // Calls visit(position in the range, place, count).
  template <class Visit>
  void for_each_run(Range range, const Visit& visit) const {
    if (range.count == 0) return;
    for (std::int64_t done = 0, left = run - range.first % run; done < range.count;
         done += left, left = run)
      visit(done, of(range.first + done), std::min(left, range.count - done));
  }
};

// The indices counted from 0. Each is for the next of the sizes in turn.
Elements<Word> checked_indices(const Tensor& index, const Shape& sizes, bool may_count_back = true);

// Whole slices along an axis, which the index's axes replace.
Places slices(const Shape& shape, std::size_t axis, const Tensor& index,
              bool may_count_back = true);

// Of a call's first operand, by its second: as in index_select, take_along_axis and gather_nd.
Places selected(const Call& call);
Places along_axis(const Call& call);
Places by_coordinates(const Call& call);

}  // namespace lockstep::reference
