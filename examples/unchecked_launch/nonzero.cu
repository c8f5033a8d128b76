// A whole target in one file: `nonzero` of f32, which never checks whether its kernels launched.
// That goes unnoticed until the library meets a GPU that it holds no code for. The row count is
// then whatever the scratch memory held.
#include <cuda_runtime.h>
#include <lockstep/target.h>

#include <cstdint>

namespace {

constexpr int max_rank = 16;
constexpr int warp_size = 32;

struct Input {
  const float* data;
  std::int64_t count;
  int rank;
  std::int64_t shape[max_rank];
  std::int64_t strides[max_rank];
};

struct Columns {
  std::int64_t* first[max_rank];
  std::int64_t pitch;
};

// One warp walks the input in order. It counts the hits, and writes them if it has columns.
__global__ void find_nonzero(Input x, Columns out, std::int64_t* total) {
  std::int64_t found = 0;
  for (std::int64_t start = 0; start < x.count; start += warp_size) {
    const std::int64_t index = start + threadIdx.x;
    std::int64_t offset = 0;
    for (std::int64_t axis = x.rank - 1, rest = index; axis >= 0; rest /= x.shape[axis--]) {
      offset += rest % x.shape[axis] * x.strides[axis];
    }
    const bool is_hit = index < x.count && x.data[offset] != 0;
    const unsigned hits = __ballot_sync(0xffffffff, is_hit);
    if (is_hit && out.pitch != 0) {
      const std::int64_t row = found + __popc(hits & ((1U << threadIdx.x) - 1));
      for (std::int64_t axis = x.rank - 1, rest = index; axis >= 0; rest /= x.shape[axis--]) {
        out.first[axis][row * out.pitch] = rest % x.shape[axis];
      }
    }
    found += __popc(hits);
  }
  if (threadIdx.x == 0) *total = found;
}

LockstepStatus nonzero(const LockstepCall* call) {
  const DLTensor& tensor = call->inputs[0];
  const bool as_tuple = call->attributes[0].integer != 0;
  if (as_tuple && tensor.ndim == 0) return LOCKSTEP_FAILED;
  Input x{static_cast<const float*>(tensor.data), 1, tensor.ndim};
  for (int axis = 0; axis < x.rank; ++axis) {
    x.count *= x.shape[axis] = tensor.shape[axis];
    x.strides[axis] = tensor.strides[axis];
  }

  auto* total = static_cast<std::int64_t*>(call->allocate_scratch(call, sizeof(std::int64_t)));
  find_nonzero<<<1, warp_size>>>(x, {}, total);  // the bug: no cudaGetLastError()
  std::int64_t shape[] = {0, x.rank};
  cudaMemcpy(shape, total, sizeof(std::int64_t), cudaMemcpyDeviceToHost);

  Columns out{{}, as_tuple ? 1 : x.rank};
  for (int i = 0; i < (as_tuple ? x.rank : 1); ++i) {
    void* output = call->allocate_output(call, {kDLInt, 64, 1}, shape, as_tuple ? 1 : 2);
    if (output == nullptr) return LOCKSTEP_FAILED;
    out.first[i] = static_cast<std::int64_t*>(output);
  }
  for (int axis = 1; !as_tuple && axis < x.rank; ++axis) out.first[axis] = out.first[0] + axis;
  find_nonzero<<<1, warp_size>>>(x, out, total);
  return LOCKSTEP_OK;
}

}  // namespace

const LockstepTarget* lockstep_target() {
  static const LockstepOp ops[] = {{"nonzero; dtypes=[f32]; validates", nonzero}};
  static const LockstepTarget target{LOCKSTEP_ABI_VERSION, LOCKSTEP_THIS_BUILD, ops, 1};
  return &target;
}
