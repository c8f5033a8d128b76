#pragma once

#include "reference/op.hpp"

namespace lockstep::reference {

// What an op's outputs must be when its inputs are results that nobody saw. Each of those may be
// anywhere within its bound, and may have been kept wide or rounded to its dtype. The op's own
// reference is evaluated across that range, so this works for every op.
//
// Throws InvalidCall, or BeyondLimits if rounding decides a shape or an integer input.
Outputs carry(const Op& op, const Outputs& inputs, std::span<const Value> attributes);

}  // namespace lockstep::reference
