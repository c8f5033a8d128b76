// Each activation is its usual formula, from which intervals derive the bound.
#include <numbers>

#include "reference/ops/families.hpp"
#include "reference/support/interval.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::reference {
namespace {

// The formula gets x, then the op's attributes.
template <std::size_t attributes = 0, class Formula>
Op activation(std::string_view name, std::string_view summary, Formula /*formula*/,
              const std::vector<Parameter>& parameters = {},
              Forms (*forms)(const Shape&) = nullptr) {
  return {.name = name,
          .summary = summary,
          .operands = {{"x"}},
          .parameters = parameters,
          .domain = Domain::floats,
          .traits = {.is_costly = true},
          .define = [](const Call& call) -> Outputs {
            return {with_free_zero_sign(
                map_formula<1 + attributes>(call.inputs(), call.reals(), Formula()))};
          },
          .forms = forms};
}

// x times a gate that closes. At -inf the formula gives NaN and its limit is 0, so either will do.
auto gated(auto x, auto gate) {
  return std::isinf(x.exact()) && x.exact() < 0 ? x.unbounded() : x * gate;
}

auto sigmoid(auto x) { return 1 / (1 + exp(-x)); }
auto clamped(auto x, auto low, auto high) { return min(max(x, low), high); }
auto leaky(auto x, auto slope) { return x.exact() < 0 ? x * slope : x; }
auto exponential(auto x, auto alpha) { return x.exact() > 0 ? x : alpha * expm1(x); }

// Dividing by 6 is within the error of multiplying by a sixth.
auto hard_gate(auto x) {
  return either(clamped(x + 3, 0, 6) * (1 / 6.0L), clamped(x * (1 / 6.0L) + 0.5, 0, 1));
}

Outputs gelu(const Call& call) {
  const auto& approximate = call.get<std::string>("approximate");
  require(approximate == "none" || approximate == "tanh", "approximate is {}, not none or tanh",
          approximate);
  const auto by_erf = [](auto x) {
    return gated(0.5 * x, 1 + erf(x * (1 / std::numbers::sqrt2_v<long double>)));
  };
  const auto by_tanh = [](auto x) {
    constexpr long double scale =
        std::numbers::sqrt2_v<long double> * std::numbers::inv_sqrtpi_v<long double>;
    return gated(0.5 * x, 1 + tanh(scale * (x + 0.044715L * (x * x * x))));
  };
  return {with_free_zero_sign(approximate == "none" ? map_formula<1>(call.inputs(), {}, by_erf)
                                                    : map_formula<1>(call.inputs(), {}, by_tanh))};
}

Outputs prelu(const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& weight = call.input(1);
  const std::int64_t channels = x.rank() > 1 ? x.shape()[1] : 1;
  require(weight.dtype() == x.dtype(), "the weight has another dtype");
  require(weight.rank() <= 1 && (weight.count() == 1 || weight.count() == channels),
          "the weight needs 1 or {} elements", channels);
  Shape along_channels(x.rank(), 1);
  if (x.rank() > 1) along_channels[1] = weight.count();
  return {with_free_zero_sign(map_formula<2>(
      {x, weight.reshaped(along_channels).broadcast_to(x.shape())}, {}, [](auto in, auto slope) {
        // Frameworks differ on whether a zero takes the slope, which may be NaN.
        return in.exact() == 0 ? either(in, in * slope) : leaky(in, slope);
      }))};
}

Forms prelu_forms(const Shape& shape) {
  const std::int64_t channels = shape.size() > 1 ? shape[1] : 1;
  return {{"", Shape{1}}, {"", Shape{channels}}, {"", Shape{channels + 2}}};
}

}  // namespace

Ops activation_ops() {
  Op gelu_op = activation(
      "gelu", "x times the normal distribution function, or its tanh approximation",
      [](auto x) { return x; }, {{"approximate", Kind::word, std::string("none")}},
      [](const Shape&) { return Forms{{""}, {"approximate=tanh"}}; });
  gelu_op.define = gelu;
  Ops ops{
      activation("relu", "max(x, 0)", [](auto x) { return max(x, 0); }),
      activation("relu6", "x clamped to [0, 6]", [](auto x) { return clamped(x, 0, 6); }),
      activation<1>(
          "leaky_relu", "x, or if negative x times the slope",
          [](auto x, auto slope) { return leaky(x, slope); },
          {{"negative_slope", Kind::number, 0.01}},
          [](const Shape&) { return Forms{{""}, {"negative_slope=1.5"}}; }),
      activation<1>(
          "elu", "x, or if negative alpha * expm1(x)",
          [](auto x, auto alpha) { return exponential(x, alpha); },
          {{"alpha", Kind::number, std::int64_t{1}}},
          [](const Shape&) { return Forms{{""}, {"alpha=0.3"}}; }),
      activation(
          "selu", "elu with the self-normalising constants",
          [](auto x) { return 1.05070098735548049342L * exponential(x, 1.67326324235437728482L); }),
      activation("sigmoid", "1 / (1 + exp(-x))", [](auto x) { return sigmoid(x); }),
      activation("silu", "x * sigmoid(x)", [](auto x) { return gated(x, sigmoid(x)); }),
      activation(
          "mish", "x * tanh(log1p(exp(x)))",
          [](auto x) { return x.exact() > 100 ? x * tanh(x) : gated(x, tanh(log1p(exp(x)))); }),
      activation<2>(
          "softplus", "log1p(exp(beta * x)) / beta, or x where beta * x is past the threshold",
          [](auto x, auto beta, auto threshold) {
            return if_greater(x * beta, threshold, x, log1p(exp(x * beta)) / beta);
          },
          {{"beta", Kind::number, std::int64_t{1}}, {"threshold", Kind::number, std::int64_t{20}}},
          [](const Shape&) { return Forms{{""}, {"beta=0.7, threshold=5"}}; }),
      activation("log_sigmoid", "log(sigmoid(x)), without overflow",
                 [](auto x) { return min(x, 0) - log1p(exp(-abs(x))); }),
      activation("hardsigmoid", "x / 6 + 1/2, clamped to [0, 1]",
                 [](auto x) { return hard_gate(x); }),
      activation("hardswish", "x * hardsigmoid(x)",
                 [](auto x) {
                   return either(gated(x, hard_gate(x)), x * clamped(x + 3, 0, 6) * (1 / 6.0L));
                 }),
      activation<2>(
          "hardtanh", "x clamped to [min, max]",
          [](auto x, auto low, auto high) { return clamped(x, low, high); },
          {{"min", Kind::number, std::int64_t{-1}}, {"max", Kind::number, std::int64_t{1}}},
          [](const Shape&) { return Forms{{""}, {"min=-0.3, max=2.7"}}; }),
      gelu_op,
      {.name = "prelu",
       .summary =
           "x, or if negative x times a weight: one for all, or one for each index of axis 1",
       .operands = {{"x"}, {"weight"}},
       .domain = Domain::floats,
       .traits = {.is_costly = true},
       .define = prelu,
       .forms = prelu_forms},
  };
  return monotonic(std::move(ops));
}

}  // namespace lockstep::reference
