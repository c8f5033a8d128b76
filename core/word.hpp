#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "core/dtype.hpp"

namespace lockstep {

// One element of any dtype, without loss: an integer's value, or a float's bits. Code that only
// moves or compares words therefore needs no template over dtypes, and keeps NaN payloads.
using Word = std::int64_t;

// Between words and elements in memory that lie `step` elements apart.
void unpack(Dtype dtype, const std::byte* first, std::int64_t step, std::span<Word> out);
void pack(Dtype dtype, std::span<const Word> words, std::byte* first, std::int64_t step = 1);

// Exact, except for integers beyond 2^53.
void to_reals(Dtype dtype, std::span<const Word> words, std::span<double> out);
double to_real(Dtype dtype, Word word);

// Rounds once, to nearest even, for floats. Truncates and saturates for integers.
void from_reals(Dtype dtype, std::span<const double> reals, std::span<Word> out);
Word from_real(Dtype dtype, double real);

// There and back, in place.
void round_reals(Dtype dtype, std::span<double> reals);

// Converts in place as a cast does. Integers wrap; see from_reals for floats.
void convert(Dtype from, Dtype to, std::span<Word> words);

// The shortest text that tells the element from its neighbours.
std::string element_text(Dtype dtype, Word word);

}  // namespace lockstep
