#include "kernels/ops/ops.hpp"
#include "kernels/support/compaction.cuh"
#include "kernels/support/generate.cuh"
#include "kernels/support/reduce.cuh"

namespace lockstep::kernels {
namespace {

constexpr Index nan_key = INT64_MAX;

// An integer that orders as the element with these bits does: the zeros are equal, and NaN is last.
// With `reverses` the order of numbers is the opposite.
struct Key {
  Index magnitude_bits;
  Index infinity = 0;  // for floats
  Index flip;

  explicit Key(Dtype dtype, bool reverses = false)
      : magnitude_bits(significant_bits(dtype)), flip(reverses ? -1 : 0) {
    constexpr Index infinities[] = {0x7c00, 0x7f80, 0x7f800000, 0x7ff0000000000000};
    if (is_float(dtype))
      infinity = infinities[static_cast<int>(dtype) - static_cast<int>(Dtype::f16)];
  }

  __device__ Index operator()(Index bits) const {
    if (infinity == 0) return bits ^ flip;
    const Index magnitude = bits & magnitude_bits;
    return magnitude > infinity ? nan_key : (bits < 0 ? -magnitude : magnitude) ^ flip;
  }
};

// In row-major order.
const Index* keys_of(const Call& call, const Tensor& x) {
  const AnyInput<Index> bits(dense(call, x, x.dtype));
  const Key key(x.dtype);
  return generate<Index>(call, x.shape, [=] __device__(Index i) { return key(bits[i]); })
      .as<Index>();
}

// out[i] is the element of x's memory at offsets[i].
void take_at_offsets(const Call& call, const Tensor& out, const Tensor& x, const Tensor& offsets) {
  take(call, out, Tensor::row_major(x.data, x.dtype, {}), offsets);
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

struct Entries {
  Index* keys;
  Index* places;
};

// Lines along the last axis. A place is a row-major index into them.
struct Lines {
  const Call& call;
  Tensor x;
  Index length;
  Index count;
  const Index* keys = keys_of(call, x);

  static Lines along_axis(const Call& call, std::size_t& axis) {
    axis = resolve_axis(call.attribute("axis").integer, call.input(0).rank());
    const Tensor x = call.input(0).with_axis_last(axis);
    return {call, x, x.shape.back(), product({x.shape.begin(), x.shape.end() - 1})};
  }

  // A stable merge sort, in which each element finds its rank in the neighbouring run. It starts
  // from runs of a warp's size, whose elements count those that precede them.
  [[nodiscard]] Tensor sorted_places(bool descending) const {
    const auto room = [&] { return call.scratch(Dtype::i64, x.shape).as<Index>(); };
    Entries to{room(), room()};
    Entries from = length > warp_size ? Entries{room(), room()} : Entries{};
    const Index* key = keys;
    const Index size = length;
    const Index flip = descending ? -1 : 0;
    for_each_in_rows(x.count(), size, [=] __device__(Index row) {
      return [=, line = row * size](Index at) {
        const Index start = line + (at & -warp_size);
        const int position = static_cast<int>(at) & (warp_size - 1);
        const auto others = static_cast<int>(min(Index{warp_size}, line + size - start));
        const Index own = key[line + at] ^ flip;
        int rank = 0;
        for (int other = 0; other < others; ++other) {
          const Index theirs = key[start + other] ^ flip;
          rank += (other < position ? theirs <= own : theirs < own) ? 1 : 0;
        }
        to.keys[start + rank] = own;
        to.places[start + rank] = line + at;
      };
    });
    for (Index run = warp_size; run < length; run *= 2) {
      std::swap(from, to);
      for_each_in_rows(x.count(), size, [=] __device__(Index row) {
        return [=, line = row * size, sorted = from.keys + row * size](Index at) {
          const Index start = at & -(2 * run);
          const Index middle = min(start + run, size);
          const Index own = sorted[at];
          const bool is_left = at < middle;
          const Index found = partition_point(
              is_left ? middle : start, is_left ? min(middle + run, size) : middle,
              [&](Index other) { return is_left ? sorted[other] < own : sorted[other] <= own; });
          to.keys[line + at + found - middle] = own;
          to.places[line + at + found - middle] = from.places[line + at];
        };
      });
    }
    return Tensor::row_major(to.places, Dtype::i64, x.shape);
  }

  // `places` has the axis last, and the outputs have it at `axis`.
  [[nodiscard]] Tensor output_like(Dtype dtype, const Tensor& places, std::size_t axis) const {
    Sizes shape = places.shape;
    std::rotate(shape.begin() + axis, shape.end() - 1, shape.end());
    return call.output(dtype, shape).with_axis_last(axis);
  }

  void give_values(const Tensor& places, std::size_t axis) const {
    take(call, output_like(x.dtype, places, axis), x, places);
  }

  [[nodiscard]] Tensor positions(const Tensor& places) const {
    const Index* place = dense_array<Index>(call, places);
    const Index size = length;
    return generate<Index>(call, places.shape, [=] __device__(Index i) { return place[i] % size; });
  }

  void give_positions(const Tensor& places, std::size_t axis) const {
    copy(output_like(Dtype::i64, places, axis), positions(places));
  }
};

struct LargestKey {
  using Accumulator = Index;

  [[nodiscard]] __device__ Index start() const { return INT64_MIN; }
  [[nodiscard]] __device__ Index combine(Index a, Index b) const { return max(a, b); }
  [[nodiscard]] __device__ Index finish(Index total) const { return total; }
};

// Minus the position of an element that has its row's best key.
struct EarlinessOfBest {
  using Positional = void;
  Key key;

  __device__ Index operator()(Position at, Index bits, Index best) const {
    return key(bits) == best ? -at.index : INT64_MIN;
  }
};

Tensor best_keys(const Call& call, const Tensor& x, const Axes& axes, Key key) {
  require(axes.terms > 0, "an empty row has no such element");
  Tensor best = call.scratch(Dtype::i64, axes.out_shape);
  reduce<Index, AnyInput<Index>>(call, LargestKey(), key, axes.marks, best, x);
  return best;
}

// Finds the first largest or smallest element of each row, or its first NaN.
void extreme(const Call& call, bool smallest, bool gives_position) {
  const Tensor x = call.input(0);
  const Axes axes(call, x.shape);
  const Key key(x.dtype, smallest);
  const Tensor best = best_keys(call, x, axes, key);
  const Tensor found = gives_position ? call.output(Dtype::i64, axes.out_shape)
                                      : call.scratch(Dtype::i64, axes.out_shape);
  reduce<Index, AnyInput<Index>, Index>(call, LargestKey(), EarlinessOfBest{key}, axes.marks, found,
                                        x, axes.beside(best, x.shape));
  const Indexer<1> kept = indexer_of(select_axes(x, axes.marks, false));
  const Indexer<1> reduced = indexer_of(select_axes(x, axes.marks, true));
  Index* at = found.as<Index>();
  for_each_index(found.count(), [=] __device__(Index i) {
    at[i] = gives_position ? -at[i] : kept(i).of[0] + reduced(-at[i]).of[0];
  });
  if (!gives_position) take_at_offsets(call, call.output(x.dtype, axes.out_shape), x, found);
}

template <bool smallest, bool gives_position>
void picking(const Call& call) {
  extreme(call, smallest, gives_position);
}

void median(const Call& call) {
  const Tensor input = call.input(0);
  const Axes axes(call, input.shape);
  require(axes.terms > 0, "an empty row has no such element");
  Tensor x = select_axes(input, axes.marks, false);
  const Tensor reduced = select_axes(input, axes.marks, true);
  x.shape.insert(x.shape.end(), reduced.shape.begin(), reduced.shape.end());
  x.strides.insert(x.strides.end(), reduced.strides.begin(), reduced.strides.end());
  const Lines lines{call, x, axes.terms, product(axes.out_shape)};

  const Index* sorted = lines.sorted_places(false).as<Index>();
  const Index* keys = lines.keys;
  const Index length = lines.length;
  const bool has_nans = is_float(x.dtype);
  const Tensor places = generate<Index>(call, axes.out_shape, [=] __device__(Index i) {
    const Index last = sorted[(i + 1) * length - 1];
    return has_nans && keys[last] == nan_key ? last : sorted[i * length + (length - 1) / 2];
  });
  take(call, call.output(x.dtype, axes.out_shape), x, places);
}

template <bool gives_positions>
void sort(const Call& call) {
  std::size_t axis = 0;
  const Lines lines = Lines::along_axis(call, axis);
  const Tensor places = lines.sorted_places(call.flag("descending"));
  gives_positions ? lines.give_positions(places, axis) : lines.give_values(places, axis);
}

void topk(const Call& call) {
  std::size_t axis = 0;
  const Lines lines = Lines::along_axis(call, axis);
  const Index k = call.attribute("k").integer;
  require(k >= 0 && k <= lines.length, "k is out of range");
  const Tensor places = lines.sorted_places(call.flag("largest")).narrow(lines.x.rank() - 1, 0, k);
  lines.give_values(places, axis);
  lines.give_positions(places, axis);
}

template <class Bits>
void running_max(const LinePairs& lines, const Tensor& x, Bits* values, Index* positions) {
  const AnyInput<Index> in(x);
  const Key key(x.dtype);
  for_each_index(lines.count, [=] __device__(Index line) {
    Offsets<2> at = lines.starts(line);
    Index best = in[at.of[1]];
#pragma unroll 1
    for (Index i = 0, position = 0; i < lines.length; ++i, at = lines.further(at, 1)) {
      if (const Index bits = in[at.of[1]]; key(bits) >= key(best)) {
        best = bits;
        position = i;
      }
      values[at.of[0]] = static_cast<Bits>(best);
      positions[at.of[0]] = position;
    }
  });
}

void cummax(const Call& call) {
  const Tensor x = call.input(0);
  const std::size_t axis = resolve_axis(call.attribute("axis").integer, x.rank());
  const Tensor values = call.output(x.dtype, x.shape);
  Index* positions = call.output(Dtype::i64, x.shape).as<Index>();
  with_bits(x.dtype, [&]<class Bits>(Bits) {
    running_max({values, x, axis}, x, values.as<Bits>(), positions);
  });
}

void unique(const Call& call) {
  const Tensor x = call.input(0);
  const Index count = x.count();
  const Lines lines{call, x, count, 1};
  const Index* sorted = lines.sorted_places(false).as<Index>();
  const Index* keys = lines.keys;
  const bool has_nans = is_float(x.dtype);
  const Hits firsts = find_hits(call, generate<bool>(call, {count}, [=] __device__(Index i) {
                                  return i == 0 || keys[sorted[i]] != keys[sorted[i - 1]] ||
                                         (has_nans && keys[sorted[i]] == nan_key);
                                }));
  const Index distinct = firsts.count;
  Index* starts = call.scratch(Dtype::i64, {distinct}).as<Index>();
  emit_hits(firsts, [=] __device__(Index ordinal, Index at) { starts[ordinal] = at; });
  take(call, call.output(x.dtype, {distinct}), x,
       generate<Index>(call, {distinct}, [=] __device__(Index i) { return sorted[starts[i]]; }));
  if (call.flag("return_inverse")) {
    Index* inverse = call.output(Dtype::i64, x.shape).as<Index>();
    for_each_index(count, [=] __device__(Index i) {
      inverse[sorted[i]] =
          partition_point(0, distinct, [&](Index at) { return starts[at] <= i; }) - 1;
    });
  }
  if (!call.flag("return_counts")) return;
  Index* counts = call.output(Dtype::i64, {distinct}).as<Index>();
  for_each_index(distinct, [=] __device__(Index i) {
    counts[i] = (i + 1 < distinct ? starts[i + 1] : count) - starts[i];
  });
}

void searchsorted(const Call& call) {
  const Tensor sequence = call.input(0);
  const Tensor values = call.input(1);
  require(sequence.rank() == 1 && sequence.dtype == values.dtype && values.dtype != Dtype::boolean,
          "the sequence must be a vector of numbers of the values' dtype");
  const Index* sorted = keys_of(call, sequence);
  const Index* keys = keys_of(call, values);
  const Index size = sequence.count();
  const bool right = call.flag("right");
  Index* out = call.output(Dtype::i64, values.shape).as<Index>();
  for_each_index(values.count(), [=] __device__(Index i) {
    out[i] = partition_point(0, size, [&](Index at) {
      return sorted[at] < keys[i] || (right && sorted[at] == keys[i]);
    });
  });
}

}  // namespace

Ops order_ops() {
  return {
      {"max", entry<picking<false, false>>},
      {"min", entry<picking<true, false>>},
      {"argmax", entry<picking<false, true>>},
      {"argmin", entry<picking<true, true>>},
      {"median", entry<median>},
      {"sort", entry<sort<false>>},
      {"argsort", entry<sort<true>>},
      {"topk", entry<topk>},
      {"cummax", entry<cummax>},
      {"unique", entry<unique>},
      {"searchsorted", entry<searchsorted>},
  };
}

}  // namespace lockstep::kernels
