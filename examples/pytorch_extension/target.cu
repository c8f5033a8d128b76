// Checks the kernel and its launcher, but not the binding:
//   lockstep run --target target.cu,source=rms_norm_silu.cu
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <lockstep/lockstep.hpp>

#include "rms_norm_silu.hpp"

LOCKSTEP_OP(
    "rms_norm_silu(x[..., n], weight[n], eps) = silu(rms_norm(x, weight, eps=eps));"
    "dtypes=[f16,bf16,f32]; layouts=contiguous; n >= 1") {
  const lockstep::Tensor x = call.input(0);
  const lockstep::Tensor y = call.output_like(x);
  call.dispatch<__half, __nv_bfloat16, float>([&](auto zero) {
    using T = decltype(zero);
    const cudaError_t status =
        rms_norm_silu(x.data<T>(), call.input(1).data<T>(), y.data<T>(), x.count() / x.size(-1),
                      x.size(-1), call.real("eps"), nullptr);
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  });
}
