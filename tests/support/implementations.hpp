#pragma once

#include "support/cases.hpp"

// Sound ways to compute in f32, which share nothing with the reference or the kernels.
namespace lockstep::test {

using Terms = std::span<const double>;
using Adder = float (*)(Terms terms);

float in_order(Terms terms);
float pairwise(Terms terms);
float dot(Terms a, Terms b, Adder add);
float fused_dot(Terms a, Terms b);

struct Moments {
  float mean;
  float variance;
};

Moments two_passes(Terms row, Adder add);
Moments welford(Terms row);

// Welford's partial results, merged pairwise as a parallel reduction would.
Moments merged_welford(Terms row);

// As x * scale + shift.
Reals folded_norm(Terms row, Moments moments, float eps);
Reals rms_norm(Terms row, Terms weight, float eps, Adder add);

Reals three_pass_softmax(Terms row, Adder add);
Reals online_softmax(Terms row);

}  // namespace lockstep::test
