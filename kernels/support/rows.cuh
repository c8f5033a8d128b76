#pragma once

#include "kernels/support/by_rows.cuh"
#include "kernels/support/generate.cuh"
#include "kernels/support/reduce.cuh"

// Statistics of rows, for ops that then revisit each element.
namespace lockstep::kernels {

// Keeps NaN.
template <class T>
struct Largest {
  using Accumulator = T;

  [[nodiscard]] __device__ T start() const { return -HUGE_VALF; }
  [[nodiscard]] __device__ T combine(T a, T b) const { return a > b || ::isnan(a) ? a : b; }
  [[nodiscard]] __device__ T finish(T total) const { return total; }
};

struct SquaredDistance {
  __device__ auto operator()(auto x, auto mean) const { return (x - mean) * (x - mean); }
};

struct ShiftedExp {
  __device__ auto operator()(auto x, auto largest) const { return ::exp(x - largest); }
};

// A row-major array seen as [outer, length, inner], and reduced along its middle axis, or if
// `across_batch` along the other two.
template <class T>
struct Rows {
  const Call& call;
  Tensor x;
  bool across_batch;

  Rows(const Call& call, const T* data, const Sizes& shape, bool across_batch = false)
      : call(call),
        x(Tensor::row_major(const_cast<T*>(data), dtype_for<T>, shape)),
        across_batch(across_batch) {}

  [[nodiscard]] Tensor results() const {
    return call.scratch(x.dtype,
                        across_batch ? Sizes{1, x.shape[1], 1} : Sizes{x.shape[0], 1, x.shape[2]});
  }

  template <class Reducer>
  [[nodiscard]] Tensor over(Reducer reducer) const {
    Tensor totals = results();
    reduce<T, T>(call, reducer, Identity(), std::vector{across_batch, !across_batch, across_batch},
                 totals, x);
    return totals;
  }

  // The term also gets an earlier result for its row.
  template <class Term>
  [[nodiscard]] const T* sum_about(const Tensor& earlier, Term term, Index divisor = 1) const {
    const Tensor totals = results();
    reduce<T, T>(call, Sum<T>{static_cast<T>(divisor)}, About<Term, T>{term, earlier.as<T>()},
                 std::vector{across_batch, !across_batch, across_batch}, totals, x);
    return totals.as<T>();
  }
};

// A shape as [outer, the axis, inner].
inline Sizes around_axis(const Sizes& shape, std::size_t axis) {
  return {product({shape.begin(), shape.begin() + axis}), shape[axis],
          product({shape.begin() + axis + 1, shape.end()})};
}

}  // namespace lockstep::kernels
