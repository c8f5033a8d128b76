#include "kernels/support/compaction.cuh"

#include <cub/device/device_scan.cuh>

#include "kernels/support/any_dtype.cuh"
#include "kernels/support/indexer.cuh"

namespace lockstep::kernels {
namespace {

// `significant` leaves out a float's sign, so that -0.0 is zero, and NaN and subnormals are not,
// whatever the compiler's flush mode.
template <class Bits>
__global__ void mark_kernel(const Bits* data, const __grid_constant__ Indexer<1> indexer,
                            bool dense, Index count, Bits significant, unsigned* bits,
                            Index* totals) {
  // A warp takes up to 32 words at a time. Each lane keeps one, so that they are stored together.
  const int lane = static_cast<int>(threadIdx.x % warp_size);
#pragma unroll 1
  for (Index word = thread_index(); (word - lane) * warp_size < count; word += thread_count()) {
    const Index first = (word - lane) * warp_size;
    const auto words = static_cast<int>(min(Index{warp_size}, ceil_div(count - first, warp_size)));
    unsigned kept = 0;
    const auto take_word = [&](int i, Bits element) {
      const unsigned hits = __ballot_sync(whole_warp, (element & significant) != 0);
      if (i == lane) kept = hits;
    };
    if (dense && first + Index{warp_size} * warp_size <= count) {
#pragma unroll
      for (int i = 0; i < warp_size; ++i) take_word(i, data[first + lane + Index{i} * warp_size]);
    } else {
#pragma unroll 1
      for (int i = 0; i < words; ++i) {
        const Index index = first + lane + Index{i} * warp_size;
        take_word(i, index < count ? data[indexer(index).of[0]] : 0);
      }
    }
    int total = __popc(kept);
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
      total += __shfl_xor_sync(whole_warp, total, distance);
    if (lane < words) bits[word] = kept;
    if (lane == 0) totals[word / warp_size] = total;
  }
}

}  // namespace

Hits find_hits(const Call& call, const Tensor& tensor) {
  const Index words = ceil_div(tensor.count(), warp_size);
  if (words == 0) return {};
  auto* bits = call.scratch(Dtype::i32, {words}).as<unsigned>();
  const Index groups = ceil_div(words, warp_size);
  auto* totals = call.scratch(Dtype::i64, {groups}).as<Index>();

  const Indexer<1> indexer(tensor.shape, {&tensor.strides});
  with_bits(tensor.dtype, [&]<class Bits>(Bits) {
    const auto significant = static_cast<Bits>(significant_bits(tensor.dtype));
    launch(mark_kernel<Bits>, words, tensor.as<Bits>(), indexer, indexer.is_dense(), tensor.count(),
           significant, bits, totals);
  });

  if (groups > 1) {
    std::size_t bytes = 0;
    check(cub::DeviceScan::InclusiveSum(nullptr, bytes, totals, totals, groups));
    void* workspace = call.scratch(Dtype::u8, {static_cast<Index>(bytes)}).data;
    check(cub::DeviceScan::InclusiveSum(workspace, bytes, totals, totals, groups));
  }

  Hits hits{words, bits, totals};
  check(cudaMemcpy(&hits.count, totals + groups - 1, sizeof(Index), cudaMemcpyDeviceToHost));
  return hits;
}

}  // namespace lockstep::kernels
