#include "kernels/ops/ops.hpp"
#include "kernels/support/compaction.cuh"
#include "kernels/support/generate.cuh"
#include "kernels/support/reduce.cuh"
#include "kernels/support/sort.cuh"

namespace lockstep::kernels {
namespace {

// In row-major order.
const Index* keys_of(const Call& call, const Tensor& x) {
  const AnyInput<Index> bits(dense(call, x, x.dtype));
  const Key<Index> key(x.dtype);
  return generate<Index>(call, x.shape, [=] __device__(Index i) { return key(bits[i]); })
      .as<Index>();
}

// out[i] is the element of x's memory at offsets[i].
void take_at_offsets(const Call& call, const Tensor& out, const Tensor& x, const Tensor& offsets) {
  take(call, out, Tensor::row_major(x.data, x.dtype, {}), offsets);
}

// Lines along the last axis. A place is a row-major index into them.
struct Lines {
  const Call& call;
  Tensor x;
  Index length;

  static Lines along_axis(const Call& call, std::size_t& axis) {
    axis = resolve_axis(call.attribute("axis").integer, call.input(0).rank());
    const Tensor x = call.input(0).with_axis_last(axis);
    return {call, dense(call, x, x.dtype), x.shape.back()};
  }

  [[nodiscard]] Tensor sorted(bool descending) const {
    return sorted_places(call, x, length, descending);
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

// In these two, the low bits are the complement of the position, so that the earliest is largest.
struct KeyAndEarliness {
  using Positional = void;
  Key<std::int32_t> key;

  __device__ Index operator()(Position at, std::int32_t bits) const {
    return with_position(key(bits), ~at.index);
  }
};

struct EarlinessOfBest {
  using Positional = void;
  Key<Index> key;

  __device__ Index operator()(Position at, Index bits, Index best) const {
    return key(bits) == best ? ~at.index : INT64_MIN;
  }
};

// Finds the first largest or smallest element of each row, or its first NaN.
void extreme(const Call& call, bool smallest, bool gives_position) {
  const Tensor x = call.input(0);
  const Axes axes(call, x.shape);
  require(axes.terms > 0, "an empty row has no such element");
  const Tensor found = gives_position ? call.output(Dtype::i64, axes.out_shape)
                                      : call.scratch(Dtype::i64, axes.out_shape);
  const bool takes_one_pass = fits_with_position(x.dtype, axes.terms);
  if (takes_one_pass) {
    reduce<Index, AnyInput<std::int32_t>>(call, LargestKey(),
                                          KeyAndEarliness{Key<std::int32_t>(x.dtype, smallest)},
                                          axes.marks, found, x);
  } else {
    const Key<Index> key(x.dtype, smallest);
    const Tensor best = call.scratch(Dtype::i64, axes.out_shape);
    reduce<Index, AnyInput<Index>>(call, LargestKey(), key, axes.marks, best, x);
    reduce<Index, AnyInput<Index>>(call, LargestKey(),
                                   About<EarlinessOfBest, Index>{{key}, best.as<Index>()},
                                   axes.marks, found, x);
  }
  const Index position_bits = takes_one_pass ? UINT32_MAX : INT64_MAX;
  const Indexer<1> kept = indexer_of(select_axes(x, axes.marks, false));
  const Indexer<1> reduced = indexer_of(select_axes(x, axes.marks, true));
  Index* at = found.as<Index>();
  for_each_index(found.count(), [=] __device__(Index i) {
    const Index position = ~at[i] & position_bits;
    at[i] = gives_position ? position : kept(i).of[0] + reduced(position).of[0];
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
  x = dense(call, x, x.dtype);

  const Index length = axes.terms;
  const Index* sorted = sorted_places(call, x, length, false).as<Index>();
  const AnyInput<Index> bits(x);
  const Key<Index> key(x.dtype);
  const bool has_nans = is_float(x.dtype);
  const Tensor places = generate<Index>(call, axes.out_shape, [=] __device__(Index i) {
    const Index last = sorted[(i + 1) * length - 1];
    return has_nans && key(bits[last]) == nan_key<Index> ? last
                                                         : sorted[i * length + (length - 1) / 2];
  });
  take(call, call.output(x.dtype, axes.out_shape), x, places);
}

template <bool gives_positions>
void sort(const Call& call) {
  std::size_t axis = 0;
  const Lines lines = Lines::along_axis(call, axis);
  const Tensor places = lines.sorted(call.flag("descending"));
  gives_positions ? lines.give_positions(places, axis) : lines.give_values(places, axis);
}

void topk(const Call& call) {
  std::size_t axis = 0;
  const Lines lines = Lines::along_axis(call, axis);
  const Index k = call.attribute("k").integer;
  require(k >= 0 && k <= lines.length, "k is out of range");
  const Tensor places = lines.sorted(call.flag("largest")).narrow(lines.x.rank() - 1, 0, k);
  lines.give_values(places, axis);
  lines.give_positions(places, axis);
}

template <class Bits>
void running_max(const LinePairs& lines, const Tensor& x, Bits* values, Index* positions) {
  const AnyInput<Index> in(x);
  const Key<Index> key(x.dtype);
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
  const Index* sorted = sorted_places(call, x, count, false).as<Index>();
  const Index* keys = keys_of(call, x);
  const bool has_nans = is_float(x.dtype);
  const Hits firsts = find_hits(call, generate<bool>(call, {count}, [=] __device__(Index i) {
                                  return i == 0 || keys[sorted[i]] != keys[sorted[i - 1]] ||
                                         (has_nans && keys[sorted[i]] == nan_key<Index>);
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
