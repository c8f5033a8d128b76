#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

// silu(rms_norm(x, weight)) of contiguous rows, for float, __half and __nv_bfloat16. Nothing here
// includes PyTorch, so the binding and the target can both use it.
template <class T>
cudaError_t rms_norm_silu(const T* x, const T* weight, T* y, std::int64_t rows, int length,
                          float eps, cudaStream_t stream);
