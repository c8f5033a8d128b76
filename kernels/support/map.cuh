#pragma once

#include <utility>

#include "kernels/support/element.cuh"
#include "kernels/support/indexer.cuh"
#include "kernels/support/launch.cuh"

namespace lockstep::kernels {

// One Tensor parameter for each element type in a pack.
template <class>
using TensorOf = Tensor;

template <class Op>
constexpr bool is_packable = !requires { typename Op::Unpacked; };

// An op that also wants the element's row-major index takes this first.
struct Position {
  Index index;
};

template <class Op, class... In>
__device__ auto evaluate(const Op& op, Index index, In... in) {
  if constexpr (requires { typename Op::Positional; }) {
    return op(Position{index}, widen(in)...);
  } else {
    return op(widen(in)...);
  }
}

template <class Out, int width, class Op, class... In>
__device__ Pack<Out, width> map_pack(const Op& op, Index first, Pack<In, width>... in) {
  Pack<Out, width> out;
#pragma unroll
  for (int i = 0; i < width; ++i) {
    out.items[i] = narrow<Out>(evaluate(op, first + i, in.items[i]...));
  }
  return out;
}

template <class Op, std::size_t... k, class... In>
__device__ auto evaluate_at(const Op& op, Index index, const Index* offsets,
                            std::index_sequence<k...> /*operands*/, const In*... in) {
  return evaluate(op, index, in[offsets[k]]...);
}

// Takes the first `packed` elements with vector accesses, then the rest one by one.
template <class Op, class Out, class... In>
__global__ void map_kernel(Op op, Index packed, Index count,
                           const __grid_constant__ Indexer<1 + sizeof...(In)> indexer, Out* out,
                           const In*... in) {
  constexpr int width = pack_width<Out, In...>;
  if constexpr (is_packable<Op>) {
#pragma unroll 1
    for (Index first = thread_index() * width; first < packed; first += thread_count() * width)
      store_pack(out, first, map_pack<Out, width>(op, first, load_pack<width>(in, first)...));
  }
#pragma unroll 1
  for (Index index = packed + thread_index(); index < count; index += thread_count()) {
    const auto offsets = indexer(index);
    out[offsets.of[0]] = narrow<Out>(
        evaluate_at(op, index, offsets.of + 1, std::index_sequence_for<In...>(), in...));
  }
}

// out = op(in...) for each element. Inputs broadcast to out's shape, and reach op widened.
template <class Out, class... In, class Op>
void map(Op op, const Tensor& out, const TensorOf<In>&... in) {
  constexpr int width = pack_width<Out, In...>;
  constexpr Index loads_per_thread = 4;
  const auto expanded = [&](const auto&... strides) {
    return Indexer<1 + sizeof...(In)>(out.shape, {&out.strides, &strides...});
  };
  const auto indexer = expanded(in.expand(out.shape).strides...);
  const Index count = out.count();
  const bool packed = is_packable<Op> && indexer.is_dense() &&
                      (is_pack_aligned(out, width) && ... && is_pack_aligned(in, width));
  launch(map_kernel<Op, Out, In...>, ceil_div(count, loads_per_thread * (packed ? width : 1)), op,
         packed ? count / width * width : 0, count, indexer, out.as<Out>(),
         in.template as<In>()...);
}

struct Identity {
  template <class T>
  __device__ T operator()(T value) const {
    return value;
  }
};

}  // namespace lockstep::kernels
