// Nothing calls into this file, so a linker leaves it out of a static library unless it is told
// to take the whole archive.
#include <lockstep/lockstep.hpp>

namespace {

__global__ void rrelu(const float* x, float* y, std::int64_t count, float slope) {
  for (std::int64_t i = threadIdx.x; i < count; i += blockDim.x)
    y[i] = x[i] < 0 ? x[i] * slope : x[i];
}

}  // namespace

LOCKSTEP_KERNEL(rrelu, CUDA, float) {
  const lockstep::Tensor x = call.input(0);
  const auto slope = static_cast<float>((call.real("lower") + call.real("upper")) / 2);
  rrelu<<<1, 256>>>(x.data<float>(), call.output<float>(x.shape), x.count(), slope);
}
