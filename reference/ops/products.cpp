// Ops that add up products.
#include <cmath>

#include "reference/ops/families.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/network.hpp"
#include "reference/support/rules.hpp"
#include "reference/support/total.hpp"

namespace lockstep::reference {
namespace {

// Rows of two tensors that each have the summed axis last.
struct Factors {
  Elements<double> left;
  Elements<double> right;
  Dtype dtype;
  std::int64_t depth;

  Factors(const Tensor& a, const Tensor& b)
      : left(a), right(b), dtype(a.dtype()), depth(a.shape().back()) {
    require(b.dtype() == dtype, "the operands differ in dtype");
  }

  [[nodiscard]] Total dot(std::int64_t left_row, std::int64_t right_row) const {
    Total total(dtype);
    std::array<Reals, 2> spares;
    for_each_chunk({0, depth}, block_size, [&](Range part) {
      total.add_products(left.segment({left_row * depth + part.first, part.count}, spares[0]),
                         right.segment({right_row * depth + part.first, part.count}, spares[1]));
    });
    return total;
  }
};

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

  const Factors factors(call.input(0), call.input(1).viewed({{element_count(right), columns, depth},
                                                             {depth * columns, 1, columns}}));
  return {by_element(factors.dtype, shape, [=](std::int64_t i) {
    const std::int64_t batch = i / columns / rows;
    return factors
        .dot(lefts.place_of(batch) * rows + i / columns % rows,
             rights.place_of(batch) * columns + i % columns)
        .estimate();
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
  const Factors factors(call.input(0), call.input(1));
  return {by_element(factors.dtype, shape, [=, bias = values_of(call, 2, {width})](std::int64_t i) {
    Total total = factors.dot(i / width, i % width);
    if (bias) total.add((*bias)[i % width]);
    return total.estimate();
  })};
}

Forms linear_forms(const Shape& shape) {
  const std::int64_t depth = shape.empty() ? 1 : shape.back();
  return {{.inputs = {{shape}, {{3, depth}}}},
          {.inputs = {{shape}, {{2, depth}}, {{2}}}},
          {.inputs = {{shape}, {{2, depth}}, {{3}}}}};
}

template <std::size_t axes, bool is_transposed>
Outputs convolution(const Call& call) {
  Shape in = call.input(0).shape();
  Shape kernel = call.input(1).shape();
  require(in.size() == axes + 2 && kernel.size() == axes + 2, "x and the weight need {} axes",
          axes + 2);
  if (axes == 1) {
    in.insert(in.begin() + 2, 1);
    kernel.insert(kernel.begin() + 2, 1);
  }
  const auto stride = spatial(call, "stride", axes, 1);
  const auto padding = spatial(call, "padding", axes, 0);
  const auto dilation = spatial(call, "dilation", axes, 1);
  const auto extra =
      is_transposed ? spatial(call, "output_padding", axes, 0) : std::array<std::int64_t, 2>{};
  const auto groups = call.get<std::int64_t>("groups");
  require(groups > 0 && element_count(kernel) > 0 && kernel[0] % groups == 0 &&
              in[1] == (is_transposed ? kernel[0] : kernel[1] * groups),
          "the channels and groups do not match");
  Shape out{in[0], is_transposed ? kernel[1] * groups : kernel[0], 0, 0};
  for (const std::size_t k : {0, 1}) {
    const std::int64_t reach = dilation[k] * (kernel[k + 2] - 1) + 1;
    const std::int64_t room = in[k + 2] + 2 * padding[k] - reach;
    out[k + 2] = is_transposed ? (in[k + 2] - 1) * stride[k] - 2 * padding[k] + reach + extra[k]
                               : room / stride[k] + 1;
    require(in[k + 2] > 0 &&
                (is_transposed ? out[k + 2] > 0 && extra[k] < std::max(stride[k], dilation[k])
                               : room >= 0),
            "the kernel does not fit the input");
  }

  // The input position that a kernel position pairs with an output position, or -1.
  const auto source = [=](std::size_t k, std::int64_t at, std::int64_t tap) -> std::int64_t {
    std::int64_t from = at * stride[k] - padding[k] + tap * dilation[k];
    if constexpr (is_transposed) {
      const std::int64_t scaled = at + padding[k] - tap * dilation[k];
      from = scaled % stride[k] == 0 ? scaled / stride[k] : -1;
    }
    return from >= 0 && from < in[k + 2] ? from : -1;
  };
  const Dtype dtype = call.input(0).dtype();
  const std::int64_t inputs = in[1] / groups;
  const std::int64_t outputs = out[1] / groups;
  const std::int64_t taps = kernel[2] * kernel[3];
  const auto fill_row = [=, x = values_of(call, 0), weight = values_of(call, 1),
                         bias = values_of(call, 2, {out[1]})](std::int64_t first,
                                                              std::span<Estimate> row) {
    const Shape at = unravel(first, out);
    std::vector<std::int64_t> starts;   // of the input row under each row of the filter
    std::vector<std::int64_t> outside;  // those of these rows that lie in the padding
    Reals filter(inputs * taps);
    for (std::int64_t c = 0; c < inputs; ++c) {
      const std::int64_t channel = at[1] / outputs * inputs + c;
      const std::int64_t plane =
          is_transposed ? channel * outputs + at[1] % outputs : at[1] * inputs + c;
      for (std::int64_t tap = 0; tap < taps; ++tap)
        filter[tap % kernel[3] * inputs * kernel[2] + c * kernel[2] + tap / kernel[3]] =
            (*weight)[plane * taps + tap];
      for (std::int64_t tap = 0; tap < kernel[2]; ++tap) {
        const std::int64_t y = source(0, at[2], tap);
        if (y < 0) outside.push_back(std::ssize(starts));
        starts.push_back(y < 0 ? 0 : ((at[0] * in[1] + channel) * in[2] + y) * in[3]);
      }
    }
    const std::int64_t rows = std::ssize(starts);
    Reals patch(filter.size());
    for (std::int64_t position = at[3]; Estimate& result : row) {
      bool is_open = false;  // padding may or may not be multiplied
      const auto pad = [&](std::int64_t place) {
        patch[place] = 0;
        is_open = is_open || !std::isfinite(filter[place]);
      };
      for (std::int64_t tap = 0; tap < kernel[3]; ++tap) {
        if (const std::int64_t column = source(1, position, tap); column >= 0) {
          x->gather(column, starts, &patch[tap * rows]);
          for (const std::int64_t k : outside) pad(tap * rows + k);
        } else {
          for (std::int64_t k = 0; k < rows; ++k) pad(tap * rows + k);
        }
      }
      Total total(dtype);
      total.add_products(patch, filter);
      if (bias) total.add((*bias)[at[1]]);
      result = is_open ? any_value : total.estimate();
      ++position;
    }
  };
  return {by_row(dtype, axes == 1 ? Shape{out[0], out[1], out[3]} : out, fill_row)};
}

template <std::size_t axes, bool is_transposed>
Forms convolution_forms(const Shape& shape) {
  const Shape s = shape_like(shape, 3, axes == 1 ? 70 : 12);
  const auto form = [&](const char* attributes, std::int64_t groups, std::int64_t size,
                        bool has_bias) {
    Form made{.attributes = attributes,
              .inputs = {{{s[0] % 3, 2 * groups, s[1], s[2]}},
                         {{3 * groups, 2, std::min<std::int64_t>(size, 2), size}}}};
    if (is_transposed)
      made.inputs[1].shape = {2 * groups, 3, std::min<std::int64_t>(size, 2), size};
    for (Form::Input& input : made.inputs)
      input.shape.erase(input.shape.begin() + 2, input.shape.begin() + 4 - axes);
    if (has_bias) made.inputs.push_back({{3 * groups}});
    return made;
  };
  return {form("", 1, 1, false), form("padding=1", 1, 3, true),
          form("stride=2, padding=2, dilation=2, groups=2", 2, 3, true),
          form(is_transposed ? "stride=[2,3], output_padding=1" : "stride=3", 1, 2, false),
          form("groups=3", 2, 1, false)};
}

template <std::size_t axes, bool is_transposed>
Op convolution_op(std::string_view name, std::string_view summary) {
  std::vector<Parameter> parameters{{"stride", Kind::integers, Integers{1}},
                                    {"padding", Kind::integers, Integers{0}},
                                    {"dilation", Kind::integers, Integers{1}},
                                    {"groups", Kind::integer, std::int64_t{1}}};
  if (is_transposed) parameters.push_back({"output_padding", Kind::integers, Integers{0}});
  return layer(name, summary, {{"x"}, {"weight"}, optional_operand("bias")}, parameters,
               convolution<axes, is_transposed>, convolution_forms<axes, is_transposed>);
}

}  // namespace

Ops product_ops() {
  return {
      layer("matmul", "the matrix product, with broadcast batches; a vector is a row or a column",
            {{"a"}, {"b"}}, {}, matmul, matmul_forms),
      layer("linear", "x times the transposed weight, plus the bias",
            {{"x"}, {"weight"}, optional_operand("bias")}, {}, linear, linear_forms),
      convolution_op<1, false>("conv1d", "the cross-correlation of [N,C,W] with [O,C/groups,K]"),
      convolution_op<2, false>("conv2d",
                               "the cross-correlation of [N,C,H,W] with [O,C/groups,KH,KW]"),
      convolution_op<2, true>("conv2d_transpose",
                              "the transpose of conv2d, with a weight of [C,O/groups,KH,KW]"),
  };
}

}  // namespace lockstep::reference
