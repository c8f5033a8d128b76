#pragma once

#include <vector>

#include "core/word.hpp"

// The elements that some fills draw from. Like the fills, these lists never change.
namespace lockstep::corpus {

// Zeros, limits, infinities, NaNs and subnormals.
std::vector<Word> special_values(Dtype dtype);

// Non-zero values that become zero in a narrower dtype, and as many zeros.
std::vector<Word> vanishing_values(Dtype dtype);

// Values at and beside the midpoints of narrower floats, where rounding twice goes wrong.
std::vector<Word> halfway_values(Dtype dtype);

std::vector<Word> signs(Dtype dtype);
std::vector<Word> additive_mask(Dtype dtype);

// Integers whose squares need more bits than the dtype has.
std::vector<Word> offset_values(Dtype dtype);

}  // namespace lockstep::corpus
