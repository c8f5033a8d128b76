#pragma once

#include <limits>

#include "kernels/support/any_dtype.cuh"
#include "kernels/support/call.hpp"

namespace lockstep::kernels {

template <class T>
constexpr T nan_key = std::numeric_limits<T>::max();

// An integer that orders as the element with these bits does: the zeros are equal, and NaN is last.
// With `reverses` the order of numbers is the opposite. T is at least as large as the dtype.
template <class T>
struct Key {
  // For integers, these three never apply.
  T magnitude_bits = 0;
  T infinity = 0;
  T least_positive = std::numeric_limits<T>::min();
  T flip;

  explicit Key(Dtype dtype, bool reverses = false) : flip(reverses ? -1 : 0) {
    if (!is_float(dtype)) return;
    constexpr Index infinities[] = {0x7c00, 0x7f80, 0x7f800000, 0x7ff0000000000000};
    magnitude_bits = static_cast<T>(significant_bits(dtype));
    infinity = static_cast<T>(infinities[static_cast<int>(dtype) - static_cast<int>(Dtype::f16)]);
    least_positive = 0;
  }

  __device__ T operator()(T bits) const {
    const T magnitude = bits & magnitude_bits;
    return magnitude > infinity ? nan_key<T> : (bits < least_positive ? -magnitude : bits) ^ flip;
  }
};

// Whether an element's key and its position among so many fit into one Index together.
inline bool fits_with_position(Dtype dtype, Index length) {
  return size_of(dtype) <= 4 && length <= UINT32_MAX;
}

// Such an Index, which orders by the key first.
inline __device__ Index with_position(std::int32_t key, Index position) {
  return Index{key} << 32 | static_cast<std::uint32_t>(position);
}

// The first place in [low, high) for which `is_before` is false.
template <class IsBefore>
__device__ Index partition_point(Index low, Index high, const IsBefore& is_before) {
  while (low < high) {
    const Index middle = low + ((high - low) >> 1);
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// The row-major indices that sort each run of `length` elements, in x's shape. Equal elements keep
// their order.
Tensor sorted_places(const Call& call, const Tensor& x, Index length, bool descending);

}  // namespace lockstep::kernels
