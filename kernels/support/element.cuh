#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <type_traits>

#include "kernels/support/tensor.hpp"

namespace lockstep::kernels {

template <class T>
constexpr bool is_half = std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;

// The type that arithmetic on T is done in.
template <class T>
using Wide = std::conditional_t<is_half<T>, float, T>;

template <class T>
__device__ Wide<T> widen(T value) {
  return static_cast<Wide<T>>(value);
}

// Rounds toward zero and marks lost bits in the last place, so that rounding again to a half type
// gives what one rounding would.
template <class T>
__device__ float round_to_odd(T value) {
  float truncated = 0;
  if constexpr (std::is_same_v<T, double>) {
    truncated = __double2float_rz(value);
  } else {
    truncated = __ll2float_rz(value);
  }
  const unsigned inexact = static_cast<T>(truncated) != value ? 1 : 0;
  return __uint_as_float(__float_as_uint(truncated) | inexact);
}

// Converts a wide value to T, rounding once.
template <class T, class From>
__device__ T narrow(From value) {
  if constexpr (!is_half<T> || std::is_same_v<From, T>) {
    return static_cast<T>(value);
  } else if constexpr (std::is_same_v<From, float> || sizeof(From) < 4) {
    return T(static_cast<float>(value));
  } else {
    return T(round_to_odd(value));
  }
}

// Elements that one instruction loads or stores.
template <class T, int width>
struct alignas(sizeof(T) * width) Pack {
  T items[width];
};

// From element `first`, whose address must be a multiple of the pack's size.
template <int width, class T>
__device__ Pack<T, width> load_pack(const T* data, Index first) {
  return *reinterpret_cast<const Pack<T, width>*>(data + first);
}

template <class T, int width>
__device__ void store_pack(T* data, Index first, Pack<T, width> pack) {
  *reinterpret_cast<Pack<T, width>*>(data + first) = pack;
}

// Beside the branches for other dtypes, nvcc would split this store in four.
inline __device__ void store_pack(float* data, Index first, Pack<float, 4> pack) {
  const auto [x, y, z, w] = pack.items;
  asm("st.global.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(data + first)),
      "f"(x), "f"(y), "f"(z), "f"(w)
      : "memory");
}

// As many elements as make the largest type fill a 16-byte load. More than 8 only lengthens code.
template <class... T>
constexpr int pack_width = 16 / std::max({std::size_t{2}, sizeof(T)...});

inline bool is_pack_aligned(const Tensor& tensor, Index width) {
  return reinterpret_cast<std::uintptr_t>(tensor.data) % (width * size_of(tensor.dtype)) == 0;
}

// Each of these calls visit(T{}) with the element type for a dtype or size.

template <class Visit>
void with_float(Dtype dtype, const Visit& visit) {
  switch (dtype) {
    case Dtype::f16: return visit(__half{});
    case Dtype::bf16: return visit(__nv_bfloat16{});
    case Dtype::f32: return visit(float{});
    case Dtype::f64: return visit(double{});
    default: require(false, "this op takes floats");
  }
}

template <class Visit>
void with_size(Index bytes, const Visit& visit) {
  switch (bytes) {
    case 1: return visit(std::uint8_t{});
    case 2: return visit(std::uint16_t{});
    case 4: return visit(std::uint32_t{});
    default: return visit(std::uint64_t{});
  }
}

// Unsigned and as large as the dtype: enough to move it, or for arithmetic that wraps.
template <class Visit>
void with_bits(Dtype dtype, const Visit& visit) {
  with_size(size_of(dtype), visit);
}

template <class Visit>
void with_wrapping(Dtype dtype, const Visit& visit) {
  if (dtype == Dtype::boolean) return visit(bool{});
  return is_float(dtype) ? with_float(dtype, visit) : with_bits(dtype, visit);
}

// A bool reads as the u8 that it is stored as.
template <class Visit>
void with_number(Dtype dtype, const Visit& visit) {
  switch (dtype) {
    case Dtype::boolean:
    case Dtype::u8: return visit(std::uint8_t{});
    case Dtype::i8: return visit(std::int8_t{});
    case Dtype::i16: return visit(std::int16_t{});
    case Dtype::i32: return visit(std::int32_t{});
    case Dtype::i64: return visit(std::int64_t{});
    default: return with_float(dtype, visit);
  }
}

}  // namespace lockstep::kernels
