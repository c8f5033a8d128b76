#include "reference/ops/families.hpp"
#include "reference/support/chunks.hpp"
#include "reference/support/compaction.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::reference {
namespace {

// A row of coordinates for each of the ascending row-major indices.
Words coordinates(const Words& indices, const Shape& shape) {
  const std::int64_t rank = std::ssize(shape);
  Words matrix(indices.size() * rank);
  for (std::int64_t row = 0; row < indices.size();) {
    // Hits that differ in their last coordinate only share one division.
    const Shape at = unravel(indices[row], shape);
    const Word line = indices[row] - at.back();
    const std::int64_t first = row;
    for (; row < indices.size() && indices[row] < line + shape.back(); ++row) {
      matrix[row * rank + rank - 1] = indices[row] - line;
    }
    for (std::int64_t axis = 0; axis + 1 < rank; ++axis) {
      matrix(Eigen::seqN(first * rank + axis, row - first, rank)) = at[axis];
    }
  }
  return matrix;
}

Tensor coordinate_matrix(const Tensor& indices, const Shape& shape) {
  const std::int64_t rank = std::ssize(shape);
  return Tensor::from_ranges(
      Dtype::i64, {indices.count(), rank}, [=](Range range, std::span<Word> out) {
        const std::int64_t first_row = range.first / rank;
        const std::int64_t rows = (range.first + range.count - 1) / rank - first_row + 1;
        as_array(out) = coordinates(read_words(indices, {first_row, rows}), shape)
                            .segment(range.first % rank, range.count);
      });
}

Outputs nonzero(const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor indices = nonzero_indices(x);
  if (!call.get<bool>("as_tuple")) return {exactly(coordinate_matrix(indices, x.shape()))};

  require(x.rank() > 0, "as_tuple needs at least one axis");
  const Strides strides = row_major_strides(x.shape());
  Outputs columns;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    const auto coordinate = [stride = strides[axis], size = x.shape()[axis]](const Words& index) {
      return index.unaryExpr([=](Word i) { return i / stride % size; });
    };
    columns.push_back(exactly(map_words(Dtype::i64, coordinate, indices)));
  }
  return columns;
}

Outputs masked_select(const Call& call) {
  const Shape shape = broadcast(call.input(0).shape(), call.input(1).shape());
  const Tensor x = call.input(0).broadcast_to(shape);
  const Tensor indices = nonzero_indices(call.input(1).broadcast_to(shape));
  return {exactly(
      Tensor::from_ranges(x.dtype(), indices.shape(), [=](Range range, std::span<Word> out) {
        const Words wanted = read_words(indices, range);
        for (std::int64_t i = 0; i < range.count;) {
          const Range nearby{wanted[i],
                             std::min(block_size, wanted[range.count - 1] - wanted[i] + 1)};
          const Words values = read_words(x, nearby);
          for (; i < range.count && wanted[i] < nearby.first + nearby.count; ++i) {
            out[i] = values[wanted[i] - nearby.first];
          }
        }
      }))};
}

Outputs where(const Call& call) {
  const auto [a, b] = promoted_pair(call, 1);
  const Shape shape = broadcast(call.input(0).shape(), a.shape());
  const Tensor chosen = map_words(
      a.dtype(),
      [](const Words& c, const Words& x, const Words& y) { return (c != 0).select(x, y); },
      call.input(0).broadcast_to(shape), a.broadcast_to(shape), b.broadcast_to(shape));
  // A NaN that was promoted need not keep its bits.
  const bool is_converted = is_float(a.dtype()) && call.input(1).dtype() != call.input(2).dtype();
  return {is_converted ? map_reals(a.dtype(), std::identity(), correctly_rounded, chosen)
                       : exactly(chosen)};
}

}  // namespace

Ops selection_ops() {
  constexpr auto mask = Operand::Role::mask;
  Ops ops{{.name = "nonzero",
           .summary = "the coordinates of non-zero elements in row-major order: i64[N,rank], or "
                      "as a tuple one i64[N] for each axis",
           .operands = {{"x"}},
           .parameters = {{"as_tuple", Kind::flag, false}},
           .traits = {.compacts = true},
           .define = nonzero,
           .forms = [](const Shape& /*shape*/) { return Forms{{""}, {"as_tuple=true"}}; }},
          {.name = "masked_select",
           .summary = "the elements of x where the mask is true, in row-major order",
           .operands = {{"x"}, {"mask", mask}},
           .traits = {.broadcasts = true, .compacts = true},
           .define = masked_select},
          {.name = "where",
           .summary = "a where the condition is true, and b elsewhere",
           .operands = {{"condition", mask}, {"a"}, {"b"}},
           .traits = {.broadcasts = true},
           .define = where}};
  return monotonic(std::move(ops));
}

}  // namespace lockstep::reference
