// Pointwise ops on numbers whose result is exact, or one rounding from it.
#include "reference/ops/families.hpp"
#include "reference/support/interval.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::reference {
namespace {

using Integer = std::optional<Word>;
using Unsigned = std::uint64_t;

enum class ZeroSign : std::uint8_t { fixed, free };

// An op with one rule for floats and another for integers. A null one turns integers into f32.
template <std::size_t arity, ZeroSign zero_sign = ZeroSign::fixed, class OnFloats, class OnIntegers>
Op elementary(std::string_view name, std::string_view summary, Domain domain,
              OnFloats /*on_floats*/, OnIntegers /*on_integers*/) {
  return {.name = name,
          .summary = summary,
          .operands = arity == 1 ? std::vector<Operand>{{"x"}} : std::vector<Operand>{{"a"}, {"b"}},
          .domain = domain,
          .traits = {.broadcasts = arity > 1},
          .define = [](const Call& call) -> Outputs {
            constexpr bool keeps_integers = !std::is_null_pointer_v<OnIntegers>;
            const std::vector<Tensor> inputs =
                keeps_integers ? promoted_inputs(call) : float_inputs(call);
            const Dtype dtype = inputs.front().dtype();
            if constexpr (keeps_integers) {
              if (!is_float(dtype)) return {map_integer_scalars(dtype, inputs, OnIntegers())};
            }
            Output output = map_scalars(dtype, inputs, {}, [dtype](const double* in) {
              if constexpr (arity == 1) {
                return Estimate{OnFloats()(in[0])};
              } else {
                return Estimate{OnFloats()(in[0], in[1], dtype)};
              }
            });
            output.zero_sign_is_free = zero_sign == ZeroSign::free;
            return {output};
          }};
}

Op ignoring_nans(Op op) {
  op.define = [plain = op.define](const Call& call) -> Outputs {
    return {open_at_signalling_nans(call, plain(call).front())};
  };
  return op;
}

constexpr auto unchanged = [](Word x, Word) -> Integer { return x; };

// With the divisor's sign, as in Python.
double real_remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

Integer integer_remainder(Word a, Word b) {
  if (b == 0) return std::nullopt;
  const Word rest = b == -1 ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

Integer integer_floor_quotient(Word a, Word b) {
  if (b == 0) return std::nullopt;
  if (b == -1) return -static_cast<Unsigned>(a);
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

// The array API allows Python's floor of the true quotient, and the floor of the rounded one.
Estimate real_floor_quotient(double a, double b, Dtype dtype) {
  if (b == 0 || std::isnan(a / b)) return {a / b};
  if (std::isinf(a)) return any_value;
  const Dtype working = dtype == Dtype::f64 ? dtype : Dtype::f32;
  const double rest = std::fmod(a, b);
  const double truncated = std::rint((a - rest) / b);
  const double value = truncated - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  if (std::isinf(value)) return {value};
  const double by_rounding = std::floor(to_real(working, from_real(working, a / b)));
  // Python's way rounds a difference and a quotient, which shows once a unit is under 8 of those.
  const double slack = std::abs(value) * 4 * unit_roundoff(working);
  return {value, std::max(std::abs(by_rounding - value), slack < 0.5 ? 0 : slack + 1)};
}

Outputs clamp(const Call& call) {
  const Tensor& x = call.input(0);
  require(call.has("min") || call.has("max"), "clamp needs min or max");
  if (is_float(x.dtype())) {
    const auto limit = [&](const char* name, double sign) {
      return call.has(name) ? call.real(name) : sign * any_value.bound;
    };
    return {with_free_zero_sign(
        map_formula<3>({x}, {limit("min", -1), limit("max", 1)},
                       [](auto in, auto low, auto high) { return min(max(in, low), high); }))};
  }
  const auto limit = [&](const char* name, Word fallback) {
    if (!call.has(name)) return fallback;
    const auto* given = std::get_if<std::int64_t>(&call.attribute(name));
    require(given != nullptr && *given >= lowest_integer(x.dtype()) &&
                *given <= highest_integer(x.dtype()),
            "{} is not a value of {}", name, lockstep::name(x.dtype()));
    return given != nullptr ? *given : fallback;
  };
  return {map_integer_scalars(x.dtype(), {x},
                              [low = limit("min", lowest_integer(x.dtype())),
                               high = limit("max", highest_integer(x.dtype()))](Word in, Word)
                                  -> Integer { return std::min(std::max(in, low), high); })};
}

Outputs nan_to_num(const Call& call) {
  const Dtype dtype = call.input(0).dtype();
  const auto given = [&](const char* name, double fallback) {
    return call.has(name) ? call.real(name) : fallback;
  };
  return {map_formula<4>(call.inputs(),
                         {call.real("nan"), given("posinf", largest_finite(dtype)),
                          given("neginf", -largest_finite(dtype))},
                         [](auto x, auto nan, auto high, auto low) {
                           if (std::isinf(x.exact())) return x.exact() > 0 ? high : low;
                           return std::isnan(x.exact()) ? nan : x;
                         })};
}

Outputs lerp(const Call& call) {
  return {with_free_zero_sign(
      map_formula<3>(promoted_inputs(call), {}, [](auto a, auto b, auto weight) {
        const auto result = either(either(a + weight * (b - a), b - (b - a) * (1 - weight)),
                                   (1 - weight) * a + weight * b);
        // The three forms disagree on infinities.
        return std::isinf(a.exact()) || std::isinf(b.exact()) || std::isinf(weight.exact())
                   ? result.unbounded()
                   : result;
      }))};
}

}  // namespace

Ops elementary_ops() {
  using enum Domain;
  constexpr auto free = ZeroSign::free;
  constexpr auto larger = [](Word a, Word b) -> Integer { return std::max(a, b); };
  constexpr auto smaller = [](Word a, Word b) -> Integer { return std::min(a, b); };
  Ops ops{
      elementary<1>(
          "abs", "the magnitude", numbers, [](double x) { return std::abs(x); },
          [](Word x, Word) -> Integer { return x < 0 ? -static_cast<Unsigned>(x) : x; }),
      elementary<1>(
          "neg", "-x", numbers, [](double x) { return -x; },
          [](Word x, Word) -> Integer { return -static_cast<Unsigned>(x); }),
      elementary<1, free>(
          "sign", "-1, 0 or 1; NaN for NaN", numbers,
          [](double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); },
          [](Word x, Word) -> Integer { return std::clamp<Word>(x, -1, 1); }),
      elementary<1>(
          "square", "x * x", numbers, [](double x) { return x * x; },
          [](Word x, Word) -> Integer { return static_cast<Unsigned>(x) * x; }),
      elementary<1>(
          "sqrt", "the square root", all, [](double x) { return std::sqrt(x); }, nullptr),
      elementary<1>(
          "reciprocal", "1 / x", all, [](double x) { return 1 / x; }, nullptr),
      elementary<1>(
          "floor", "rounded down", numbers, [](double x) { return std::floor(x); }, unchanged),
      elementary<1>(
          "ceil", "rounded up", numbers, [](double x) { return std::ceil(x); }, unchanged),
      elementary<1>(
          "round", "rounded to nearest, halves to even", numbers,
          [](double x) { return std::rint(x); }, unchanged),
      elementary<1>(
          "trunc", "rounded toward zero", numbers, [](double x) { return std::trunc(x); },
          unchanged),
      elementary<2>(
          "divide", "a / b", all, [](double a, double b, Dtype) { return a / b; }, nullptr),
      elementary<2, free>(
          "floor_divide", "a / b rounded down; undefined for integers where b is 0", numbers,
          [](double a, double b, Dtype dtype) { return real_floor_quotient(a, b, dtype); },
          [](Word a, Word b) { return integer_floor_quotient(a, b); }),
      elementary<2, free>(
          "remainder", "what floor_divide leaves, with b's sign", numbers,
          [](double a, double b, Dtype) { return real_remainder(a, b); },
          [](Word a, Word b) { return integer_remainder(a, b); }),
      elementary<2, free>(
          "maximum", "the larger; NaN if either is", all,
          [](double a, double b, Dtype) { return a > b || std::isnan(a) ? a : b; }, larger),
      elementary<2, free>(
          "minimum", "the smaller; NaN if either is", all,
          [](double a, double b, Dtype) { return a < b || std::isnan(a) ? a : b; }, smaller),
      ignoring_nans(elementary<2, free>(
          "fmax", "the larger, ignoring a NaN", all,
          [](double a, double b, Dtype) { return a > b || std::isnan(b) ? a : b; }, larger)),
      ignoring_nans(elementary<2, free>(
          "fmin", "the smaller, ignoring a NaN", all,
          [](double a, double b, Dtype) { return a < b || std::isnan(b) ? a : b; }, smaller)),
      // Converting a NaN need not keep its sign.
      elementary<2>(
          "copysign", "a's magnitude with b's sign, which is undefined for NaN", all,
          [](double a, double b, Dtype) {
            return std::isnan(b) && !std::isnan(a) ? any_value : Estimate{std::copysign(a, b)};
          },
          nullptr),
      {.name = "clamp",
       .summary = "min(max(x, min), max); for integers the limits must be values of the dtype",
       .operands = {{"x"}},
       .parameters = {{"min", Kind::number, none}, {"max", Kind::number, none}},
       .domain = numbers,
       .define = clamp,
       .forms =
           [](const Shape&) {
             return Forms{
                 {"min=1"}, {"max=3"}, {"min=0, max=100"}, {"min=5, max=2"}, {"min=-0.1, max=0.7"},
                 {""}};
           }},
      {.name = "nan_to_num",
       .summary =
           "x with NaN and the infinities replaced, the latter by default with the dtype's limits",
       .operands = {{"x"}},
       .parameters = {{"nan", Kind::number, std::int64_t{0}},
                      {"posinf", Kind::number, none},
                      {"neginf", Kind::number, none}},
       .domain = floats,
       .define = nan_to_num,
       .forms = [](const Shape&) { return Forms{{""}, {"nan=0.1, posinf=7, neginf=-9"}}; }},
      {.name = "lerp",
       .summary = "a + weight * (b - a)",
       .operands = {{"a"}, {"b"}, {"weight"}},
       .domain = floats,
       .traits = {.broadcasts = true, .is_costly = true},
       .define = lerp},
  };
  return monotonic(std::move(ops), {"remainder"});
}

}  // namespace lockstep::reference
