// Matrix products.
#include "reference/ops/families.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/network.hpp"
#include "reference/support/row_sums.hpp"
#include "reference/support/rules.hpp"
#include "reference/support/total.hpp"

namespace lockstep::reference {
namespace {

// Row-major matrices of [rows, depth] and [depth, columns], and a bias for each column.
struct Factors {
  Tensor left;
  Tensor right;  // [matrices, depth, columns], unless the last two are transposed
  bool is_transposed = false;
  std::optional<Tensor> bias;

  [[nodiscard]] std::int64_t depth() const { return right.shape()[is_transposed ? 2 : 1]; }
  [[nodiscard]] std::int64_t columns() const { return right.shape()[is_transposed ? 1 : 2]; }

  [[nodiscard]] Tensor right_as(bool transposed) const {
    const Shape& sizes = right.shape();
    if (transposed == is_transposed) return right;
    return right.viewed({{sizes[0], sizes[2], sizes[1]}, {sizes[1] * sizes[2], 1, sizes[2]}});
  }
};

// Which row of `left`, and which matrix of `right`, make a row of the product.
using Pairing = std::function<std::array<std::int64_t, 2>(std::int64_t row)>;

RowFill by_dot_products(const Factors& factors, const Pairing& pairing) {
  const std::int64_t depth = factors.depth();
  const std::int64_t columns = factors.columns();
  const Elements<double> left(factors.left);
  const Elements<double> right(factors.right_as(true));
  return [=, dtype = factors.left.dtype(), bias = Values(factors.bias)](std::int64_t first,
                                                                        std::span<Estimate> out) {
    const auto [row, matrix] = pairing(first / columns);
    std::array<Reals, 2> spares;
    for (std::int64_t column = first % columns; Estimate& result : out) {
      const std::array starts{row * depth, (matrix * columns + column) * depth};
      Total total(dtype);
      for_each_chunk({0, depth}, block_size, [&](Range part) {
        total.add_products(left.segment({starts[0] + part.first, part.count}, spares[0]),
                           right.segment({starts[1] + part.first, part.count}, spares[1]));
      });
      if (bias) total.add((*bias)[column]);
      result = total.estimate();
      ++column;
    }
  };
}

// Several times as quick, but only for moderate numbers, and with columns enough to fill a vector.
RowFill by_scaled_rows(const Factors& factors, const Pairing& pairing) {
  const std::int64_t depth = factors.depth();
  const std::int64_t columns = factors.columns();
  if (columns < 4) return nullptr;
  const Floats left = moderate_floats(factors.left);
  const Floats right = moderate_floats(factors.right_as(false));
  const Floats bias = factors.bias ? moderate_floats(*factors.bias) : nullptr;
  if (!left || !right || (factors.bias && !bias)) return nullptr;
  return [=, dtype = factors.left.dtype()](std::int64_t first, std::span<Estimate> out) {
    const auto [row, matrix] = pairing(first / columns);
    const std::int64_t column = first % columns;
    ScaledRows terms(depth + 1);
    for (std::int64_t k = 0; k < depth; ++k)
      terms.add(left[row * depth + k], &right[(matrix * depth + k) * columns + column]);
    if (bias) terms.add(1, &bias[column]);
    terms.add_up(std::ssize(out)).estimate(dtype, out);
  };
}

Output product(const Shape& shape, const Factors& factors, const Pairing& pairing) {
  require(factors.right.dtype() == factors.left.dtype() &&
              (!factors.bias || factors.bias->dtype() == factors.left.dtype()),
          "the operands differ in dtype");
  const RowFill quick = by_scaled_rows(factors, pairing);
  return by_row(factors.left.dtype(), checked_shape(shape), factors.columns(),
                quick ? quick : by_dot_products(factors, pairing));
}

Outputs matmul(const Call& call) {
  require(call.input(0).rank() > 0 && call.input(1).rank() > 0, "an operand has no axis");
  Shape left = call.input(0).shape();
  Shape right = call.input(1).shape();
  const bool has_rows = left.size() > 1;
  const bool has_columns = right.size() > 1;
  if (!has_rows) left.insert(left.begin(), 1);
  if (!has_columns) right.push_back(1);
  const std::int64_t rows = left.end()[-2];
  const std::int64_t depth = left.back();
  const std::int64_t columns = right.back();
  require(right.end()[-2] == depth, "the inner sizes {} and {} differ", depth, right.end()[-2]);
  left.resize(left.size() - 2);
  right.resize(right.size() - 2);
  Shape shape = broadcast(left, right);
  const View lefts = View::row_major(left).broadcast_to(shape);
  const View rights = View::row_major(right).broadcast_to(shape);
  if (has_rows) shape.push_back(rows);
  if (has_columns) shape.push_back(columns);

  const Factors factors{call.input(0),
                        call.input(1).reshaped({element_count(right), depth, columns})};
  return {product(shape, factors, [=](std::int64_t row) {
    return std::array{lefts.place_of(row / rows) * rows + row % rows, rights.place_of(row / rows)};
  })};
}

Forms matmul_forms(const Shape& shape) {
  const Shape s = shape_like(shape, 3, 70);
  const std::int64_t depth = shape.empty() ? 1 : std::min<std::int64_t>(shape.back(), 1030);
  return {{.inputs = {{{s[1], depth}}, {{depth, 5}}}},
          {.inputs = {{{s[0], 3, s[1]}}, {{s[1], s[2]}}}},
          {.inputs = {{{2, 1, 2, s[2]}}, {{3, s[2], 4}}}},
          {.inputs = {{{depth}}, {{depth}}}},
          {.inputs = {{{shape.empty() ? 1 : shape.front(), 2}}, {{2}}}},
          {.inputs = {{{2, s[2]}}, {{s[2] + 1, 2}}}}};
}

Outputs linear(const Call& call) {
  Shape shape = call.input(0).shape();
  const Shape& weights = call.input(1).shape();
  require(!shape.empty() && weights.size() == 2 && weights[1] == shape.back(),
          "the weight must be [outputs, x's last size]");
  const std::int64_t width = shape.back() = weights[0];
  Factors factors{call.input(0), call.input(1).reshaped({1, width, weights[1]}), true};
  if (call.inputs().size() > 2) {
    factors.bias = call.input(2);
    require(factors.bias->shape() == Shape{width}, "the bias must have the shape [{}]", width);
  }
  return {
      product(shape, factors, [](std::int64_t row) { return std::array{row, std::int64_t{0}}; })};
}

Forms linear_forms(const Shape& shape) {
  const std::int64_t depth = shape.empty() ? 1 : shape.back();
  return {{.inputs = {{shape}, {{3, depth}}}},
          {.inputs = {{shape}, {{2, depth}}, {{2}}}},
          {.inputs = {{shape}, {{2, depth}}, {{3}}}}};
}

}  // namespace

Ops product_ops() {
  return {
      layer("matmul", "the matrix product, with broadcast batches; a vector is a row or a column",
            {{"a"}, {"b"}}, {}, matmul, matmul_forms),
      layer("linear", "x times the transposed weight, plus the bias",
            {{"x"}, {"weight"}, optional_operand("bias")}, {}, linear, linear_forms),
  };
}

}  // namespace lockstep::reference
