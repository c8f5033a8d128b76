#pragma once

#include "kernels/support/call.hpp"
#include "kernels/support/launch.cuh"

namespace lockstep::kernels {

// The non-zero elements of a tensor in row-major order, as one bit each. A warp takes a group of
// up to 32 words of them, and each group has a running count.
struct Hits {
  Index words;
  const unsigned* bits;
  const Index* totals;  // the hits up to and including each group
  Index count;
};

Hits find_hits(const Call& call, const Tensor& tensor);

template <class Emit>
__global__ void emit_kernel(Hits hits, const __grid_constant__ Emit emit) {
  const unsigned lane = threadIdx.x % warp_size;
#pragma unroll 1
  for (Index word = thread_index() - lane; word < hits.words; word += thread_count()) {
    const Index group = word / warp_size;
    Index ordinal = group == 0 ? 0 : hits.totals[group - 1];
    const Index end = hits.totals[group];
#pragma unroll 1
    for (Index next = word; ordinal < end; ++next) {
      const unsigned bits = hits.bits[next];
      ordinal += __popc(bits);
      const unsigned from_here = bits >> lane;
      if ((from_here & 1) != 0) emit(ordinal - __popc(from_here), next * warp_size + lane);
    }
  }
}

// Calls emit(ordinal, row-major index) on the device for each hit.
template <class Emit>
void emit_hits(const Hits& hits, const Emit& emit) {
  if (hits.count == 0) return;
  launch(emit_kernel<Emit>, hits.words, hits, emit);
}

}  // namespace lockstep::kernels
