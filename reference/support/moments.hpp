#pragma once

#include "reference/support/elements.hpp"
#include "reference/support/pointwise.hpp"

namespace lockstep::reference {

// The mean of a row, and the sum of its squared deviations.
struct Moments {
  Estimate mean;
  Estimate squares;

  Moments(Dtype dtype, const Row& row);

 private:
  template <class Real>
  void find_squares(const Precision& working, const Row& row, Real shift);
};

}  // namespace lockstep::reference
