// Functions of the maths library. Each bound is the error that CUDA documents for it.
#include <numbers>

#include "reference/ops/families.hpp"
#include "reference/support/exponentials.hpp"
#include "reference/support/library.hpp"

namespace lockstep::reference {
namespace {

// By Newton's method, on the tail where erf itself is too near 1 to tell arguments apart.
template <class Real>
Real inverse_erf(Real x) {
  const Real size = std::abs(x);
  if (!(size < 1)) return size == 1 ? x / 0 : std::numeric_limits<Real>::quiet_NaN();
  const Real scale = std::numbers::inv_sqrtpi_v<Real> * 2;
  Real y = size < 0.5 ? size / scale : std::sqrt(-std::log(1 - size));
  for (int step = 0; step < 8; ++step) {
    const Real slope = scale * std::exp(-y * y);
    const Real change = size < 0.5 ? (size - std::erf(y)) / slope
                                   : std::log(std::erfc(y) / (1 - size)) * std::erfc(y) / slope;
    y += change;
    if (std::abs(change) <= y * std::numeric_limits<Real>::epsilon()) break;
  }
  return std::copysign(y, x);
}

template <class Working>
Interval<Working> log_gamma(Interval<Working> x) {
  constexpr Ulps ulps{6, 4};
  const Interval<Working> result = x.through([](auto real) { return std::lgamma(real); }, ulps);
  // CUDA gives no figure among the zeros, where the terms of the reflection formula cancel. There
  // the same figure applies to those terms.
  const auto at = x.exact();
  if (at > -2.2637 || at < (std::is_same_v<Working, float> ? -10.001 : -23.0001) ||
      !std::isfinite(result.exact()))
    return result;
  const auto terms = std::lgamma(-at) + std::abs(result.exact() + std::lgamma(-at));
  return result.widened(Interval<Working>::within(terms, ulps).estimate(false).bound);
}

Op unary(std::string_view name, std::string_view summary, decltype(Op::define) define) {
  return {.name = name,
          .summary = summary,
          .operands = {{"x"}},
          .traits = {.is_costly = true},
          .define = std::move(define)};
}

template <Ulps ulps, class Function>
Op library(std::string_view name, std::string_view summary, Function /*function*/,
           decltype(LibraryFunction::in_vectors) in_vectors = nullptr) {
  return unary(name, summary, [=](const Call& call) -> Outputs {
    return {map_library(float_inputs(call).front(), {Function(), Function(), ulps, in_vectors})};
  });
}

template <int in_f32, int in_f64, class Function>
Outputs binary_function(const Call& call, Function /*function*/) {
  return {open_at_signalling_nans(
      call, map_formula<2>(float_inputs(call), {}, []<class I>(I a, I b) {
        const auto value = Function()(a.exact(), b.exact());
        // Only an underflow gives 0 inexactly.
        return value == 0 && a.exact() == 0 ? I(value) : I::within(value, {in_f32, in_f64});
      }))};
}

Op binary(std::string_view name, std::string_view summary, Outputs (*define)(const Call&),
          Domain domain = Domain::all) {
  return {.name = name,
          .summary = summary,
          .operands = {{"a"}, {"b"}},
          .domain = domain,
          .traits = {.broadcasts = true, .is_costly = true},
          .define = define};
}

Op with_poles(Op op) {
  op.traits.has_poles = true;
  return op;
}

Outputs power(const Call& call) {
  const std::vector<Tensor> inputs = promoted_inputs(call);
  const Dtype dtype = inputs.front().dtype();
  if (is_float(dtype)) {
    // An even power ignores the sign, and glibc's powl(-inf, -2^63) is wrong.
    return binary_function<4, 2>(
        call, [](auto a, auto b) { return std::pow(std::fmod(b, 2) == 0 ? std::abs(a) : a, b); });
  }
  return {map_integer_scalars(dtype, inputs, [](Word base, Word exponent) -> std::optional<Word> {
    if (exponent < 0) return std::nullopt;
    std::uint64_t result = 1;
    for (int bit = 62; bit >= 0; --bit)
      result *= result * (((exponent >> bit) & 1) != 0 ? base : 1);
    return result;
  })};
}

Outputs log_add_exp(const Call& call) {
  return {with_free_zero_sign(map_formula<2>(float_inputs(call), {}, [](auto a, auto b) {
    return std::isinf(a.exact()) && a.exact() == b.exact() ? a
                                                           : max(a, b) + log1p(exp(-abs(a - b)));
  }))};
}

Outputs logit(const Call& call) {
  const double eps = call.has("eps") ? call.real("eps") : -std::numeric_limits<double>::infinity();
  require(eps < 0.5, "eps must be below 0.5");
  return {with_free_zero_sign(map_formula<2>(float_inputs(call), {eps}, [](auto x, auto limit) {
    const auto p = min(max(x, limit), 1 - limit);
    return log(p / (1 - p));
  }))};
}

}  // namespace

Ops function_ops() {
  Op logit_op = unary("logit", "log(x / (1 - x)), with x first clamped to [eps, 1 - eps]", logit);
  logit_op.parameters = {{"eps", Kind::number, none}};
  logit_op.forms = [](const Shape& /*shape*/) { return Forms{{""}, {"eps=1e-6"}}; };
  Ops ops{
      library<exp_ulps>(
          "exp", "e to the power of x", [](auto x) { return std::exp(x); }, powers_of_e),
      library<expm1_ulps>("expm1", "exp(x) - 1", [](auto x) { return std::expm1(x); }),
      library<log_ulps>(
          "log", "the natural logarithm", [](auto x) { return std::log(x); },
          [](const Reals& x) -> Reals { return x.log(); }),
      library<log1p_ulps>("log1p", "log(1 + x)", [](auto x) { return std::log1p(x); }),
      library<tanh_ulps>("tanh", "the hyperbolic tangent", [](auto x) { return std::tanh(x); }),
      library<erf_ulps>("erf", "the error function", [](auto x) { return std::erf(x); }),
      with_poles(unary("lgamma", "the logarithm of the gamma function's magnitude",
                       [](const Call& call) -> Outputs {
                         return {map_formula<1>(float_inputs(call), {},
                                                [](auto x) { return log_gamma(x); })};
                       })),
      library<Ulps{2, 1}>("rsqrt", "1 / sqrt(x)", [](auto x) { return 1 / std::sqrt(x); }),
      library<Ulps{1, 1}>("log2", "the logarithm to base 2", [](auto x) { return std::log2(x); }),
      library<Ulps{2, 1}>("log10", "the logarithm to base 10",
                          [](auto x) { return std::log10(x); }),
      library<Ulps{2, 2}>("sin", "the sine", [](auto x) { return std::sin(x); }),
      library<Ulps{2, 2}>("cos", "the cosine", [](auto x) { return std::cos(x); }),
      with_poles(library<Ulps{4, 2}>("tan", "the tangent", [](auto x) { return std::tan(x); })),
      library<Ulps{2, 2}>("asin", "the inverse sine", [](auto x) { return std::asin(x); }),
      library<Ulps{2, 2}>("acos", "the inverse cosine", [](auto x) { return std::acos(x); }),
      library<Ulps{2, 2}>("atan", "the inverse tangent", [](auto x) { return std::atan(x); }),
      library<Ulps{3, 2}>("sinh", "the hyperbolic sine", [](auto x) { return std::sinh(x); }),
      library<Ulps{2, 1}>("cosh", "the hyperbolic cosine", [](auto x) { return std::cosh(x); }),
      library<Ulps{3, 3}>("asinh", "the inverse hyperbolic sine",
                          [](auto x) { return std::asinh(x); }),
      library<Ulps{4, 3}>("acosh", "the inverse hyperbolic cosine",
                          [](auto x) { return std::acosh(x); }),
      library<Ulps{3, 2}>("atanh", "the inverse hyperbolic tangent",
                          [](auto x) { return std::atanh(x); }),
      library<Ulps{2, 5}>("erfinv", "the inverse error function",
                          [](auto x) { return inverse_erf(x); }),
      logit_op,
      binary("atan2", "the angle of the point (b, a)",
             [](const Call& call) {
               return binary_function<3, 2>(call, [](auto a, auto b) { return std::atan2(a, b); });
             }),
      binary("hypot", "sqrt(a * a + b * b), without overflow",
             [](const Call& call) {
               return binary_function<3, 2>(call, [](auto a, auto b) { return std::hypot(a, b); });
             }),
      binary("logaddexp", "log(exp(a) + exp(b)), without overflow", log_add_exp, Domain::floats),
      binary("pow", "a to the power of b; undefined for integers where b is negative", power,
             Domain::numbers),
  };
  return monotonic(std::move(ops), {"sin", "cos", "tan", "lgamma", "pow"});
}

}  // namespace lockstep::reference
