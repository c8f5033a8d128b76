#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "rms_norm_silu.hpp"

namespace {

constexpr int threads = 128;

// PyTorch's build turns off the implicit conversions of halves.
__device__ float load(float x) { return x; }
__device__ float load(__half x) { return __half2float(x); }
__device__ float load(__nv_bfloat16 x) { return __bfloat162float(x); }
__device__ void store(float& to, float x) { to = x; }
__device__ void store(__half& to, float x) { to = __float2half(x); }
__device__ void store(__nv_bfloat16& to, float x) { to = __float2bfloat16(x); }

// A block takes each row.
template <class T>
__global__ void kernel(const T* x, const T* weight, T* y, int length, float eps) {
  __shared__ float partial[threads / 32];
  x += std::int64_t{blockIdx.x} * length;
  y += std::int64_t{blockIdx.x} * length;
  const int thread = static_cast<int>(threadIdx.x);
  float squares = 0;
  for (int i = thread; i < length; i += threads) squares += load(x[i]) * load(x[i]);
  for (int step = 16; step > 0; step /= 2) squares += __shfl_xor_sync(~0U, squares, step);
  if (thread % 32 == 0) partial[thread / 32] = squares;
  __syncthreads();
  squares = 0;
  for (const float part : partial) squares += part;

  const float scale = rsqrtf(squares / static_cast<float>(length) + eps);
  for (int i = thread; i < length; i += threads) {
    const float normalized = load(x[i]) * scale * load(weight[i]);
    store(y[i], normalized / (1 + expf(-normalized)));
  }
}

}  // namespace

template <class T>
cudaError_t rms_norm_silu(const T* x, const T* weight, T* y, std::int64_t rows, int length,
                          float eps, cudaStream_t stream) {
  if (rows > 0) kernel<<<rows, threads, 0, stream>>>(x, weight, y, length, eps);
  return cudaGetLastError();
}

template cudaError_t rms_norm_silu(const float*, const float*, float*, std::int64_t, int, float,
                                   cudaStream_t);
template cudaError_t rms_norm_silu(const __half*, const __half*, __half*, std::int64_t, int, float,
                                   cudaStream_t);
template cudaError_t rms_norm_silu(const __nv_bfloat16*, const __nv_bfloat16*, __nv_bfloat16*,
                                   std::int64_t, int, float, cudaStream_t);
