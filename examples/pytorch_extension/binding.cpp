// The PyTorch side. In Python, on a machine with a GPU:
//   torch.utils.cpp_extension.load("fused", ["binding.cpp", "rms_norm_silu.cu"]).rms_norm_silu(x,
//   w, 1e-5)
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <torch/extension.h>

#include "rms_norm_silu.hpp"

namespace {

template <class T>
torch::Tensor launch(const torch::Tensor& x, const torch::Tensor& weight, double eps) {
  const c10::cuda::CUDAGuard device(x.device());
  torch::Tensor y = torch::empty_like(x);
  C10_CUDA_CHECK(rms_norm_silu(static_cast<const T*>(x.data_ptr()),
                               static_cast<const T*>(weight.data_ptr()),
                               static_cast<T*>(y.data_ptr()), x.numel() / x.size(-1), x.size(-1),
                               eps, c10::cuda::getCurrentCUDAStream()));
  return y;
}

torch::Tensor forward(const torch::Tensor& x, const torch::Tensor& weight, double eps) {
  TORCH_CHECK(x.is_cuda() && weight.device() == x.device() && weight.dtype() == x.dtype(),
              "x and the weight must have one GPU and one dtype");
  TORCH_CHECK(x.size(-1) > 0 && weight.numel() == x.size(-1),
              "the weight must match x's last axis");
  switch (x.scalar_type()) {
    case torch::kHalf: return launch<__half>(x.contiguous(), weight.contiguous(), eps);
    case torch::kBFloat16: return launch<__nv_bfloat16>(x.contiguous(), weight.contiguous(), eps);
    case torch::kFloat: return launch<float>(x.contiguous(), weight.contiguous(), eps);
    default: TORCH_CHECK(false, "there is no kernel for ", x.scalar_type());
  }
}

}  // namespace

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("rms_norm_silu", forward); }
