#include "core/word.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <lockstep/vectors.hpp>
#include <vector>

namespace lockstep {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Word sign_bit = std::numeric_limits<Word>::min();
constexpr Word exponent_bits = std::bit_cast<Word>(infinity);

// Calls visit with the integer type that widens to the dtype's word.
template <class Visit>
void with_storage(Dtype dtype, const Visit& visit) {
  const bool is_signed = info(dtype).code == kDLInt;
  switch (size_of(dtype)) {
    case 1: return is_signed ? visit(std::int8_t{}) : visit(std::uint8_t{});
    case 2: return is_signed ? visit(std::int16_t{}) : visit(std::uint16_t{});
    case 4: return is_signed ? visit(std::int32_t{}) : visit(std::uint32_t{});
    default: return visit(std::int64_t{});
  }
}

// A float format narrower than f32. Scaled by a power of two, a double holds the format's exponent
// and fraction fields side by side, subnormals included, so a shift converts between them.
class NarrowFloat {
 public:
  explicit NarrowFloat(Dtype dtype)
      : shift_(53 - info(dtype).precision),
        sign_shift_(64 - size_of(dtype) * 8),
        infinity_(Word{2 * info(dtype).max_exponent + 1} << (52 - shift_)),
        quiet_bit_(Word{1} << (51 - shift_)),
        scale_(power_of_two(1023 - info(dtype).max_exponent)),
        normal_(smallest_normal(dtype)),
        overflow_(power_of_two(info(dtype).max_exponent + 1)) {}

  [[nodiscard]] double decode(Word word) const {
    const auto bits = static_cast<std::uint64_t>(word) << sign_shift_;
    const auto magnitude = static_cast<Word>((bits << 1) >> (sign_shift_ + 1));
    const Word finite = std::bit_cast<Word>(std::bit_cast<double>(magnitude << shift_) * scale_);
    const Word special = exponent_bits | (magnitude > infinity_ ? Word{1} << 51 : 0);
    return std::bit_cast<double>((magnitude < infinity_ ? finite : special) |
                                 (static_cast<Word>(bits) & sign_bit));
  }

  [[nodiscard]] Word encode(double real) const {
    const double absolute = std::abs(real);
    const double magnitude = absolute < overflow_ ? absolute : overflow_;
    // Adding a number whose last place is the format's leaves the rounding to the hardware.
    const double floored = magnitude > normal_ ? magnitude : normal_;
    const auto rounder = std::bit_cast<double>((std::bit_cast<Word>(floored) & exponent_bits) +
                                               (Word{shift_} << 52));
    const double rounded = (magnitude + rounder) - rounder;
    const auto bits = std::bit_cast<std::uint64_t>(rounded / scale_) >> shift_;
    const auto sign = (std::bit_cast<std::uint64_t>(real) >> 63 << 63) >> sign_shift_;
    return static_cast<Word>(bits | sign) | (std::isnan(real) ? quiet_bit_ : 0);
  }

 private:
  int shift_;
  int sign_shift_;
  Word infinity_;
  Word quiet_bit_;
  double scale_;
  double normal_;
  double overflow_;
};

// Keeps at most 53 bits, and marks any lost ones in the last, so that a second rounding to a
// narrower float gives what one rounding would.
double round_to_odd(Word integer) {
  constexpr Word exact_limit = Word{1} << 53;
  constexpr Word lost = 0x7ff;
  if (integer > -exact_limit && integer < exact_limit) return static_cast<double>(integer);
  return static_cast<double>((integer & ~lost) | ((integer & lost) != 0 ? lost + 1 : 0));
}

template <class From, class To, class Map>
void map_into(std::span<From> from, std::span<To> to, Map map) {
  if (from.size() == 1) return void(to[0] = map(from[0]));
  with_widest_vectors([=] { std::transform(from.begin(), from.end(), to.begin(), map); });
}

}  // namespace

