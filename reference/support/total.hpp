#pragma once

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

  // How far, in all, an implementation's own terms may be from these.
  void add_input_error(double error) { input_error_ += error; }

  [[nodiscard]] Estimate estimate() const;

  // The count, its reciprocal and the product may each be rounded.
  [[nodiscard]] Estimate mean(double count) const;

 private:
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

// The mean of a row, and the sum of its squared deviations.
struct Moments {
  Estimate mean;
  Estimate squares;

  Moments(Dtype dtype, const Row& row);
};

// The largest of a row of logits, and the sum of exp(logit - largest).
struct Exponentials {
  double largest;
  Estimate sum;

  // `error` is how far an implementation's own logits may be from these.
  Exponentials(Dtype dtype, const Row& row, double error = 0);

  [[nodiscard]] Estimate probability(double logit) const;
  [[nodiscard]] Estimate log_probability(double logit) const;
  [[nodiscard]] Estimate log_sum() const;  // of exp(logit)

 private:
  Dtype dtype_;
  double error_;
};

}  // namespace lockstep::reference
