#pragma once

#include <cstdint>
#include <cstring>

// Vectors for loops that keep several sums at once, where Eigen would take a pass for each.
namespace lockstep::reference {

using Fours [[gnu::vector_size(32)]] = double;
using FourFloats [[gnu::vector_size(16)]] = float;
using EightFloats [[gnu::vector_size(32)]] = float;

template <class Vector>
Vector load_vector(const void* first) {
  Vector vector;
  std::memcpy(&vector, first, sizeof vector);
  return vector;
}

template <class Vector>
Vector magnitudes(Vector vector) {
  using Bits = decltype(vector < 0);
  return reinterpret_cast<Vector>(reinterpret_cast<Bits>(vector) &
                                  ~reinterpret_cast<Bits>(-Vector{}));
}

}  // namespace lockstep::reference
