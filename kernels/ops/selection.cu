#include "kernels/ops/ops.hpp"
#include "kernels/support/compaction.cuh"
#include "kernels/support/copy.hpp"
#include "kernels/support/map.cuh"

namespace lockstep::kernels {
namespace {

// Each coordinate has its own column, whether columns share a matrix or stand alone.
struct Columns {
  int rank;
  Index pitch;
  Index sizes[max_axes];
  Index* first[max_axes];
};

// Division dominates, so low ranks get unrolled 32-bit code. `fixed_rank` is 0 for the rest.
template <int fixed_rank>
struct WriteCoordinates : Columns {
  using Int = std::conditional_t<fixed_rank == 0, Index, std::uint32_t>;

  __device__ void operator()(Index ordinal, Int index) const {
    for (int axis = (fixed_rank == 0 ? rank : fixed_rank) - 1; axis > 0; --axis) {
      const auto size = static_cast<Int>(sizes[axis]);
      const Int outer = index / size;
      first[axis][ordinal * pitch] = index - outer * size;
      index = outer;
    }
    first[0][ordinal * pitch] = index;
  }
};

// Both coordinates in a matrix make one store.
struct WritePairs {
  Index* matrix;
  std::uint32_t columns;

  __device__ void operator()(Index ordinal, std::uint32_t index) const {
    const std::uint32_t row = index / columns;
    store_pack(matrix, 2 * ordinal, Pack<Index, 2>{row, index - row * columns});
  }
};

void nonzero(const Call& call) {
  const Tensor x = call.input(0);
  const bool as_tuple = call.flag("as_tuple");
  const auto rank = static_cast<int>(x.rank());
  require(rank > 0 || !as_tuple, "as_tuple needs an axis");
  require(rank <= max_axes, "too many axes");

  const Hits hits = find_hits(call, x);
  Columns columns{rank, as_tuple ? 1 : rank};
  Index* matrix = as_tuple ? nullptr : call.output(Dtype::i64, {hits.count, rank}).as<Index>();
  for (int axis = 0; axis < rank; ++axis) {
    columns.sizes[axis] = x.shape[axis];
    columns.first[axis] =
        as_tuple ? call.output(Dtype::i64, {hits.count}).as<Index>() : matrix + axis;
  }
  switch (x.count() <= UINT32_MAX ? rank : -1) {
    case 0: return;
    case 1: return emit_hits(hits, WriteCoordinates<1>{columns});
    case 2:
      return as_tuple ? emit_hits(hits, WriteCoordinates<2>{columns})
                      : emit_hits(hits, WritePairs{matrix, static_cast<std::uint32_t>(x.shape[1])});
    case 3: return emit_hits(hits, WriteCoordinates<3>{columns});
    default: return emit_hits(hits, WriteCoordinates<0>{columns});
  }
}

template <class T>
struct Gather {
  Indexer<1> indexer;
  const T* in;
  T* out;

  __device__ void operator()(Index ordinal, Index index) const {
    out[ordinal] = in[indexer(index).of[0]];
  }
};

void masked_select(const Call& call) {
  const Tensor mask = call.input(1);
  require(mask.dtype == Dtype::boolean, "the mask must be bool");
  const Tensor x = call.input(0).expand(broadcast(call.input(0).shape, mask.shape));
  const Hits hits = find_hits(call, mask.expand(x.shape));
  const Tensor out = call.output(x.dtype, {hits.count});
  with_bits(x.dtype, [&]<class T>(T) {
    emit_hits(hits, Gather<T>{{x.shape, {&x.strides}}, x.as<T>(), out.as<T>()});
  });
}

void where(const Call& call) {
  const Tensor condition = call.input(0);
  const Tensor a = call.input(1);
  const Tensor b = call.input(2);
  const Dtype dtype = promote(a.dtype, b.dtype);
  const Tensor out = call.output(dtype, broadcast(condition.shape, broadcast(a.shape, b.shape)));
  choose(call, out, condition, a, b);
}

}  // namespace

Ops selection_ops() {
  return {{"nonzero", entry<nonzero>},
          {"masked_select", entry<masked_select>},
          {"where", entry<where>}};
}

}  // namespace lockstep::kernels
