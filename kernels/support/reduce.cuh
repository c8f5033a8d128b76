#pragma once

#include <bit>

#include "kernels/support/any_dtype.cuh"
#include "kernels/support/call.hpp"
#include "kernels/support/map.cuh"

namespace lockstep::kernels {

// A reducer has `Accumulator`, `start()`, `combine(a, b)` and `finish(total)`.
template <class T>
struct Sum {
  using Accumulator = T;
  T divisor = 1;

  [[nodiscard]] __device__ T start() const { return 0; }
  [[nodiscard]] __device__ T combine(T a, T b) const { return a + b; }
  [[nodiscard]] __device__ T finish(T total) const {
    return std::is_floating_point_v<T> ? total / divisor : total;
  }
};

// An operand's type is that of its elements, or an AnyInput.
template <class In>
struct Reading {
  using Element = In;
  using Array = const In*;
  static Array of(const Tensor& tensor) { return tensor.as<In>(); }
};

template <class T>
struct Reading<AnyInput<T>> {
  using Element = T;
  using Array = AnyInput<T>;
  static Array of(const Tensor& tensor) { return Array(tensor); }
};

template <class... In>
constexpr int reading_width = pack_width<typename Reading<In>::Element...>;

// A term that also gets, last, the result of an earlier reduction over the same axes.
template <class Term, class T>
struct About : Term {
  const T* earlier;
  T own;

  __device__ void start(Index output) { own = earlier[output]; }
  __device__ auto operator()(auto... in) const { return Term::operator()(in..., own); }
};

// Each output's terms are cut into `parts`, and each part goes to 2^lane_bits neighbouring threads.
template <int operands>
struct Reduction {
  Indexer<operands> kept;
  Indexer<operands> reduced;
  Index outputs;
  Index terms;
  Index packed;  // the first so many terms are loaded as vectors
  Index parts;
  Index share;  // the neighbouring terms of one part
  int lane_bits;
};

template <class Reducer, class Term, int width, class... In>
__device__ void add_pack(const Reducer& reducer, const Term& term, auto& total, Index first,
                         Pack<In, width>... in) {
#pragma unroll
  for (int i = 0; i < width; ++i)
    total = reducer.combine(total, evaluate(term, first + i, in.items[i]...));
}

// One thread's terms: of the part that starts at term `start`, those that fall to its lane.
template <class... In, class Reducer, class Term, std::size_t... k>
__device__ auto accumulate(const Reducer& reducer, Term term, const Reduction<sizeof...(In)>& plan,
                           Index output, Index start, Index lane,
                           std::index_sequence<k...> /*operands*/,
                           typename Reading<In>::Array... in) {
  constexpr int width = reading_width<In...>;
  const Index lanes = Index{1} << plan.lane_bits;
  const auto row = plan.kept(output);
  if constexpr (requires { term.start(output); }) term.start(output);
  auto total = reducer.start();
  if constexpr (is_packable<Term>) {
#pragma unroll 1
    for (Index first = start + lane * width, end = min(start + plan.share, plan.packed);
         first < end; first += lanes * width) {
      add_pack(reducer, term, total, first, load_pack<width>(in, row.of[k] + first)...);
    }
  }
  // After packs, what is left goes to the first part.
  const Index end = plan.packed > 0 ? plan.terms : min(start + plan.share, plan.terms);
#pragma unroll 1
  for (Index index = plan.packed + start + lane; index < end; index += lanes) {
    const auto offsets = plan.reduced(index);
    total = reducer.combine(total, evaluate(term, index, in[row.of[k] + offsets.of[k]]...));
  }
  return total;
}

// Writes `partials` when there are several parts, and `out` otherwise.
template <class Reducer, class Term, class Out, class... In>
__global__ void reduce_kernel(Reducer reducer, Term term,
                              const __grid_constant__ Reduction<sizeof...(In)> plan,
                              typename Reducer::Accumulator* partials, Out* out,
                              typename Reading<In>::Array... in) {
  const Index groups = plan.outputs * plan.parts;
  const int lanes = 1 << plan.lane_bits;
  const Index threads = whole_warps(groups * lanes);
#pragma unroll 1
  for (Index thread = thread_index(); thread < threads; thread += thread_count()) {
    const Index group = thread >> plan.lane_bits;
    const Index lane = thread & (lanes - 1);
    const Index output = group % plan.outputs;
    auto total = reducer.start();
    if (group < groups) {
      total = accumulate<In...>(reducer, term, plan, output, group / plan.outputs * plan.share,
                                lane, std::index_sequence_for<In...>(), in...);
    }
#pragma unroll 1
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
      total = reducer.combine(total, __shfl_down_sync(whole_warp, total, distance));
    }
    if (group >= groups || lane != 0) continue;
    if (plan.parts > 1) {
      partials[group] = total;
    } else {
      out[output] = narrow<Out>(reducer.finish(total));
    }
  }
}

