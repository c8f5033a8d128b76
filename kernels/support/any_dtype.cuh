#pragma once

#include "kernels/support/element.cuh"

// Arrays whose dtype is known only at run time. One kernel then serves every dtype, without a
// converted copy of its operand, at the price of a branch that all threads take alike.
namespace lockstep::kernels {

template <class To, class From, int width>
__device__ Pack<To, width> convert_pack(Pack<From, width> pack) {
  Pack<To, width> result;
#pragma unroll
  for (int i = 0; i < width; ++i)
    result.items[i] = static_cast<To>(widen(pack.items[i]));  // NOLINT(*-char-misuse): an i8
  return result;
}

// Reads floats as a float type T. An integer T gets an integer's value, or a float's bits. T is at
// least as large as the dtype.
template <class T>
struct AnyInput {
  const void* data;
  Dtype dtype;

  explicit AnyInput(const Tensor& tensor) : data(tensor.data), dtype(tensor.dtype) {}

  __device__ T operator[](Index i) const { return pack<1>(i).items[0]; }

  template <int width>
  [[nodiscard]] __device__ Pack<T, width> pack(Index first) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (sizeof(T) == 8 && dtype == Dtype::f64) return as<T, width>(first);
      if (dtype == Dtype::f32) return as<float, width>(first);
      return dtype == Dtype::f16 ? as<__half, width>(first) : as<__nv_bfloat16, width>(first);
    } else {
      if (dtype == Dtype::i32 || dtype == Dtype::f32) return as<std::int32_t, width>(first);
      if (dtype <= Dtype::u8) return as<std::uint8_t, width>(first);
      if (sizeof(T) == 8 && (dtype == Dtype::i64 || dtype == Dtype::f64))
        return as<T, width>(first);
      return dtype == Dtype::i8 ? as<std::int8_t, width>(first) : as<std::int16_t, width>(first);
    }
  }

 private:
  template <class Stored, int width>
  [[nodiscard]] __device__ Pack<T, width> as(Index first) const {
    return convert_pack<T>(load_pack<width>(static_cast<const Stored*>(data), first));
  }
};

template <int width, class T>
__device__ Pack<T, width> load_pack(AnyInput<T> in, Index first) {
  return in.template pack<width>(first);
}

// Holds T, or for float also a half type.
template <class T>
struct AnyOutput {
  void* data;
  Dtype dtype;

  explicit AnyOutput(const Tensor& tensor) : data(tensor.data), dtype(tensor.dtype) {}

  __device__ void set(Index i, T value) const { set(i, Pack<T, 1>{value}); }

  template <int width>
  __device__ void set(Index first, Pack<T, width> pack) const {
    if constexpr (std::is_same_v<T, float>) {
      if (dtype != Dtype::f32)
        return dtype == Dtype::f16 ? as<__half>(first, pack) : as<__nv_bfloat16>(first, pack);
    }
    as<T>(first, pack);
  }

 private:
  template <class Stored, int width>
  __device__ void as(Index first, Pack<T, width> pack) const {
    store_pack(static_cast<Stored*>(data), first, convert_pack<Stored>(pack));
  }
};

// The bits that make an element non-zero, as AnyInput<Index> reads it.
inline Index significant_bits(Dtype dtype) {
  return is_float(dtype) ? INT64_MAX >> (64 - 8 * size_of(dtype)) : -1;
}

}  // namespace lockstep::kernels
