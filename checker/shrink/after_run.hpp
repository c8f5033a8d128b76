#pragma once

#include "checker/review/review.hpp"
#include "checker/shrink/trials.hpp"

namespace lockstep::checker {

// Shrinks and prints the smallest case of each group that fails the gate. Returns within the
// budget, or on an interrupt, whatever the target does. It records nothing and never throws.
void print_shrunk_groups(const Review& review, const Bench& bench, Pool::Seconds budget);

}  // namespace lockstep::checker
