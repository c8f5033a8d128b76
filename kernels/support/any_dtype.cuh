#pragma once

#include "kernels/support/element.cuh"

// Arrays whose dtype is known only at run time. One kernel then serves every dtype, without a
// converted copy of its operand, at the price of a branch that all threads take alike.
namespace lockstep::kernels {

// Reads floats as a float type T. An integer T gets an integer's value, or a float's bits.
template <class T>
struct AnyInput {
  const void* data;
  Dtype dtype;

  explicit AnyInput(const Tensor& tensor) : data(tensor.data), dtype(tensor.dtype) {}

  __device__ T operator[](Index i) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (sizeof(T) == 8 && dtype == Dtype::f64) return as<double>(i);
      if (dtype == Dtype::f32) return as<float>(i);
      return dtype == Dtype::f16 ? widen(as<__half>(i)) : widen(as<__nv_bfloat16>(i));
    } else {
      if (dtype == Dtype::i32 || dtype == Dtype::f32) return as<std::int32_t>(i);
      if (dtype <= Dtype::u8) return as<std::uint8_t>(i);
      if (dtype == Dtype::i64 || dtype == Dtype::f64) return as<std::int64_t>(i);
      return dtype == Dtype::i8 ? as<std::int8_t>(i) : as<std::int16_t>(i);
    }
  }

 private:
  template <class Stored>
  [[nodiscard]] __device__ Stored as(Index i) const {
    return static_cast<const Stored*>(data)[i];
  }
};

// Holds T, or for float also a half type.
template <class T>
struct AnyOutput {
  void* data;
  Dtype dtype;

  explicit AnyOutput(const Tensor& tensor) : data(tensor.data), dtype(tensor.dtype) {}

  __device__ void set(Index i, T value) const {
    if constexpr (std::is_same_v<T, float>) {
      if (dtype == Dtype::f16) return void(static_cast<__half*>(data)[i] = __half(value));
      if (dtype == Dtype::bf16)
        return void(static_cast<__nv_bfloat16*>(data)[i] = __nv_bfloat16(value));
    }
    static_cast<T*>(data)[i] = value;
  }
};

// The bits that make an element non-zero, as AnyInput<Index> reads it.
inline Index significant_bits(Dtype dtype) {
  return is_float(dtype) ? INT64_MAX >> (64 - 8 * size_of(dtype)) : -1;
}

}  // namespace lockstep::kernels
