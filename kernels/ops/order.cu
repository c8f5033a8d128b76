#include "kernels/ops/ops.hpp"
#include "kernels/support/compaction.cuh"
#include "kernels/support/generate.cuh"
#include "kernels/support/reduce.cuh"

namespace lockstep::kernels {
namespace {

constexpr Index nan_key = INT64_MAX;

// Row-major integers that order as the elements do: the zeros are equal, and NaN is last.
const Index* keys_of(const Call& call, const Tensor& x) {
  if (!is_float(x.dtype)) return dense_array<Index>(call, x);
  const double* reals = dense_array<double>(call, x);
  return generate<Index>(call, x.shape,
                         [=] __device__(Index i) -> Index {
                           const Index magnitude = __double_as_longlong(reals[i]) & INT64_MAX;
                           return ::isnan(reals[i])                    ? nan_key
                                  : __double_as_longlong(reals[i]) < 0 ? -magnitude
                                                                       : magnitude;
                         })
      .as<Index>();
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

  // A stable merge sort, in which each element finds its rank in the neighbouring run.
  [[nodiscard]] Tensor sorted_places(bool descending) const {
    Tensor places = generate<Index>(call, x.shape, [] __device__(Index i) { return i; });
    Tensor spare = call.scratch(Dtype::i64, x.shape);
    const Index* key = keys;
    const Index size = length;
    const Index flip = descending ? -1 : 0;
    for (Index run = 1; run < length; run *= 2, std::swap(places, spare)) {
      const Index* from = places.as<Index>();
      Index* to = spare.as<Index>();
      for_each_index(x.count(), [=] __device__(Index i) {
        const Index line = i - i % size;
        const Index start = line + ((i - line) & -(2 * run));
        const Index middle = min(start + run, line + size);
        const Index own = key[from[i]] ^ flip;
        const bool is_left = i < middle;
        const Index found =
            partition_point(is_left ? middle : start,
                            is_left ? min(middle + run, line + size) : middle, [&](Index other) {
                              const Index theirs = key[from[other]] ^ flip;
                              return theirs < own || (theirs == own && !is_left);
                            });
        to[i + found - middle] = from[i];
      });
    }
    return places;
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

Tensor row_maxima(const Call& call, const Tensor& rows) {
  Tensor maxima = call.scratch(Dtype::i64, Sizes{rows.shape[0]});
  reduce<Index, Index>(call, LargestKey(), Identity(), std::vector{false, true}, maxima, rows);
  return maxima;
}

// The first place of each line's largest or smallest element, or of its first NaN.
const Index* extreme_places(const Lines& lines, bool smallest) {
  const Call& call = lines.call;
  const Sizes shape{lines.count, lines.length};
  const Index* keys = lines.keys;
  const Index length = lines.length;
  const bool has_nans = is_float(lines.x.dtype);
  const Tensor scores = generate<Index>(call, shape, [=] __device__(Index i) {
    return smallest && !(has_nans && keys[i] == nan_key) ? ~keys[i] : keys[i];
  });
  Index* score = scores.as<Index>();
  const Index* best = row_maxima(call, scores).as<Index>();
  for_each_index(scores.count(), [=] __device__(Index i) {
    score[i] = score[i] == best[i / length] ? -i : INT64_MIN;
  });
  Index* place = row_maxima(call, scores).as<Index>();
  for_each_index(lines.count, [=] __device__(Index i) { place[i] = -place[i]; });
  return place;
}

enum class Pick : std::uint8_t { largest, smallest, middle };

void pick_from_rows(const Call& call, Pick pick, bool gives_position) {
  const Tensor input = call.input(0);
  const Axes axes(call, input.shape);
  require(axes.terms > 0, "an empty row has no such element");
  Tensor x = select_axes(input, axes.marks, false);
  const Tensor reduced = select_axes(input, axes.marks, true);
  x.shape.insert(x.shape.end(), reduced.shape.begin(), reduced.shape.end());
  x.strides.insert(x.strides.end(), reduced.strides.begin(), reduced.strides.end());
  const Lines lines{call, x, axes.terms, product(axes.out_shape)};

  const Index* best = extreme_places(lines, pick == Pick::smallest);
  const Index* sorted = pick == Pick::middle ? lines.sorted_places(false).as<Index>() : nullptr;
  const Index* keys = lines.keys;
  const Index length = lines.length;
  const bool has_nans = is_float(x.dtype);
  const Tensor places = generate<Index>(call, axes.out_shape, [=] __device__(Index i) {
    return sorted == nullptr || (has_nans && keys[best[i]] == nan_key)
               ? best[i]
               : sorted[i * length + (length - 1) / 2];
  });
  const Tensor out = call.output(gives_position ? Dtype::i64 : x.dtype, axes.out_shape);
  gives_position ? copy(out, lines.positions(places)) : take(call, out, x, places);
}

template <Pick pick, bool gives_position>
void picking(const Call& call) {
  pick_from_rows(call, pick, gives_position);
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

void cummax(const Call& call) {
  std::size_t axis = 0;
  const Lines lines = Lines::along_axis(call, axis);
  const Tensor places = call.scratch(Dtype::i64, lines.x.shape);
  Index* place = places.as<Index>();
  const Index* keys = lines.keys;
  const Index length = lines.length;
  for_each_index(lines.count, [=] __device__(Index line) {
    for (Index i = line * length, best = i; i < (line + 1) * length; ++i)
      place[i] = best = keys[i] >= keys[best] ? i : best;
  });
  lines.give_values(places, axis);
  lines.give_positions(places, axis);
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
      {"max", entry<picking<Pick::largest, false>>},
      {"min", entry<picking<Pick::smallest, false>>},
      {"argmax", entry<picking<Pick::largest, true>>},
      {"argmin", entry<picking<Pick::smallest, true>>},
      {"median", entry<picking<Pick::middle, false>>},
      {"sort", entry<sort<false>>},
      {"argsort", entry<sort<true>>},
      {"topk", entry<topk>},
      {"cummax", entry<cummax>},
      {"unique", entry<unique>},
      {"searchsorted", entry<searchsorted>},
  };
}

}  // namespace lockstep::kernels
