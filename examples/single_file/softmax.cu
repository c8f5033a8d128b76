// A kernel and its launcher, then what makes them a target:
//   lockstep run --target softmax.cu
#include <cuda_fp16.h>

#include <cmath>

// A warp takes each row.
template <class T>
__global__ void softmax_kernel(const T* x, T* y, int length) {
  x += static_cast<size_t>(blockIdx.x) * length;
  y += static_cast<size_t>(blockIdx.x) * length;
  const int lane = static_cast<int>(threadIdx.x);
  float largest = -INFINITY;
  for (int i = lane; i < length; i += 32) largest = fmaxf(largest, x[i]);
  for (int step = 16; step > 0; step /= 2)
    largest = fmaxf(largest, __shfl_xor_sync(~0U, largest, step));
  float sum = 0;
  for (int i = lane; i < length; i += 32) sum += expf(static_cast<float>(x[i]) - largest);
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  for (int i = lane; i < length; i += 32) y[i] = expf(static_cast<float>(x[i]) - largest) / sum;
}

template <class T>
void softmax(const T* x, T* y, int rows, int length) {
  if (rows > 0) softmax_kernel<<<rows, 32>>>(x, y, length);
}

#include <lockstep/lockstep.hpp>

LOCKSTEP_OP("softmax(x[rows, n]); dtypes=[f16,f32]; layouts=contiguous") {
  const lockstep::Tensor x = call.input(0);
  const lockstep::Tensor y = call.output_like(x);
  call.dispatch<__half, float>([&](auto zero) {
    using T = decltype(zero);
    softmax(x.data<T>(), y.data<T>(), x.size(0), x.size(1));
  });
}
