// Bitonic networks sort tiles within warps, and longer lines are then merged. An entry includes its
// position, so no two are equal and any sort is stable.
#include "kernels/support/sort.cuh"

#include "kernels/support/by_rows.cuh"
#include "kernels/support/generate.cuh"

namespace lockstep::kernels {
namespace {

constexpr int items = 16;  // of one thread

struct ShortEntry {
  using Bits = std::int32_t;
  Index both;

  __device__ static ShortEntry of(Bits key, Index position) {
    return {with_position(key, position)};
  }
  [[nodiscard]] __device__ Index position() const { return both & UINT32_MAX; }
  __device__ bool operator<(ShortEntry other) const { return both < other.both; }
  [[nodiscard]] __device__ ShortEntry of_lane(int flipped) const {
    return {__shfl_xor_sync(whole_warp, both, flipped)};
  }
};

struct alignas(16) LongEntry {
  using Bits = Index;
  Index key;
  Index at;

  __device__ static LongEntry of(Bits key, Index position) { return {key, position}; }
  [[nodiscard]] __device__ Index position() const { return at; }
  __device__ bool operator<(LongEntry other) const {
    return (key < other.key) | ((key == other.key) & (at < other.at));
  }
  [[nodiscard]] __device__ LongEntry of_lane(int flipped) const {
    return {__shfl_xor_sync(whole_warp, key, flipped), __shfl_xor_sync(whole_warp, at, flipped)};
  }
};

// Where a pass leaves its results. The last has no entries.
template <class Entry>
struct Results {
  Entry* entries;
  Index* places;

  __device__ void set(Index line, Index at, Entry entry) const {
    if (entries != nullptr) {
      entries[line + at] = entry;
    } else {
      places[line + at] = line + entry.position();
    }
  }
};

// Orders each two of a thread's entries whose numbers differ in these bits.
template <int flipped, class Entry>
__device__ void order_pairs(Entry (&own)[items]) {
#pragma unroll
  for (int i = 0; i < items; ++i) {
    if (i > (i ^ flipped)) continue;
    const Entry a = own[i];
    const Entry b = own[i ^ flipped];
    own[i] = b < a ? b : a;
    own[i ^ flipped] = b < a ? a : b;
  }
}

// Sorts each bitonic run of that size.
template <int size, class Entry>
__device__ void finish_runs(Entry (&own)[items]) {
  if constexpr (size > 1) {
    order_pairs<size / 2>(own);
    finish_runs<size / 2>(own);
  }
}

template <int size, class Entry>
__device__ void sort_runs(Entry (&own)[items]) {
  if constexpr (size > 1) {
    sort_runs<size / 2>(own);
    order_pairs<size - 1>(own);
    finish_runs<size / 2>(own);
  }
}

// The same between lanes, of which the lower keeps the smaller entries.
template <bool mirrors, class Entry>
__device__ void order_lanes(Entry (&own)[items], int flipped, bool is_lower) {
  Entry theirs[items];
#pragma unroll
  for (int i = 0; i < items; ++i) theirs[i] = own[mirrors ? items - 1 - i : i].of_lane(flipped);
#pragma unroll
  for (int i = 0; i < items; ++i) own[i] = (theirs[i] < own[i]) == is_lower ? theirs[i] : own[i];
}

template <class Entry>
struct SortTiles {
  using Bits = Entry::Bits;

  AnyInput<Bits> in;
  Key<Bits> key;
  Bits flip;
  Index count;
  Index length;
  int lane_bits;
  Index tiles;  // of one line
  Results<Entry> out;

  __device__ void operator()(Index thread) const {
    const int lanes = 1 << lane_bits;
    const int lane = static_cast<int>(thread) & (lanes - 1);
    const Index line = (thread >> lane_bits) / tiles * length;
    const Index start = (thread >> lane_bits) % tiles * lanes * items;
    const auto size =
        static_cast<int>(line < count ? min(length - start, Index{lanes} * items) : 0);
    Entry own[items];
#pragma unroll
    for (int i = 0; i < items; ++i) {
      // What fills the tile up has the last key, and a position after all others.
      const int at = i * lanes + lane;
      own[i] = at < size ? Entry::of(key(in[line + start + at]) ^ flip, start + at)
                         : Entry::of(nan_key<Bits>, INT64_MAX);
    }
    sort_runs<items>(own);
#pragma unroll 1
    for (int run = 1; run < lanes; run *= 2) {
      order_lanes<true>(own, 2 * run - 1, (lane & run) == 0);
#pragma unroll 1
      for (int distance = run / 2; distance > 0; distance /= 2)
        order_lanes<false>(own, distance, (lane & distance) == 0);
      finish_runs<items>(own);
    }
#pragma unroll
    for (int i = 0; i < items; ++i) {
      if (const int at = lane * items + i; at < size) out.set(line, start + at, own[i]);
    }
  }
};

// Each entry finds its rank in the neighbouring run.
template <class Entry>
struct MergeRuns {
  const Entry* entries;
  Index length;
  Index run;
  Results<Entry> out;

  __device__ auto operator()(Index row) const {
    return [this, line = row * length, sorted = entries + row * length](Index at) {
      const Index start = at & -(2 * run);
      const Index middle = min(start + run, length);
      const Entry own = sorted[at];
      const bool is_left = at < middle;
      const Index found =
          partition_point(is_left ? middle : start, is_left ? min(middle + run, length) : middle,
                          [&](Index other) { return sorted[other] < own; });
      out.set(line, at + found - middle, own);
    };
  }
};

template <class Entry>
void sort_as(const Call& call, const Tensor& x, Index length, bool descending, Index* places) {
  using Bits = Entry::Bits;
  const Index count = x.count();
  const int lane_bits =
      std::bit_width<unsigned>(std::min<Index>(ceil_div(length, items), warp_size) - 1);
  const Index tile = Index{items} << lane_bits;
  const Index tiles = ceil_div(length, tile);
  const auto room = [&](Index fewest_tiles) {
    return tiles >= fewest_tiles ? call.scratch(Dtype::i64, {count, sizeof(Entry) / 8}).as<Entry>()
                                 : nullptr;
  };
  Entry* from = room(2);
  Entry* to = room(3);
  for_each_index(whole_warps(count / length * tiles << lane_bits),
                 SortTiles<Entry>{AnyInput<Bits>(x),
                                  Key<Bits>(x.dtype),
                                  descending ? -1 : 0,
                                  count,
                                  length,
                                  lane_bits,
                                  tiles,
                                  {from, places}});
  for (Index run = tile; run < length; run *= 2, std::swap(from, to)) {
    for_each_in_rows(
        count, length,
        MergeRuns<Entry>{from, length, run, {2 * run < length ? to : nullptr, places}});
  }
}

}  // namespace

Tensor sorted_places(const Call& call, const Tensor& x, Index length, bool descending) {
  Tensor places = call.scratch(Dtype::i64, x.shape);
  if (places.count() == 0) return places;
  (fits_with_position(x.dtype, length)
       ? sort_as<ShortEntry>
       : sort_as<LongEntry>)(call, dense(call, x, x.dtype), length, descending, places.as<Index>());
  return places;
}

}  // namespace lockstep::kernels
