#pragma once

#include "reference/support/tally.hpp"

// Sums of products for a row of neighbouring outputs, which share one factor of each term.
namespace lockstep::reference {

using Floats = std::shared_ptr<const float[]>;

// A tensor's elements and a tally's slack, if f32 arithmetic can find the exact error of their
// products: none is a double, very large or very small. Null otherwise, or for too many to hold.
Floats moderate_floats(const Tensor& tensor);

// Terms of moderate numbers, which are tallied as by Total::add_product.
class ScaledRows {
 public:
  struct Term {
    float factor;
    double wide_factor;
    const float* row;
  };

  explicit ScaledRows(std::int64_t most) : terms_(most) {}

  // Gives output j the term factor * row[j]. The row has a tally's slack.
  void add(float factor, const float* row) {
    terms_[count_] = {factor, factor, row};
    count_ += factor != 0 ? 1 : 0;
  }

  [[nodiscard]] Tallies add_up(std::int64_t outputs) const;

 private:
  std::vector<Term> terms_;
  std::int64_t count_ = 0;
};

enum class Weighing : std::uint8_t { sums_and_magnitudes, whole };

// Gives output j the terms weights[k] * rows[k * pitch + j], which are finite and lie within what
// the weights' bounds make of them. The last row has a tally's slack.
Tallies weigh_rows(Dtype dtype, std::span<const Estimate> weights, const double* rows,
                   std::int64_t pitch, std::int64_t count, Weighing weighing);

}  // namespace lockstep::reference
