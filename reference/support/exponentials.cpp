// Terms are long doubles from libm for f64. For narrower dtypes Eigen's doubles are ample.
#include "reference/support/exponentials.hpp"

#include <algorithm>
#include <cmath>

namespace lockstep::reference {

Exponentials::Exponentials(Dtype dtype, const Row& row, double error)
    : dtype_(dtype), working_(dtype), error_(error), growth_(std::expm1(2 * error)) {
  row.for_each_block([&](const Reals& block) {
    const double peak = block.maxCoeff<Eigen::PropagateNaN>();
    if (peak > largest_ || std::isnan(peak)) largest_ = peak;
  });
  dtype == Dtype::f64 ? add_up<long double>(row) : add_up<double>(row);

  logarithm_ = std::log(sum_.value);
  const double share = sum_.bound / sum_.value;
  const double value = largest_ + logarithm_;
  log_sum_ = !std::isfinite(largest_) ? Estimate{largest_}
             : share < 0.5 ? Estimate{value, -std::log1p(-share) +
                                                 working_.unit * (4 * logarithm_ + std::abs(value))}
                           : any_value;
}

// A term that is further below the largest is 0 in every dtype.
template <class Real>
Eigen::ArrayX<Real> Exponentials::distances(const Reals& logits) const {
  return (Real{largest_} - logits.cast<Real>()).template min<Eigen::PropagateNaN>(Real{1e4});
}

// A term's exponent is rounded, and scaled if exp2 is used. An online softmax may rescale it once
// for each element, by an exponential (4 u), a product and a sum.
template <class Real>
void Exponentials::add_up(const Row& row) {
  Real total = 0;
  Real weighted = 0;
  row.for_each_block([&](const Reals& block) {
    const Eigen::ArrayX<Real> distance = distances<Real>(block);
    const Eigen::ArrayX<Real> terms = (-distance).exp();
    total += terms.sum();
    weighted += (distance * terms).sum();
  });
  const auto value = static_cast<double>(total);
  sum_ = {value, static_cast<double>(3 * working_.unit * weighted) +
                     ((6 * static_cast<double>(row.size()) + 4) * working_.unit + growth_) * value};
}

template <class Real>
void Exponentials::divide(const Reals& logits, std::span<Estimate> out) const {
  const Eigen::ArrayX<Real> distance = distances<Real>(logits);
  const Reals values = ((-distance).exp() / Real{sum_.value}).template cast<double>();
  const double share = sum_.bound / sum_.value;
  const double scale = 1 / (1 - share);
  const auto [unit, tiniest, largest] = working_;
  const double growth = growth_;
  const Eigen::Index count = values.size();
#pragma GCC ivdep
  for (Eigen::Index i = 0; i < count; ++i) {
    const double own = (3 * static_cast<double>(distance[i]) + 8) * unit + growth;
    const double bound = values[i] * (own + share) * scale + 4 * tiniest;
    out[i].value = values[i];
    out[i].bound = std::isnan(values[i]) | (logits[i] == -infinity) ? 0 : bound;
  }
  for (Eigen::Index i = 0; !(share < 0.5) && i < count; ++i) {
    if (!std::isnan(values[i]) && logits[i] != -infinity) out[i] = any_value;
  }
}

void Exponentials::probabilities(const Reals& logits, std::span<Estimate> out) const {
  dtype_ == Dtype::f64 ? divide<long double>(logits, out) : divide<double>(logits, out);
}

// The largest logit may be subtracted first, or as part of the logarithm of the sum.
Estimate Exponentials::log_probability(double logit) const {
  const double value = (logit - largest_) - logarithm_;
  if (std::isnan(value) || logit == -infinity) return {value};
  if (std::abs(value) >= working_.largest) return any_value;
  return {value, log_sum_.bound + 2 * error_ + 3 * working_.unit * std::abs(value)};
}

}  // namespace lockstep::reference