void unpack(Dtype dtype, const std::byte* first, std::int64_t step, std::span<Word> out) {
  with_storage(dtype, [=]<class T>(T) {
    const auto* elements = reinterpret_cast<const T*>(first);
    if (step == 1) {
      map_into(std::span(elements, out.size()), out, [](T element) { return Word{element}; });
    } else {
      for (std::int64_t i = 0; i < std::ssize(out); ++i) out[i] = Word{elements[i * step]};
    }
  });
}

void pack(Dtype dtype, std::span<const Word> words, std::byte* first, std::int64_t step) {
  with_storage(dtype, [=]<class T>(T) {
    auto* elements = reinterpret_cast<T*>(first);
    if (step == 1) {
      map_into(words, std::span(elements, words.size()),
               [](Word word) { return static_cast<T>(word); });
    } else {
      for (std::int64_t i = 0; i < std::ssize(words); ++i)
        elements[i * step] = static_cast<T>(words[i]);
    }
  });
}

void to_reals(Dtype dtype, std::span<const Word> words, std::span<double> out) {
  if (dtype == Dtype::f64) {
    map_into(words, out, [](Word word) { return std::bit_cast<double>(word); });
  } else if (dtype == Dtype::f32) {
    map_into(words, out, [](Word word) -> double {
      return std::bit_cast<float>(static_cast<std::uint32_t>(word));
    });
  } else if (is_float(dtype)) {
    map_into(words, out, [format = NarrowFloat(dtype)](Word word) { return format.decode(word); });
  } else {
    map_into(words, out, [](Word word) { return static_cast<double>(word); });
  }
}

void from_reals(Dtype dtype, std::span<const double> reals, std::span<Word> out) {
  if (dtype == Dtype::f64) {
    map_into(reals, out, [](double real) { return std::bit_cast<Word>(real); });
  } else if (dtype == Dtype::f32) {
    map_into(reals, out, [](double real) -> Word {
      return std::bit_cast<std::uint32_t>(static_cast<float>(real));
    });
  } else if (is_float(dtype)) {
    map_into(reals, out,
             [format = NarrowFloat(dtype)](double real) { return format.encode(real); });
  } else if (dtype == Dtype::boolean) {
    map_into(reals, out, [](double real) -> Word { return real != 0 ? 1 : 0; });
  } else {
    map_into(reals, out, [low = lowest_integer(dtype), high = highest_integer(dtype)](double real) {
      if (real >= static_cast<double>(high)) return high;
      return real > static_cast<double>(low) ? static_cast<Word>(real) : low;
    });
  }
}

void round_reals(Dtype dtype, std::span<double> reals) {
  if (dtype == Dtype::f32) {
    map_into(reals, reals, [](double real) -> double { return static_cast<float>(real); });
  } else if (dtype != Dtype::f64) {
    std::vector<Word> words(reals.size());
    from_reals(dtype, reals, words);
    to_reals(dtype, words, reals);
  }
}

double to_real(Dtype dtype, Word word) {
  double real = 0;
  to_reals(dtype, {&word, 1}, {&real, 1});
  return real;
}

Word from_real(Dtype dtype, double real) {
  Word word = 0;
  from_reals(dtype, {&real, 1}, {&word, 1});
  return word;
}

void convert(Dtype from, Dtype to, std::span<Word> words) {
  if (from == to) return;
  if (is_float(from) || is_float(to)) {
    std::vector<double> reals(words.size());
    if (is_float(from) || to == Dtype::f64) {
      to_reals(from, words, reals);
    } else {
      map_into(words, std::span(reals), round_to_odd);
    }
    from_reals(to, reals, words);
  } else if (to == Dtype::boolean) {
    map_into(words, words, [](Word word) -> Word { return word != 0 ? 1 : 0; });
  } else {
    with_storage(to, [=]<class T>(T) {
      map_into(words, words, [](Word word) { return Word{static_cast<T>(word)}; });
    });
  }
}

std::string element_text(Dtype dtype, Word word) {
  if (!is_float(dtype)) return fmt::to_string(word);
  const double real = to_real(dtype, word);
  if (std::isnan(real)) return "nan";
  return dtype == Dtype::f64 ? fmt::to_string(real) : fmt::to_string(static_cast<float>(real));
}

}  // namespace lockstep
