#pragma once

#include "core/parallel.hpp"
#include "reference/support/chunks.hpp"

namespace lockstep::reference {

// Terms of a sum, and how far a sound implementation's own terms may be from them.
struct Terms {
  Reals values;
  Reals errors;  // empty if there are none
};

using TermSource = std::function<Terms(Range)>;

enum class Scaling : std::uint8_t { none, mean };

// A float output whose element i adds the terms from i * length up to (i + 1) * length.
Output sum_of_terms(Dtype dtype, Shape shape, std::int64_t length, Scaling scaling,
                    TermSource source);

// Gives a total for each of a range of outputs. It reads their terms in blocks, and calls
// add(total, block, indices) for each output's share of each block. Threads share a long row, and
// merge(total, later) joins their totals. A row is always cut at the same places, so its sum
// depends on neither the range nor the threads.
template <class Sum, class Read, class Add, class Merge>
std::vector<Sum> row_totals(Range outputs, std::int64_t length, const Sum& start, const Read& read,
                            const Add& add, const Merge& merge) {
  std::vector<Sum> totals(outputs.count, start);
  if (length == 0) return totals;
  for_each_chunk(outputs, std::max<std::int64_t>(1, block_size / length), [&](Range rows) {
    const auto add_terms = [&](Range terms, Sum* sums) {
      for_each_chunk(terms, block_size, [&](Range range) {
        const auto block = read(range);
        const std::int64_t share = range.count / rows.count;
        for (std::int64_t row = 0; row < rows.count; ++row)
          add(sums[row], block, Eigen::seqN(row * share, share));
      });
    };
    const Range terms{rows.first * length, rows.count * length};
    Sum* const sums = &totals[rows.first - outputs.first];
    if (length <= piece_size) return add_terms(terms, sums);
    for_each_piece(terms, [&](Range piece) -> InOrder {
      Sum part = start;
      add_terms(piece, &part);
      return [&, part] { merge(*sums, part); };
    });
  });
  return totals;
}

// For each of a range of outputs, the sum of its row of integers, which wraps.
void add_up_words(const Tensor& terms, std::int64_t length, Range outputs, std::span<Word> out);

}  // namespace lockstep::reference
