#pragma once

#include "reference/support/elements.hpp"
#include "reference/support/pointwise.hpp"

namespace lockstep::reference {

// Within a few last places, and several times as quick as Eigen's, which divides.
Reals powers_of_e(const Reals& exponents);

// What a softmax makes of a row of logits.
class Exponentials {
 public:
  // `error` is how far an implementation's own logits may be from these.
  Exponentials(Dtype dtype, const Row& row, double error = 0);

  // Of the whole row again.
  void probabilities(const Reals& logits, std::span<Estimate> out) const;
  [[nodiscard]] Estimate log_probability(double logit) const;
  [[nodiscard]] Estimate log_sum() const { return log_sum_; }  // of exp(logit)

 private:
  template <class Real>
  void add_up(const Row& row);
  template <class Real, class TermAt>
  void divide(const Reals& logits, std::span<Estimate> out, const TermAt& term_at) const;

  Dtype dtype_;
  Precision working_;
  double error_;
  double growth_;  // of a term, relatively, through that error
  double largest_ = -infinity;
  Estimate sum_{};  // of exp(logit - largest)
  Reals terms_;     // of that sum, if they are doubles and came in one block
  double logarithm_ = 0;
  Estimate log_sum_{};
};

}  // namespace lockstep::reference
