#include "reference/support/total.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lockstep::reference {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct Precision {
  double unit;
  double tiniest;
  double largest;
};

const Precision& precision_of(Dtype dtype) {
  static const std::array both{Precision{unit_roundoff(Dtype::f32), smallest_subnormal(Dtype::f32),
                                         largest_finite(Dtype::f32)},
                               Precision{unit_roundoff(Dtype::f64), smallest_subnormal(Dtype::f64),
                                         largest_finite(Dtype::f64)}};
  return both[dtype == Dtype::f64 ? 1 : 0];
}

}  // namespace

void Total::add(const Eigen::Ref<const Reals>& terms) {
  const double magnitude = terms.abs().sum();
  if (dtype_ == Dtype::f64 || !std::isfinite(magnitude) || terms.size() < 8) {
    for (const double term : terms) add(term);
    return;
  }
  add_compensated(terms.sum());
  magnitude_ += magnitude;
  nonzero_terms_ += (terms != 0).count();
  all_integers_ = all_integers_ && (terms == terms.rint()).all();
}

// Infinities and NaN are added apart, so that an overflow is not taken for one of them.
void Total::add(double term) {
  if (!std::isfinite(term)) {
    special_ += term;
    return;
  }
  add_compensated(term);
  magnitude_ += std::abs(term);
  nonzero_terms_ += term != 0 ? 1 : 0;
  all_integers_ = all_integers_ && term == std::rint(term);
}

void Total::add(Estimate term) {
  add(term.bound == infinity ? 0 : term.value);
  input_error_ += term.bound;
}

void Total::add(const Total& later) {
  add_compensated(later.sum_);
  compensation_ += later.compensation_;
  special_ += later.special_;
  magnitude_ += later.magnitude_;
  input_error_ += later.input_error_;
  nonzero_terms_ += later.nonzero_terms_;
  all_integers_ = all_integers_ && later.all_integers_;
}

void Total::add_product(double a, double b) {
  const double product = a * b;
  if (product == 0 && (a == 0 || b == 0)) return;
  if (!std::isfinite(a) || !std::isfinite(b)) return add(product);
  if (!std::isfinite(product)) return add(any_value);
  // In f64 our own product is rounded too, and near underflow its error cannot be represented.
  const double lost = std::abs(product) < 0x1p-960 && a != 0 && b != 0
                          ? std::abs(product) * 0x1p-53 + 0x1p-1074
                          : std::abs(std::fma(a, b, -product));
  add(Estimate{product,
               dtype_ == Dtype::f64 ? 2 * lost : std::abs(static_cast<float>(product) - product)});
}

void Total::add_compensated(double term) {
  const double sum = sum_ + term;
  compensation_ += std::abs(sum_) >= std::abs(term) ? (sum_ - sum) + term : (term - sum) + sum_;
  sum_ = sum;
}

Estimate Total::estimate() const {
  const Precision& working = precision_of(dtype_);
  const double largest = magnitude_ + input_error_;

  // Integers whose magnitudes add up to less than 2^precision leave nothing to round.
  double bound = input_error_;
  if (!all_integers_ || input_error_ > 0 || largest >= 1 / working.unit) {
    // In any order, n terms lose at most (n - 1) u times the sum of their magnitudes.
    const auto additions = static_cast<double>(std::max<std::int64_t>(nonzero_terms_ - 1, 0));
    const double own_additions = dtype_ == Dtype::f64 ? 2 : block_size;
    bound += (additions * working.unit + std::min(additions, own_additions) * 0x1p-53) * largest;
  }
  // Where a partial sum may overflow, the order decides between any number, infinity and NaN.
  if (!std::isnan(special_) && !(magnitude_ + bound <= working.largest)) return any_value;
  return special_ != 0 ? Estimate{special_, 0} : Estimate{sum_ + compensation_, bound};
}

Estimate Total::mean(double count) const {
  const Precision& working = precision_of(dtype_);
  const auto [sum, bound] = estimate();
  if (count == 1 || bound == infinity || !std::isfinite(sum / count)) return {sum / count, bound};
  const double magnitude = (std::abs(sum) + bound) / std::abs(count);
  // An inexact sum may also have been scaled term by term, and each term may underflow.
  const double carried =
      bound > 0 ? bound / std::abs(count) + static_cast<double>(nonzero_terms_) * working.tiniest
                : 0;
  return {
      sum / count,
      carried + (sum != 0 || bound > 0 ? 4 * working.unit * magnitude + 3 * working.tiniest : 0)};
}

