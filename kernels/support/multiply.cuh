#pragma once

#include "kernels/support/rows.cuh"

namespace lockstep::kernels {

// A thread computes this many rows and columns of a product, or this many filters, so that it
// uses each load several times. Past an edge it repeats the last, and stores nothing.
inline constexpr int tile = 4;

// Products of a row-major [rows, depth] and a [depth, columns] that may be stored transposed.
struct Products {
  Index batches;
  Index rows;
  Index columns;
  Index depth;
  bool is_transposed = false;
};

template <class T>
struct Factors {
  const T* a;
  const T* b;
};

template <class T, class Locate, class Finish>
struct MultiplyTile {
  Products sizes;
  Index down;
  Index across;
  Locate locate;
  Finish finish;

  // A tile's columns lie apart, so that neighbouring threads read neighbouring ones.
  __device__ void operator()(Index i) const {
    const auto [batches, rows, columns, depth, is_transposed] = sizes;
    const Index batch = i / across / down;
    const Index top = i / across % down * tile;
    const Index left = i % across;
    const Factors<T> factors = locate(batch);
    const T* a[tile];
    const T* b[tile];
    for (int k = 0; k < tile; ++k) {
      a[k] = factors.a + min(top + k, rows - 1) * depth;
      b[k] = factors.b + min(left + k * across, columns - 1) * (is_transposed ? depth : 1);
    }
    const Index step = is_transposed ? 1 : columns;
    T totals[tile][tile] = {};
#pragma unroll 4
    for (Index k = 0; k < depth; ++k) {
      for (int y = 0; y < tile; ++y) {
        for (int x = 0; x < tile; ++x) totals[y][x] += a[y][k] * b[x][k * step];
      }
    }
#pragma unroll
    for (int y = 0; y < tile; ++y) {
#pragma unroll
      for (int x = 0; x < tile; ++x) {
        if (top + y < rows && left + x * across < columns)
          finish(batch * rows + top + y, left + x * across, totals[y][x]);
      }
    }
  }
};

// locate(batch) gives its Factors, and finish(row, column, total) takes each result. That row
// counts on through the batches.
template <class T, class Locate, class Finish>
void multiply(const Products& sizes, const Locate& locate, const Finish& finish) {
  const Index down = ceil_div(sizes.rows, tile);
  const Index across = ceil_div(sizes.columns, tile);
  for_each_index(sizes.batches * down * across,
                 MultiplyTile<T, Locate, Finish>{sizes, down, across, locate, finish});
}

// Stores a product's results, with a bias for each column if there is one.
template <class T>
struct StoreProduct {
  AnyOutput<T> out;
  Index columns;
  const T* bias = nullptr;

  __device__ void operator()(Index row, Index column, T total) const {
    out.set(row * columns + column, bias != nullptr ? total + bias[column] : total);
  }
};

}  // namespace lockstep::kernels
