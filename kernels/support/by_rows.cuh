#pragma once

#include <bit>

#include "kernels/support/any_dtype.cuh"
#include "kernels/support/indexer.cuh"
#include "kernels/support/launch.cuh"

// Kernels whose threads work out once what the elements of a row share, such as its divisions.
namespace lockstep::kernels {

// Each row is cut into stretches, and each stretch goes to 2^lane_bits neighbouring threads.
struct Stretches {
  static constexpr int turns = 8;

  Index length;
  int lane_bits;
  Index in_row;
  Index threads;

  Stretches(Index rows, Index length)
      : length(length),
        lane_bits(std::bit_width<unsigned>(std::clamp<Index>(length, 1, warp_size) - 1)),
        in_row(ceil_div(length, turns << lane_bits)),
        threads(rows * in_row << lane_bits) {}
};

template <class Start>
__global__ void row_kernel(Stretches plan, const __grid_constant__ Start start) {
  const int lanes = 1 << plan.lane_bits;
#pragma unroll 1
  for (Index thread = thread_index(); thread < plan.threads; thread += thread_count()) {
    const Index stretch = thread >> plan.lane_bits;
    const Index row = plan.in_row > 1 ? stretch / plan.in_row : stretch;
    const Index first = (stretch - row * plan.in_row) * Stretches::turns * lanes;
    const Index end = min(first + Index{Stretches::turns} * lanes, plan.length);
    const auto visit = start(row);
#pragma unroll 1
    for (Index column = first + (thread & (lanes - 1)); column < end; column += lanes)
      visit(column);
  }
}

// Calls start(row)(column) for `count` elements in rows of that length.
template <class Start>
void for_each_in_rows(Index count, Index length, const Start& start) {
  if (count == 0) return;
  const Stretches plan(count / length, length);
  launch(row_kernel<Start>, plan.threads, plan, start);
}

template <class T, class Start>
struct StoreRows {
  AnyOutput<T> out;
  Index length;
  Start start;

  __device__ auto operator()(Index row) const {
    return [&out = out, first = row * length, element = start(row)](Index column) {
      out.set(first + column, element(column));
    };
  }
};

// Fills a row-major tensor, in rows of that length, with start(row)(column).
template <class T, class Start>
Tensor fill_rows(Tensor out, Index length, const Start& start) {
  for_each_in_rows(out.count(), length, StoreRows<T, Start>{AnyOutput<T>(out), length, start});
  return out;
}

template <class T, int width, class Start>
struct MapRows {
  AnyOutput<T> out;
  const T* x;
  Index length;
  Start start;

  __device__ auto operator()(Index row) const {
    return [this, first = row * length, change = start(row)](Index number) {
      Pack<T, width> pack = load_pack<width>(x, first + number * width);
      change(number * width, pack);
      out.set(first + number * width, pack);
    };
  }
};

// Fills a row-major tensor, in rows of that length, with the packs of an aligned array as
// start(row)(column, pack) changes them.
template <class T, class Start>
void map_rows(const Tensor& out, const T* x, Index length, const Start& start) {
  const auto in_packs_of = [&]<int width>() {
    for_each_in_rows(out.count() / width, length / width,
                     MapRows<T, width, Start>{AnyOutput<T>(out), x, length, start});
  };
  length % pack_width<T> == 0 ? in_packs_of.template operator()<pack_width<T>>()
                              : in_packs_of.template operator()<1>();
}

// What map_rows reads beside each row of x: a value for each column, or one for them all.
template <class T>
struct Beside {
  const T* first;
  bool varies;

  template <int width>
  [[nodiscard]] __device__ Pack<T, width> at(Index column) const {
    if (varies) return load_pack<width>(first, column);
    Pack<T, width> copies;
    for (T& item : copies.items) item = *first;
    return copies;
  }
};

template <class Unit, class Locate>
struct CopyRow {
  Locate locate;
  char* to;
  const char* from;
  Index element_bytes;
  Index steps[2];  // in bytes

  __device__ auto operator()(Index row) const {
    const Offsets<2> at = locate(row);
    return [this, to = to + at.of[0] * element_bytes,
            from = from + at.of[1] * element_bytes](Index column) {
      *reinterpret_cast<Unit*>(to + column * steps[0]) =
          *reinterpret_cast<const Unit*>(from + column * steps[1]);
    };
  }
};

// Rows to copy between two tensors, in elements.
struct RowLayout {
  Index length;
  Index steps[2];
  Index multiple;  // a power of two that divides the offset of each row
};

// Fills `to` from `from`, of one dtype. locate(row) gives a row's offset in each. Neighbouring
// elements move together, up to 16 bytes at a time.
template <class Locate>
void copy_rows(const Tensor& to, const Tensor& from, const RowLayout& rows, const Locate& locate) {
  const Index size = size_of(to.dtype);
  Index width = rows.steps[0] == 1 && rows.steps[1] == 1 ? std::min(16 / size, rows.multiple) : 1;
  while (rows.length % width != 0 || !is_pack_aligned(to, width) || !is_pack_aligned(from, width))
    width /= 2;
  const Index bytes = width * size;
  const auto in_units_of = [&]<class Unit>(Unit) {
    for_each_in_rows(to.count() / width, rows.length / width,
                     CopyRow<Unit, Locate>{locate,
                                           to.as<char>(),
                                           from.as<char>(),
                                           size,
                                           {rows.steps[0] * bytes, rows.steps[1] * bytes}});
  };
  bytes == sizeof(uint4) ? in_units_of(uint4{}) : with_size(bytes, in_units_of);
}

}  // namespace lockstep::kernels
