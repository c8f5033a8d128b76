#include "add.hpp"

namespace {

constexpr unsigned threads = 256;

__global__ void add_kernel(const float4* a, const float4* b, float4* sum, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * threads + threadIdx.x;
  if (i < count) sum[i] = {a[i].x + b[i].x, a[i].y + b[i].y, a[i].z + b[i].z, a[i].w + b[i].w};
}

}  // namespace

void add(const float* a, const float* b, float* sum, std::size_t count) {
  if (count == 0) return;
  add_kernel<<<(count / 4 + threads - 1) / threads, threads>>>(
      reinterpret_cast<const float4*>(a), reinterpret_cast<const float4*>(b),
      reinterpret_cast<float4*>(sum), count / 4);
}
