#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <type_traits>

#include "kernels/support/tensor.hpp"

namespace lockstep::kernels {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffff;
constexpr int block_threads = 256;

// Enough to fill any current GPU. Grid-stride loops take the rest, but only so many turns, since
// each turn is far from the last in memory.
constexpr Index busy_blocks = 4096;
constexpr Index max_turns = 4;

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

__host__ __device__ constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
__host__ __device__ constexpr Index whole_warps(Index threads) {
  return (threads + warp_size - 1) & -Index{warp_size};
}

inline __device__ Index thread_index() {
  return static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x;
}
inline __device__ Index thread_count() { return static_cast<Index>(gridDim.x) * blockDim.x; }

// Launches a grid-stride kernel on whole warps, with about this many threads.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), Index threads,
            std::type_identity_t<Parameters>... arguments) {
  if (threads == 0) return;
  const Index block = std::min<Index>(block_threads, whole_warps(threads));
  const Index needed = ceil_div(threads, block);
  const Index blocks =
      std::min(needed, std::clamp<Index>(needed / max_turns, busy_blocks, INT32_MAX));
  kernel<<<blocks, block>>>(arguments...);
  check(cudaGetLastError());
}

}  // namespace lockstep::kernels
