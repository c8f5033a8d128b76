#include "corpus/inputs/edge_values.hpp"

#include <cmath>
#include <limits>

namespace lockstep::corpus {
namespace {

// Appends the value and its negative, where the dtype has them.
void add_both_signs(std::vector<Word>& words, Dtype dtype, double value) {
  for (const double real : {value, -value}) {
    const Word word = from_real(dtype, real);
    if (is_float(dtype) || to_real(dtype, word) == real) words.push_back(word);
  }
}

}  // namespace

std::vector<Word> special_values(Dtype dtype) {
  std::vector<Word> words;
  if (!is_float(dtype)) {
    const Word low = lowest_integer(dtype);
    const Word high = highest_integer(dtype);
    words = {low, low + 1, high - 1, high, high / 2 + 1};
    for (const double value : {0, 1, 2}) add_both_signs(words, dtype, value);
    return words;
  }
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const double unit = unit_roundoff(dtype);
  for (const double value :
       {0.0, 0.5, 1.0, 1 + 2 * unit, 1 / unit, smallest_subnormal(dtype),
        smallest_normal(dtype) - smallest_subnormal(dtype), smallest_normal(dtype),
        largest_finite(dtype), infinity, std::numeric_limits<double>::quiet_NaN()}) {
    add_both_signs(words, dtype, value);
  }
  words.push_back(from_real(dtype, infinity) + 1);  // a signalling NaN
  return words;
}

std::vector<Word> vanishing_values(Dtype dtype) {
  std::vector<Word> words;
  for (const double value :
       {1e-300, 1e-60, 1e-42, 1e-30, 1e-7, 0.5, 128.0, 256.0, 0x1p16, 0x1p31, 0x1p32, 0x1p63}) {
    add_both_signs(words, dtype, value);
  }
  std::erase_if(words, [&](Word word) { return !std::isnormal(to_real(dtype, word)); });
  if (words.empty()) words.push_back(1);
  words.resize(words.size() * 2);
  return words;
}

std::vector<Word> signs(Dtype dtype) {
  std::vector<Word> words;
  add_both_signs(words, dtype, 1);
  return words;
}

std::vector<Word> additive_mask(Dtype dtype) {
  return {0, 0, 0, from_real(dtype, -std::numeric_limits<double>::infinity())};
}

std::vector<Word> offset_values(Dtype dtype) {
  const double base =
      std::ldexp(1, is_float(dtype) ? info(dtype).precision / 2 + 2 : size_of(dtype) * 4 + 1);
  std::vector<Word> words;
  for (const int step : {0, 1, 2, 3}) words.push_back(from_real(dtype, base + step));
  return words;
}

std::vector<Word> halfway_values(Dtype dtype) {
  std::vector<Word> words{0, 1};
  const int precision = is_float(dtype) ? info(dtype).precision : size_of(dtype) * 8 - 2;
  for (const int narrower : {8, 11, 24, 53}) {
    if (narrower >= precision) continue;
    const Word one = is_float(dtype) ? from_real(dtype, 1) : Word{1} << (precision - 1);
    const Word half_place = Word{1} << (precision - narrower - 1);
    for (const Word midpoint : {one + half_place, one + 3 * half_place}) {
      words.insert(words.end(), {midpoint - 1, midpoint, midpoint + 1});
    }
  }
  return words;
}

}  // namespace lockstep::corpus
