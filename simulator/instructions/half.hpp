#pragma once

#include <bit>
#include <cmath>

#include "simulator/decode/decoder.hpp"

namespace lockstep::sim {

// Rounds in the current mode. A GPU has one NaN for results.
template <class Half, class From>
std::uint16_t half_bits(From value) {
  return std::isnan(value) ? 0x7fff : std::bit_cast<std::uint16_t>(static_cast<Half>(value));
}

// The type of an instruction on f16 or bf16, alone or in pairs.
struct Halves {
  bool is_bfloat;
  int count;

  static std::optional<Halves> take(Decoder& decoder);
  [[nodiscard]] Type storage() const { return count == 1 ? ptx::b16 : ptx::b32; }
};

// `.relu` and `.satfinite`, for an f32 that is about to become a half.
struct Limits {
  bool rectifies;
  bool stays_finite;

  static Limits take(Decoder& decoder) { return {decoder.take("relu"), decoder.take("satfinite")}; }
  Value apply(Decoder& decoder, bool is_bfloat, Value single) const;
};

// False, with nothing taken, unless this is arithmetic on halves or a conversion to a pair.
bool decode_half_opcode(std::string_view name, Decoder& decoder);

}  // namespace lockstep::sim
