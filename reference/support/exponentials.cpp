// Terms are long doubles from libm for f64. For narrower dtypes doubles are ample.
#include "reference/support/exponentials.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace lockstep::reference {
namespace {

// 2^n e^rest, where n is whole and the rest is small enough for 14 terms of the series.
double power_of_e(double exponent) {
  constexpr double rounder = 0x1.8p52;
  constexpr double lost_from_ln2 = 0x1.abc9e3b39803fp-56;
  const double above = -760 > exponent ? -760 : exponent;
  const double x = 720 < above ? 720 : above;
  const double shifted = x * std::numbers::log2e + rounder;
  const double n = shifted - rounder;
  const double rest = std::fma(-n, lost_from_ln2, std::fma(-n, std::numbers::ln2, x));
  // The even and the odd terms need not wait for each other.
  std::array<double, 2> halves{};
  double factorial = 6227020800;
#pragma GCC unroll 14
  for (int k = 13; k >= 1; factorial /= k--)
    halves[k % 2] = std::fma(halves[k % 2], rest * rest, 1 / factorial);
  const double series = std::fma(std::fma(halves[0], rest, halves[1]), rest, 1);
  // In two factors, since 2^n itself may be out of range.
  const std::uint64_t biased = std::bit_cast<std::uint64_t>(shifted) + std::uint64_t{2} * 1023;
  return series * std::bit_cast<double>(biased / 2 << 52) *
         std::bit_cast<double>((biased - biased / 2) << 52);
}

long double power_of_e(long double exponent) { return std::exp(exponent); }

// A term that is further below the largest is 0 in every dtype.
template <class Real>
Real distance_below(Real largest, double logit) {
  return 1e4 < largest - logit ? 1e4 : largest - logit;
}

}  // namespace

Reals powers_of_e(const Reals& exponents) {
  Reals powers(exponents.size());
  with_widest_vectors([in = exponents.data(), out = as_span(powers)] {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = power_of_e(in[i]);
  });
  return powers;
}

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

// A term's exponent is rounded, and scaled if exp2 is used. An online softmax may rescale it once
// for each element, by an exponential (4 u), a product and a sum.
template <class Real>
void Exponentials::add_up(const Row& row) {
  Real total = 0;
  Real weighted = 0;
  row.for_each_block([&](const Reals& block) {
    const Eigen::Index count = block.size();
    if (count <= 0) return;
    Eigen::ArrayX<Real> terms(2 * count);
    with_widest_vectors([=, logits = block.data(), out = terms.data(), largest = Real{largest_}] {
#pragma GCC ivdep
      for (Eigen::Index i = 0; i < count; ++i) {
        const Real distance = distance_below(largest, logits[i]);
        const Real term = power_of_e(-distance);
        out[i] = term;
        out[count + i] = distance * term;
      }
    });
    total += terms.head(count).sum();
    weighted += terms.tail(count).sum();
    if constexpr (std::is_same_v<Real, double>) {
      if (count == row.size()) terms_ = std::move(terms);
    }
  });
  const auto value = static_cast<double>(total);
  sum_ = {value, static_cast<double>(3 * working_.unit * weighted) +
                     ((6 * static_cast<double>(row.size()) + 4) * working_.unit + growth_) * value};
}

template <class Real, class TermAt>
void Exponentials::divide(const Reals& logits, std::span<Estimate> out,
                          const TermAt& term_at) const {
  const double share = sum_.bound / sum_.value;
  const Eigen::Index count = logits.size();
  with_widest_vectors([=, in = logits.data(), largest = Real{largest_},
                       inverse = 1 / Real{sum_.value}, scale = 1 / (1 - share), working = working_,
                       growth = growth_] {
#pragma GCC ivdep
    for (Eigen::Index i = 0; i < count; ++i) {
      const Real distance = distance_below(largest, in[i]);
      const auto value = static_cast<double>(term_at(i, distance) * inverse);
      const double own = (3 * static_cast<double>(distance) + 8) * working.unit + growth;
      const double bound = value * (own + share) * scale + 4 * working.tiniest;
      out[i].value = value;
      out[i].bound = std::isnan(value) | (in[i] == -infinity) ? 0 : bound;
    }
  });
  for (Eigen::Index i = 0; !(share < 0.5) && i < count; ++i) {
    if (!std::isnan(out[i].value) && logits[i] != -infinity) out[i] = any_value;
  }
}

void Exponentials::probabilities(const Reals& logits, std::span<Estimate> out) const {
  if (terms_.size() > 0)
    return divide<double>(logits, out, [kept = terms_.data()](Eigen::Index i, double /*distance*/) {
      return kept[i];
    });
  divide<long double>(
      logits, out, [](Eigen::Index /*i*/, long double distance) { return power_of_e(-distance); });
}

// The largest logit may be subtracted first, or as part of the logarithm of the sum.
Estimate Exponentials::log_probability(double logit) const {
  const double value = (logit - largest_) - logarithm_;
  if (std::isnan(value) || logit == -infinity) return {value};
  if (std::abs(value) >= working_.largest) return any_value;
  return {value, log_sum_.bound + 2 * error_ + 3 * working_.unit * std::abs(value)};
}

}  // namespace lockstep::reference
