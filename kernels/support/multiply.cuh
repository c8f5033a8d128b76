#pragma once

#include "kernels/support/rows.cuh"

namespace lockstep::kernels {

// A thread computes this many rows and columns of a product, or this many filters, so that it
// uses each load several times. Past an edge it repeats the last, and stores nothing.
inline constexpr int tile = 4;

// Products of a row-major [rows, depth] and a [depth, columns], in arrays that are aligned for
// packs of a tile's width.
struct Products {
  Index batches;
  Index rows;
  Index columns;
  Index depth;
};

// How the second factor is stored.
enum class Second : std::uint8_t { row_major, transposed };

template <class T>
struct Factors {
  const T* a;
  const T* b;
};

template <class T, Second second, class Locate, class Finish>
struct MultiplyTile {
  static constexpr bool is_transposed = second == Second::transposed;

  Products sizes;
  Index down;
  Index across;
  bool is_packed;
  Locate locate;
  Finish finish;

  __device__ void operator()(Index i) const {
    const auto [batches, rows, columns, depth] = sizes;
    const Index batch = i / across / down;
    const Index top = i / across % down * tile;
    // Unless they are one pack, a tile's columns lie apart, so that threads read neighbouring ones.
    const Index apart = is_packed && !is_transposed ? 1 : across;
    const Index left = i % across * (apart == 1 ? tile : 1);
    const Factors<T> factors = locate(batch);
    const T* a[tile];
    const T* b[tile];
    for (int k = 0; k < tile; ++k) {
      a[k] = factors.a + min(top + k, rows - 1) * depth;
      b[k] = factors.b + min(left + k * apart, columns - 1) * (is_transposed ? depth : 1);
    }
    T totals[tile][tile] = {};
#pragma unroll 1
    for (Index k = 0; is_packed && k < depth; k += tile) {
      Pack<T, tile> as[tile];
      Pack<T, tile> bs[tile];
      for (int j = 0; j < tile; ++j) {
        as[j] = load_pack<tile>(a[j], k);
        bs[j] = is_transposed ? load_pack<tile>(b[j], k) : load_pack<tile>(b[0], (k + j) * columns);
      }
#pragma unroll
      for (int j = 0; j < tile; ++j) {
        for (int y = 0; y < tile; ++y) {
          for (int x = 0; x < tile; ++x)
            totals[y][x] += as[y].items[j] * (is_transposed ? bs[x].items[j] : bs[j].items[x]);
        }
      }
    }
#pragma unroll 2
    for (Index k = is_packed ? depth : 0; k < depth; ++k) {
      for (int y = 0; y < tile; ++y) {
        for (int x = 0; x < tile; ++x)
          totals[y][x] += a[y][k] * b[x][is_transposed ? k : k * columns];
      }
    }
#pragma unroll
    for (int y = 0; y < tile; ++y) {
#pragma unroll
      for (int x = 0; x < tile; ++x) {
        if (top + y < rows && left + x * apart < columns)
          finish(batch * rows + top + y, left + x * apart, totals[y][x]);
      }
    }
  }
};

// locate(batch) gives its Factors, and finish(row, column, total) takes each result. That row
// counts on through the batches.
template <class T, Second second, class Locate, class Finish>
void multiply(const Products& sizes, const Locate& locate, const Finish& finish) {
  const Index down = ceil_div(sizes.rows, tile);
  const Index across = ceil_div(sizes.columns, tile);
  const bool is_packed =
      sizes.depth % tile == 0 && (second == Second::transposed || sizes.columns % tile == 0);
  for_each_index(
      sizes.batches * down * across,
      MultiplyTile<T, second, Locate, Finish>{sizes, down, across, is_packed, locate, finish});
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