// Two passes lose n times the squared error of the mean, and Welford's updates lose n u times the
// geometric mean of the squares and the squared deviations. The mean square less the squared mean
// loses u times the squares themselves, and is not admitted.
Moments::Moments(Dtype dtype, const Row& row) {
  const Precision& working = precision_of(dtype);
  const auto count = static_cast<double>(row.size());
  Total total(dtype);
  double magnitude = 0;
  bool is_finite = row.size() > 0;
  bool has_nan = false;
  std::optional<long double> shift;  // so that a constant row gives exactly 0
  long double shifted_sum = 0;
  row.for_each_block([&](const Reals& block) {
    total.add(block);
    is_finite = is_finite && block.allFinite();
    has_nan = has_nan || block.hasNaN();
    if (!is_finite) return;
    magnitude += block.abs().sum();
    shift = shift.value_or(block[0]);
    shifted_sum += (block.cast<long double>() - *shift).sum();
  });
  mean = total.mean(count);
  if (!is_finite) {
    squares = {row.size() == 0 ? 0 : not_a_number};
    // Welford's running mean of an infinity is NaN.
    if (!has_nan && row.size() > 0) mean = any_value;
    return;
  }
  mean.bound = std::max(mean.bound,
                        (count + 2) * working.unit * (magnitude / count) + count * working.tiniest);

  long double deviations = 0;
  long double raw = 0;
  row.for_each_block([&](const Reals& block) {
    deviations +=
        (block.cast<long double>() - shift.value_or(0) - shifted_sum / count).square().sum();
    raw += block.cast<long double>().square().sum();
  });
  const long double bound =
      (count + 4) * working.unit * (deviations + std::sqrt(deviations * raw)) +
      count * (static_cast<long double>(mean.bound) * mean.bound + 2 * working.tiniest);
  squares = 4 * raw < working.largest
                ? Estimate{static_cast<double>(deviations), static_cast<double>(bound)}
                : any_value;
}

// A term's exponent is rounded, and scaled if exp2 is used. An online softmax may rescale it once
// for each element, by an exponential (4 u), a product and a sum.
Exponentials::Exponentials(Dtype dtype, const Row& row, double error)
    : largest(-infinity), dtype_(dtype), error_(error) {
  const Precision& working = precision_of(dtype);
  row.for_each_block([&](const Reals& block) {
    const double peak = block.maxCoeff<Eigen::PropagateNaN>();
    if (peak > largest || std::isnan(peak)) largest = peak;
  });
  long double total = 0;
  double exponent_error = 0;
  row.for_each_block([&](const Reals& block) {
    for (auto run = block.begin(); run != block.end();) {
      const auto end =
          std::find_if(run + 1, block.end(), [&](double next) { return next != *run; });
      const long double distance = static_cast<long double>(largest) - *run;
      const auto equals = end - std::exchange(run, end);
      if (distance > 1e4) continue;
      const long double terms =
          equals *
          (dtype == Dtype::f64 ? std::exp(-distance) : std::exp(static_cast<double>(-distance)));
      total += terms;
      exponent_error += static_cast<double>(3 * working.unit * distance * terms);
    }
  });
  const auto value = static_cast<double>(total);
  sum = {value, exponent_error + ((6 * static_cast<double>(row.size()) + 4) * working.unit +
                                  std::expm1(2 * error)) *
                                     value};
}

Estimate Exponentials::probability(double logit) const {
  const Precision& working = precision_of(dtype_);
  const long double distance = static_cast<long double>(largest) - logit;
  const auto value = static_cast<double>(std::exp(-distance) / sum.value);
  if (std::isnan(value) || logit == -infinity) return {value};
  const double share = sum.bound / sum.value;
  const double own =
      (3 * std::min<double>(distance, 1e4) + 8) * working.unit + std::expm1(2 * error_);
  return share < 0.5 ? Estimate{value, value * (own + share) / (1 - share) + 4 * working.tiniest}
                     : any_value;
}

Estimate Exponentials::log_sum() const {
  if (!std::isfinite(largest)) return {largest};
  const double unit = precision_of(dtype_).unit;
  const double logarithm = std::log(sum.value);
  const double share = sum.bound / sum.value;
  return share < 0.5 ? Estimate{largest + logarithm, -std::log1p(-share) + 4 * unit * logarithm +
                                                         unit * std::abs(largest + logarithm)}
                     : any_value;
}

// The largest logit may be subtracted first, or as part of the logarithm of the sum.
Estimate Exponentials::log_probability(double logit) const {
  const double value = (logit - largest) - std::log(sum.value);
  if (std::isnan(value) || logit == -infinity) return {value};
  const Precision& working = precision_of(dtype_);
  if (std::abs(value) >= working.largest) return any_value;
  return {value, log_sum().bound + 2 * error_ + 3 * working.unit * std::abs(value)};
}

}  // namespace lockstep::reference
