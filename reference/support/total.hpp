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
  template <bool are_products, class TermAt>
  std::int64_t add_in_lanes(std::int64_t count, const TermAt& term_at);
  void add(const Tally& later);
  void add_compensated(double term);

  Dtype dtype_;
  Tally tally_;
  double compensation_ = 0;
};

// A scan calls these for each element.

inline void Total::add(double term) {
  if (tally_.note(term)) add_compensated(term);
}

inline void Total::add_compensated(double term) {
  const double sum = tally_.sum + term;
  const double taken = sum - tally_.sum;
  compensation_ += (tally_.sum - (sum - taken)) + (term - taken);
  tally_.sum = sum;
}

}  // namespace lockstep::reference
