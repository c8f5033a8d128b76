#pragma once

#include <algorithm>
#include <cmath>

#include "reference/support/elements.hpp"
#include "reference/support/pointwise.hpp"

namespace lockstep::reference {

// A sum, and what its bound needs to know of its terms.
class Total {
 public:
  explicit Total(Dtype dtype) : dtype_(dtype) {}

  void add(const Eigen::Ref<const Reals>& terms);
  void add(double term);
  void add(Estimate term);
  void add(const Total& later);

  // The product may or may not be rounded before it is added.
  void add_product(double a, double b);
  void add_products(const Eigen::Ref<const Reals>& a, const Eigen::Ref<const Reals>& b);

  // How far, in all, an implementation's own terms may be from these.
  void add_input_error(double error) { input_error_ += error; }

  [[nodiscard]] Estimate estimate() const;

  // The count, its reciprocal and the product may each be rounded.
  [[nodiscard]] Estimate mean(double count) const;

 private:
  template <bool are_products, class FourAt>
  std::int64_t add_fours(std::int64_t count, const FourAt& four_at);
  void add_compensated(double term);

  Dtype dtype_;
  double sum_ = 0;
  double compensation_ = 0;
  double special_ = 0;
  double magnitude_ = 0;
  double input_error_ = 0;
  std::int64_t nonzero_terms_ = 0;
  bool all_integers_ = true;
};

// A scan calls these for each element.

// Infinities and NaN are added apart, so that an overflow is not taken for one of them.
inline void Total::add(double term) {
  if (!std::isfinite(term)) {
    special_ += term;
    return;
  }
  add_compensated(term);
  magnitude_ += std::abs(term);
  nonzero_terms_ += term != 0 ? 1 : 0;
  all_integers_ = all_integers_ && term == std::rint(term);
}

inline void Total::add_compensated(double term) {
  const double sum = sum_ + term;
  compensation_ += std::abs(sum_) >= std::abs(term) ? (sum_ - sum) + term : (term - sum) + sum_;
  sum_ = sum;
}

inline Estimate Total::estimate() const {
  const Precision working(dtype_);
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

}  // namespace lockstep::reference
