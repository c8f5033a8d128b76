#include "reference/ops/families.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/summation.hpp"

namespace lockstep::reference {
namespace {

Output integer_sum(const Rows& rows) {
  return exactly(
      Tensor::from_ranges(Dtype::i64, rows.out_shape, [=](Range range, std::span<Word> out) {
        Eigen::ArrayX<std::uint64_t> sums = Eigen::ArrayX<std::uint64_t>::Zero(range.count);
        for_each_row_piece(
            range, rows.length, [&](Range terms) { return read_words(rows.terms, terms); },
            [&](std::int64_t row, const Words& terms, auto piece) {
              sums[row] += terms(piece).template cast<std::uint64_t>().sum();
            });
        as_array(out) = sums.cast<Word>();
      }));
}

template <Scaling scaling>
Outputs summation(const Call& call) {
  const Rows rows = rows_of(call);
  if (!is_float(rows.terms.dtype())) return {integer_sum(rows)};
  return {sum_of_terms(rows.terms.dtype(), rows.out_shape, rows.length, scaling,
                       [=](Range range) { return Terms{read_reals(rows.terms, range)}; })};
}

}  // namespace

Ops reduction_ops() {
  Ops ops{reduction("sum", "the sum over some axes, or all; i64 for integers and bool", Domain::all,
                    summation<Scaling::none>),
          reduction("mean", "the mean over some axes, or all; NaN of nothing", Domain::floats,
                    summation<Scaling::mean>)};
  return monotonic(std::move(ops));
}

}  // namespace lockstep::reference
