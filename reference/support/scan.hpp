#pragma once

#include "core/parallel.hpp"
#include "reference/support/chunks.hpp"

namespace lockstep::reference {

// Carries a State along each line of an axis, through x in row-major order. It keeps one for each
// line that interleaves with the one in hand. Reading onward costs only what lies between, and
// reading backward starts those lines again.
template <class State>
class Scan {
 public:
  Scan(Tensor x, std::size_t axis, State start)
      : x_(std::move(x)),
        inner_(element_count(std::span(x_.shape()).subspan(axis + 1))),
        slab_(inner_ * x_.shape()[axis]),
        start_(std::move(start)) {}

  // `read(tensor, range)` gives elements for State::add. Then give(position in the range, state)
  // follows each element of the range.
  template <class Read, class Give>
  void run(Range range, const Read& read, Give give) {
    if (range.count == 0) return;
    Cursor& cursor = cursors_.get();
    const std::int64_t slab_start = range.first / slab_ * slab_;
    if (cursor.next > range.first || cursor.next < slab_start) cursor.next = slab_start;
    const Range rest{cursor.next, range.first + range.count - cursor.next};
    std::int64_t within = rest.first % slab_;
    std::int64_t line = rest.first % inner_;
    for_each_chunk(rest, block_size, [&](Range block) {
      const auto elements = read(x_, block);
      for (std::int64_t i = 0; i < block.count;) {
        if (within == 0) cursor.states.assign(inner_, start_);
        // Along a line that lies in one piece, the state stays in registers.
        const std::int64_t run = inner_ == 1 ? std::min(block.count - i, slab_ - within) : 1;
        State state = cursor.states[line];
        for (const std::int64_t end = i + run, lead = range.first - block.first; i < end; ++i) {
          state.add(elements[i]);
          if (i >= lead) give(i - lead, state);
        }
        cursor.states[line] = state;
        if (++line == inner_) line = 0;
        within += run;
        if (within == slab_) within = 0;
      }
    });
    cursor.next = range.first + range.count;
  }

 private:
  struct Cursor {
    std::int64_t next = 0;
    std::vector<State> states;
  };

  Tensor x_;
  std::int64_t inner_;
  std::int64_t slab_;
  State start_;
  PerThread<Cursor> cursors_;
};

// The tensor of pick(state) after each word of x.
template <class State, class Pick>
Tensor scan_words(Dtype dtype, const Tensor& x, std::size_t axis, const State& start, Pick pick) {
  const auto scan = std::make_shared<Scan<State>>(x, axis, start);
  return Tensor::from_ranges(dtype, x.shape(), [=](Range range, std::span<Word> out) {
    scan->run(range, read_words, [&](std::int64_t i, const State& state) { out[i] = pick(state); });
  });
}

}  // namespace lockstep::reference
