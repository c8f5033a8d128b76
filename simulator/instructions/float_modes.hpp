#pragma once

#include <bit>
#include <cmath>

#include "simulator/decode/decoder.hpp"

// The modifiers that floating-point instructions share.
namespace lockstep::sim {

// The FE_ mode for `.rn`, `.rz`, `.rm` or `.rp`; to nearest without any.
int take_rounding(Decoder& decoder);

// For `.ftz`: an f32 subnormal becomes a zero of its sign. Other types are left as they are.
Value flushed(Decoder& decoder, Type type, Value value);

// For `.sat`: clamps to [0, 1], and turns NaN into 0.
Value saturated(Decoder& decoder, Type type, Value value);

template <class T>
T flush_subnormal(T value) {
  return std::abs(value) < std::numeric_limits<T>::min() ? std::copysign(T{0}, value) : value;
}

// A NaN loses to a number, and -0 is below +0.
template <class T>
T lesser(T a, T b) {
  return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}

// A GPU has one f32 NaN for results, whatever went in.
template <class T>
T canonical(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::isnan(value) ? std::bit_cast<float>(0x7fffffff) : value;
  } else {
    return value;
  }
}

}  // namespace lockstep::sim
