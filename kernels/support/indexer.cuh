#pragma once

#include <algorithm>
#include <array>

#include "kernels/support/tensor.hpp"

namespace lockstep::kernels {

// `tile` views a tensor of the highest rank with twice its axes.
constexpr int max_axes = 32;

template <int operands>
struct Offsets {
  Index of[operands];
};

// Maps a row-major index to an element offset in each of several tensors of one shape.
template <int operands>
struct Indexer {
  int rank = 0;  // at least 1; axes are stored innermost first, and merged where possible
  Index sizes[max_axes] = {};
  Index strides[max_axes][operands] = {};
  Index outermost[operands] = {};  // the last axis's strides again, at a place known when compiling

  Indexer(const Sizes& shape, const std::array<const Sizes*, operands>& operand_strides) {
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (shape[axis] == 1) continue;
      bool merges = rank > 0;
      for (int k = 0; merges && k < operands; ++k) {
        merges = (*operand_strides[k])[axis] == strides[rank - 1][k] * sizes[rank - 1];
      }
      if (merges) {
        sizes[rank - 1] *= shape[axis];
        continue;
      }
      require(rank < max_axes, "too many axes");
      for (int k = 0; k < operands; ++k) strides[rank][k] = (*operand_strides[k])[axis];
      sizes[rank++] = shape[axis];
    }
    if (rank == 0) sizes[rank++] = 1;
    std::copy_n(strides[rank - 1], operands, outermost);
  }

  [[nodiscard]] bool is_dense() const {
    for (int k = 0; k < operands; ++k) {
      if (strides[0][k] != 1) return false;
    }
    return rank == 1;
  }

  // Whether all offsets are multiples of `width`.
  [[nodiscard]] bool is_aligned(Index width) const {
    for (int axis = 0; axis < rank; ++axis) {
      for (const Index stride : strides[axis]) {
        if (stride % width != 0) return false;
      }
    }
    return true;
  }

  __device__ Offsets<operands> operator()(Index index) const {
    Offsets<operands> offsets{};
#pragma unroll 1
    for (int axis = 0; axis < rank - 1; ++axis) {
      const Index outer = index / sizes[axis];
      const Index inner = index - outer * sizes[axis];
      for (int k = 0; k < operands; ++k) offsets.of[k] += inner * strides[axis][k];
      index = outer;
    }
    for (int k = 0; k < operands; ++k) offsets.of[k] += index * outermost[k];
    return offsets;
  }
};

// The lines along one axis of two tensors of one shape.
struct LinePairs {
  Indexer<2> starts;
  Index length;
  Index count;
  Index steps[2];

  LinePairs(const Tensor& a, const Tensor& b, std::size_t axis)
      : starts(a.narrow(axis, 0, 1).shape, {&a.strides, &b.strides}),
        length(a.shape[axis]),
        count(length == 0 ? 0 : a.count() / length),
        steps{a.strides[axis], b.strides[axis]} {}

  [[nodiscard]] __device__ Offsets<2> further(Offsets<2> at, Index elements) const {
    return {{at.of[0] + elements * steps[0], at.of[1] + elements * steps[1]}};
  }
};

}  // namespace lockstep::kernels
