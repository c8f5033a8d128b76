#pragma once

#include <algorithm>
#include <cmath>

#include "reference/support/chunks.hpp"
#include "reference/support/pointwise.hpp"

namespace lockstep::reference {

// A sum, and what its bound needs to know of its terms.
struct Tally {
  double sum = 0;
  double special = 0;  // infinities and NaN are added apart, so that no overflow is taken for one
  double magnitude = 0;
  double input_error = 0;  // how far, in all, an implementation's own terms may be from these
  double nonzero_terms = 0;
  double fractions = 0;  // 0 if all terms are integers

  // Counts a term in, and gives whether it is still to be added to the sum.
  bool note(double term) {
    if (!std::isfinite(term)) {
      special += term;
      return false;
    }
    magnitude += std::abs(term);
    nonzero_terms +=
        std::min(std::abs(term) * 0x1p1000 * 0x1p100, 1.0);  // a test would be a branch
    fractions += std::abs(term - std::rint(term));
    return true;
  }

  // Without branches, so that a loop over tallies becomes vector code.
  [[nodiscard]] Estimate estimate(const Precision& working) const {
    const double largest = magnitude + input_error;
    // Integers whose magnitudes add up to less than 2^precision leave nothing to round.
    const bool is_exact = (fractions + input_error == 0) & (largest < 1 / working.unit);
    // In any order, n terms lose at most (n - 1) u times the sum of their magnitudes.
    const double additions = nonzero_terms > 1 ? nonzero_terms - 1 : 0;
    const double most_own = working.unit == 0x1p-53 ? 2 : block_size;
    const double own = additions < most_own ? additions : most_own;
    const double lost = (additions * working.unit + own * 0x1p-53) * largest;
    const double bound = is_exact ? 0 : input_error + lost;
    // Where a partial sum may overflow, the order decides between any number, infinity and NaN.
    const bool is_open = !std::isnan(special) & !(magnitude + bound <= working.largest);
    const double value = special != 0 ? special : sum;
    const double finite_bound = special != 0 ? 0 : bound;
    return {is_open ? 0 : value, is_open ? infinity : finite_bound};
  }
};

// The tallies of neighbouring outputs, with an array for each member.
class Tallies {
 public:
  // They are worked on in strips of this many, of which the last may reach past their count.
  static constexpr std::int64_t slack = 16;

  explicit Tallies(std::int64_t count)
      : members_(Members::Zero((count + slack - 1) / slack * slack + slack / 2, 6)) {}

  // For a caller that sets each.
  static Tallies unset(std::int64_t count) { return Tallies(Members((count + 7) / 8 * 8 + 8, 6)); }

  struct Columns {
    double* sum;
    double* special;
    double* magnitude;
    double* input_error;
    double* nonzero_terms;
    double* fractions;

    void set(std::int64_t i, const Tally& tally) const {
      sum[i] = tally.sum;
      special[i] = tally.special;
      magnitude[i] = tally.magnitude;
      input_error[i] = tally.input_error;
      nonzero_terms[i] = tally.nonzero_terms;
      fractions[i] = tally.fractions;
    }
  };

  Columns from(std::int64_t i) {
    return {&members_(i, 0), &members_(i, 1), &members_(i, 2),
            &members_(i, 3), &members_(i, 4), &members_(i, 5)};
  }

  void estimate(Dtype dtype, std::span<Estimate> out) const;

 private:
  using Members = Eigen::Array<double, Eigen::Dynamic, 6>;

  explicit Tallies(Members members) : members_(std::move(members)) {}

  Members members_;
};

}  // namespace lockstep::reference
