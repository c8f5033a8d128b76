// Faults that only tensors of about 2^31 elements show.
#include "faults/fault.hpp"
#include "kernels/support/element.cuh"
#include "kernels/support/launch.cuh"

namespace lockstep::kernels {
namespace {

constexpr Index run_length = 16;

// Each thread takes runs of neighbours. `Place` and `Turn` are as wide as the faults leave them.
template <class Place, class Turn>
__global__ void negate_kernel(std::uint8_t* out, const std::uint8_t* in, Turn count, bool aligned) {
  // Through a wider type, so that a wrap is not undefined behaviour for the compiler to remove.
  const auto after = [](Turn at) { return static_cast<Turn>(at + thread_count() * run_length); };
  for (auto at = static_cast<Turn>(thread_index() * run_length); at < count; at = after(at)) {
    const auto place = static_cast<Place>(at);
    const Index left = Index{count} - at;
    if (aligned && left >= run_length) {
      const uint4 bytes = *reinterpret_cast<const uint4*>(in + place);
      const auto negated = [](unsigned four) {
        return (0x80808080U - (four & 0x7f7f7f7fU)) ^ (~four & 0x80808080U);
      };
      *reinterpret_cast<uint4*>(out + place) = {negated(bytes.x), negated(bytes.y),
                                                negated(bytes.z), negated(bytes.w)};
      continue;
    }
    for (Index i = 0; i < run_length && i < left; ++i) out[place + i] = -in[place + i];
  }
}

void neg(const Call& call) {
  const Tensor x = call.input(0);
  if (x.dtype != Dtype::i8 || x.strides != Tensor::row_major(nullptr, x.dtype, x.shape).strides)
    return run_builtin(call);
  auto* out = call.output(x.dtype, x.shape).as<std::uint8_t>();
  const auto* in = x.as<std::uint8_t>();
  const bool aligned = reinterpret_cast<std::uintptr_t>(in) % run_length == 0;
  const Index count =
      is_planted("count_in_32_bits") ? static_cast<std::uint32_t>(x.count()) : x.count();
  const Index threads = ceil_div(count, 4 * run_length);
  if (is_planted("stride_wraps") && count <= INT32_MAX) {
    // The host checks that the count fits, and forgets the stride that is added to the index.
    launch(negate_kernel<Index, int>, threads, out, in, static_cast<int>(count), aligned);
  } else {
    launch(is_planted("index_in_32_bits") ? negate_kernel<int, Index> : negate_kernel<Index, Index>,
           threads, out, in, count, aligned);
  }
}

}  // namespace

Faults big_faults() {
  return {{"index_in_32_bits", {"neg", entry<neg>}},
          {"count_in_32_bits", {"neg", entry<neg>}},
          {"stride_wraps", {"neg", entry<neg>}}};
}

}  // namespace lockstep::kernels
