#pragma once

#include "reference/support/elements.hpp"
#include "reference/support/tally.hpp"

namespace lockstep::reference {

// Keeps the tally of a sum as its terms come.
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

  void add_input_error(double error) { tally_.input_error += error; }

  [[nodiscard]] Tally tally() const {
    Tally whole = tally_;
    whole.sum += compensation_;
    return whole;
  }
  [[nodiscard]] Estimate estimate() const { return tally().estimate(Precision(dtype_)); }

  // The count, its reciprocal and the product may each be rounded.
  [[nodiscard]] Estimate mean(double count) const;

 private:
  template <bool are_products, class FourAt>
  std::int64_t add_fours(std::int64_t count, const FourAt& four_at);
  void add_compensated(double term);

  Dtype dtype_;
  Tally tally_;
  double compensation_ = 0;
};

// A scan calls these for each element.

inline void Total::add(double term) {
  if (!std::isfinite(term)) {
    tally_.special += term;
    return;
  }
  add_compensated(term);
  tally_.magnitude += std::abs(term);
  tally_.nonzero_terms += static_cast<double>(term != 0);
  tally_.fractions += std::abs(term - std::rint(term));
}

inline void Total::add_compensated(double term) {
  const double sum = tally_.sum + term;
  const double taken = sum - tally_.sum;
  compensation_ += (tally_.sum - (sum - taken)) + (term - taken);
  tally_.sum = sum;
}

}  // namespace lockstep::reference
