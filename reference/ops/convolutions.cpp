#include <cmath>

#include "reference/ops/families.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/network.hpp"
#include "reference/support/row_sums.hpp"
#include "reference/support/rules.hpp"
#include "reference/support/total.hpp"

namespace lockstep::reference {
namespace {

// A 1-d convolution has a height of 1.
struct Geometry {
  Shape in;
  Shape kernel;
  Shape out;
  std::int64_t groups;
  std::array<std::int64_t, 2> stride;
  std::array<std::int64_t, 2> padding;
  std::array<std::int64_t, 2> dilation;
  bool is_transposed;

  // The input position that a kernel position pairs with an output position, or -1.
  [[nodiscard]] std::int64_t source(std::size_t k, std::int64_t at, std::int64_t tap) const {
    std::int64_t from = at * stride[k] - padding[k] + tap * dilation[k];
    if (is_transposed) {
      const std::int64_t scaled = at + padding[k] - tap * dilation[k];
      from = scaled % stride[k] == 0 ? scaled / stride[k] : -1;
    }
    return from >= 0 && from < in[k + 2] ? from : -1;
  }

  // For each row of a filter, calls visit(its start in the weight, that of the input row under it
  // or -1 in the padding).
  template <class Visit>
  void for_each_filter_row(const Shape& at, const Visit& visit) const {
    const std::int64_t inputs = in[1] / groups;
    const std::int64_t outputs = out[1] / groups;
    const std::int64_t first_channel = at[1] / outputs * inputs;
    for (std::int64_t c = 0; c < inputs; ++c) {
      const std::int64_t channel = first_channel + c;
      const std::int64_t plane =
          is_transposed ? channel * outputs + at[1] % outputs : at[1] * inputs + c;
      for (std::int64_t tap = 0; tap < kernel[2]; ++tap) {
        const std::int64_t y = source(0, at[2], tap);
        visit((plane * kernel[2] + tap) * kernel[3],
              y < 0 ? -1 : ((at[0] * in[1] + channel) * in[2] + y) * in[3]);
      }
    }
  }
};

class Convolution : Geometry {
 public:
  Convolution(const Call& call, Geometry geometry)
      : Geometry(std::move(geometry)),
        dtype_(call.input(0).dtype()),
        x_(call.input(0)),
        weight_(values_of(call, 1).value()),
        bias_(values_of(call, 2, {out[1]})) {
    constexpr std::int64_t largest_stride = 4;
    if (!is_transposed && stride[1] <= largest_stride &&
        std::ranges::all_of(std::span(call.inputs()).subspan(1),
                            [](const Tensor& one) { return moderate_floats(one) != nullptr; }))
      moderate_x_ = moderate_floats(call.input(0));
  }

  void operator()(std::int64_t first, std::span<Estimate> row) const {
    Shape at = unravel(first, out);
    // The outputs that reach no padding to their left or right.
    const std::int64_t room = in[3] + padding[1] - dilation[1] * (kernel[3] - 1);
    const auto before = [&](std::int64_t edge) {
      return std::clamp((edge + stride[1] - 1) / stride[1] - at[3], std::int64_t{0},
                        std::ssize(row));
    };
    const std::int64_t start = moderate_x_ ? before(padding[1]) : 0;
    const std::int64_t end = moderate_x_ ? std::max(start, before(room)) : 0;
    by_patches(at, row.first(start));
    at[3] += start;
    by_scaled_rows(at, row.subspan(start, end - start));
    at[3] += end - start;
    by_patches(at, row.subspan(end));
  }

 private:
  void by_patches(const Shape& at, std::span<Estimate> row) const {
    if (row.empty()) return;
    const std::int64_t rows = in[1] / groups * kernel[2];
    std::vector<std::int64_t> starts;   // of the input row under each row of the filter
    std::vector<std::int64_t> outside;  // those of these rows that lie in the padding
    Reals filter(rows * kernel[3]);
    for_each_filter_row(at, [&](std::int64_t weights, std::int64_t pixels) {
      for (std::int64_t tap = 0; tap < kernel[3]; ++tap)
        filter[tap * rows + std::ssize(starts)] = weight_[weights + tap];
      if (pixels < 0) outside.push_back(std::ssize(starts));
      starts.push_back(std::max<std::int64_t>(pixels, 0));
    });
    Reals patch(filter.size());
    for (std::int64_t position = at[3]; Estimate& result : row) {
      bool is_open = false;  // padding may or may not be multiplied
      const auto pad = [&](std::int64_t place) {
        patch[place] = 0;
        is_open = is_open || !std::isfinite(filter[place]);
      };
      for (std::int64_t tap = 0; tap < kernel[3]; ++tap) {
        if (const std::int64_t column = source(1, position, tap); column >= 0) {
          x_.gather(column, starts, &patch[tap * rows]);
          for (const std::int64_t k : outside) pad(tap * rows + k);
        } else {
          for (std::int64_t k = 0; k < rows; ++k) pad(tap * rows + k);
        }
      }
      Total total(dtype_);
      total.add_products(patch, filter);
      if (bias_) total.add((*bias_)[at[1]]);
      result = is_open ? any_value : total.estimate();
      ++position;
    }
  }

  // Several times as quick, even though it also computes what a stride passes over.
  void by_scaled_rows(const Shape& at, std::span<Estimate> row) const {
    if (row.empty()) return;
    const std::int64_t count = (std::ssize(row) - 1) * stride[1] + 1;
    const std::int64_t left = source(1, at[3], 0);
    ScaledRows terms(in[1] / groups * kernel[2] * kernel[3] + 1);
    for_each_filter_row(at, [&](std::int64_t weights, std::int64_t pixels) {
      for (std::int64_t tap = 0; pixels >= 0 && tap < kernel[3]; ++tap)
        terms.add(static_cast<float>(weight_[weights + tap]),
                  &moderate_x_[pixels + left + tap * dilation[1]]);
    });
    const std::vector<float> ones(bias_ ? count + Tallies::slack : 0, 1);
    if (bias_) terms.add(static_cast<float>((*bias_)[at[1]]), ones.data());
    if (stride[1] == 1) return terms.add_up(count).estimate(dtype_, row);
    std::vector<Estimate> all(count);
    terms.add_up(count).estimate(dtype_, all);
    for (std::int64_t i = 0; i < std::ssize(row); ++i) row[i] = all[i * stride[1]];
  }

  Dtype dtype_;
  Elements<double> x_;
  Elements<double> weight_;
  Values bias_;
  Floats moderate_x_;  // null unless all operands are moderate
};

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

  const Convolution rows(call, {in, kernel, out, groups, stride, padding, dilation, is_transposed});
  return {
      by_row(call.input(0).dtype(), axes == 1 ? Shape{out[0], out[1], out[3]} : out, out[3], rows)};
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

Ops convolution_ops() {
  return {
      convolution_op<1, false>("conv1d", "the cross-correlation of [N,C,W] with [O,C/groups,K]"),
      convolution_op<2, false>("conv2d",
                               "the cross-correlation of [N,C,H,W] with [O,C/groups,KH,KW]"),
      convolution_op<2, true>("conv2d_transpose",
                              "the transpose of conv2d, with a weight of [C,O/groups,KH,KW]"),
  };
}

}  // namespace lockstep::reference