// What the attributes `axis` and `keepdims` make of a shape.
struct Axes {
  std::vector<bool> marks;
  Sizes out_shape;
  Index terms = 1;

  Axes(const Call& call, const Sizes& shape) : marks(shape.size(), !call.has("axis")) {
    for (const Index axis : call.integers("axis")) {
      const std::size_t resolved = resolve_axis(axis, shape.size());
      require(!marks[resolved], "an axis is named twice");
      marks[resolved] = true;
    }
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (marks[axis]) terms *= shape[axis];
      if (!marks[axis] || call.flag("keepdims")) out_shape.push_back(marks[axis] ? 1 : shape[axis]);
    }
  }
};

// The axes of a tensor that are marked as `wanted`.
inline Tensor select_axes(const Tensor& tensor, const std::vector<bool>& marks, bool wanted) {
  Tensor result{tensor.data, tensor.dtype};
  for (std::size_t axis = 0; axis < marks.size(); ++axis) {
    if (marks[axis] != wanted) continue;
    result.shape.push_back(tensor.shape[axis]);
    result.strides.push_back(tensor.strides[axis]);
  }
  return result;
}

template <class... Rest>
Indexer<1 + sizeof...(Rest)> indexer_of(const Tensor& first, const Rest&... rest) {
  return {first.shape, {&first.strides, &rest.strides...}};
}

// Reduces term(in...) over the marked axes of inputs of one shape, into a row-major `out`. The
// order of terms depends on the shape and layout only, so results repeat on any device.
template <class Out, class... In, class Reducer, class Term>
void reduce(const Call& call, Reducer reducer, Term term, const std::vector<bool>& marks,
            const Tensor& out, const TensorOf<In>&... in) {
  using Accumulator = Reducer::Accumulator;
  constexpr int width = reading_width<In...>;
  constexpr Index loads_per_thread = 32;
  constexpr Index busy_threads = 1 << 17;

  Reduction<sizeof...(In)> plan{indexer_of(select_axes(in, marks, false)...),
                                indexer_of(select_axes(in, marks, true)...), out.count(), 1};
  if (plan.outputs == 0) return;
  for (int axis = 0; axis < plan.reduced.rank; ++axis) plan.terms *= plan.reduced.sizes[axis];

  if (is_packable<Term> && plan.reduced.is_dense() && plan.kept.is_aligned(width) &&
      (is_pack_aligned(in, width) && ...))
    plan.packed = plan.terms / width * width;
  const Index load = plan.packed > 0 ? width : 1;

  // Where neighbouring outputs are neighbours in memory, one thread each already coalesces.
  const Index loads = std::max<Index>(1, plan.terms / load);
  const bool columns = plan.kept.strides[0][0] == 1 && plan.kept.sizes[0] >= warp_size;
  // So do eight lanes with vector loads, and a short row then needs fewer shuffles.
  const Index most_lanes = load > 1 ? std::clamp<Index>(loads / 8, 8, warp_size) : warp_size;
  plan.lane_bits = columns ? 0 : std::bit_width<unsigned>(std::min(loads, most_lanes)) - 1;
  const Index lanes = Index{1} << plan.lane_bits;
  plan.parts = std::min(ceil_div(loads, lanes * loads_per_thread),
                        ceil_div(busy_threads, plan.outputs * lanes));
  plan.share = ceil_div(loads, plan.parts * lanes) * lanes * load;

  Tensor partials{};
  if (plan.parts > 1) {
    partials = call.scratch(sizeof(Accumulator) == 4 ? Dtype::i32 : Dtype::i64,
                            Sizes{plan.parts, plan.outputs});
  }
  launch(reduce_kernel<Reducer, Term, Out, In...>, plan.outputs * plan.parts * lanes, reducer, term,
         plan, partials.as<Accumulator>(), out.as<Out>(), Reading<In>::of(in)...);
  if (plan.parts > 1) {
    reduce<Out, Accumulator>(call, reducer, Identity(), std::vector{true, false}, out, partials);
  }
}

}  // namespace lockstep::kernels
