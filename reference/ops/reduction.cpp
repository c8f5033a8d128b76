#include "reference/ops/families.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/summation.hpp"

namespace lockstep::reference {
namespace {

Output integer_sum(const Rows& rows) {
  return exactly(
      Tensor::from_ranges(Dtype::i64, rows.out_shape, [=](Range range, std::span<Word> out) {
        add_up_words(rows.terms, rows.length, range, out);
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
