#include "reference/support/moments.hpp"

#include "reference/support/total.hpp"

namespace lockstep::reference {

Moments::Moments(Dtype dtype, const Row& row) {
  const Precision working(dtype);
  const auto count = static_cast<double>(row.size());
  Total total(dtype);
  bool is_finite = row.size() > 0;
  bool has_nan = false;
  std::optional<double> first;
  row.for_each_block([&](const Reals& block) {
    total.add(block);
    first = first.value_or(block[0]);
    if (total.tally().special == 0) return;
    is_finite = false;
    has_nan = has_nan || block.hasNaN();
  });
  mean = total.mean(count);
  if (!is_finite) {
    squares = {row.size() == 0 ? 0 : std::numeric_limits<double>::quiet_NaN()};
    // Welford's running mean of an infinity is NaN.
    if (!has_nan && row.size() > 0) mean = any_value;
    return;
  }
  mean.bound = std::max(mean.bound, (count + 2) * working.unit * (total.tally().magnitude / count) +
                                        count * working.tiniest);
  dtype == Dtype::f64 ? find_squares<long double>(working, row, first.value())
                      : find_squares<double>(working, row, first.value());
}

// Two passes lose n times the squared error of the mean, and Welford's updates lose n u times the
// geometric mean of the squares and the squared deviations. The mean square less the squared mean
// loses u times the squares themselves, and is not admitted. The shift makes a constant row give
// exactly 0.
template <class Real>
void Moments::find_squares(const Precision& working, const Row& row, Real shift) {
  const auto count = static_cast<Real>(row.size());
  Real shifted_sum = 0;
  row.for_each_block(
      [&](const Reals& block) { shifted_sum += (block.cast<Real>() - shift).sum(); });
  Real deviations = 0;
  Real raw = 0;
  row.for_each_block([&](const Reals& block) {
    deviations += (block.cast<Real>() - shift - shifted_sum / count).square().sum();
    raw += block.cast<Real>().square().sum();
  });
  const Real bound = (count + 4) * working.unit * (deviations + std::sqrt(deviations * raw)) +
                     count * (Real{mean.bound} * mean.bound + 2 * working.tiniest);
  squares = 4 * raw < working.largest
                ? Estimate{static_cast<double>(deviations), static_cast<double>(bound)}
                : any_value;
}

}  // namespace lockstep::reference
