#include <cmath>

#include "reference/ops/families.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::reference {
namespace {

// For a number, or an array of them, that is already whole.
auto fits(Dtype dtype, const auto& whole) {
  return whole >= static_cast<double>(lowest_integer(dtype)) &&
         whole < static_cast<double>(highest_integer(dtype)) + 1;
}

// Any NaN will do for a NaN that was converted, so a float result is not compared by its bits.
Output conversion(const Tensor& x, Dtype dtype) {
  if (x.dtype() == dtype || !is_float(x.dtype()) || dtype == Dtype::boolean) {
    return exactly(x.converted(dtype));
  }
  if (is_float(dtype)) return map_reals(dtype, std::identity(), correctly_rounded, x);
  // Frameworks all leave NaN and values out of range undefined.
  return map_reals(
      dtype, [](const Reals& in) { return in.unaryExpr([](double v) { return std::trunc(v); }); },
      [=](const auto& whole, const Reals& in) -> Reals {
        return fits(dtype, whole).select(Reals::Zero(in.size()), infinity);
      },
      x);
}

Outputs full(const Call& call) {
  const Dtype dtype = call.get<Dtype>("dtype");
  const Tensor constant(
      dtype, checked_shape(call.get<Integers>("shape")),
      [word = scalar_word(call, "value", dtype)](std::int64_t, std::int64_t, std::span<Word> out) {
        std::ranges::fill(out, word);
      });
  return {std::isnan(call.real("value")) ? by_value(constant) : exactly(constant)};
}

Outputs eye(const Call& call) {
  const auto rows = call.get<std::int64_t>("rows");
  const auto columns = call.has("columns") ? call.get<std::int64_t>("columns") : rows;
  return {by_element(call.get<Dtype>("dtype"), {rows, columns},
                     [=, k = call.get<std::int64_t>("k")](std::int64_t i) {
                       return Estimate{i % columns - i / columns == k ? 1.0 : 0.0};
                     })};
}

// start + i * step, where either may have been rounded, and the count may go from either end.
Output progression(Dtype dtype, std::int64_t count, double start, long double step, double last) {
  const double unit = unit_roundoff(working_dtype(dtype));
  const double size = std::abs(start) + std::abs(last);
  const bool is_exact = start == std::rint(start) && step == std::rint(step) && size * unit < 1;
  return by_element(dtype, {count}, [=](std::int64_t i) {
    return Estimate{static_cast<double>(start + i * step), is_exact ? 0 : 6 * unit * size};
  });
}

Outputs arange(const Call& call) {
  const Dtype dtype = call.get<Dtype>("dtype");
  const double start = call.real("start");
  const double step = call.real("step");
  const double steps = std::ceil((call.real("stop") - start) / step);
  require(dtype != Dtype::boolean && std::isfinite(steps) && std::isfinite(step),
          "arange needs finite numbers and a step other than 0");
  if (std::abs(start) + std::abs(call.real("stop")) > max_elements || steps > max_elements)
    throw BeyondLimits("arange goes past 2^48");
  const auto count = static_cast<std::int64_t>(std::max(steps, 0.0));
  const double last = start + std::max(steps - 1, 0.0) * step;
  if (is_float(dtype)) return {progression(dtype, count, start, step, last)};
  require(start == std::rint(start) && step == std::rint(step) &&
              (count == 0 || (fits(dtype, start) && fits(dtype, last))),
          "the elements are not all values of {}", name(dtype));
  return {by_element(dtype, {count}, [=](std::int64_t i) {
    return Estimate{start + static_cast<double>(i) * step};
  })};
}

Outputs linspace(const Call& call) {
  const auto count = call.get<std::int64_t>("count");
  const double start = call.real("start");
  const double stop = call.real("stop");
  require(is_float(call.get<Dtype>("dtype")) && std::isfinite(stop - start),
          "linspace needs finite ends and a float dtype");
  return {progression(call.get<Dtype>("dtype"), count, start,
                      count > 1 ? (static_cast<long double>(stop) - start) / (count - 1) : 0,
                      stop)};
}

Forms full_forms(const Shape& shape) {
  Forms forms{{"shape=[2,-1], value=0"}};
  for (const char* value : {"0", "1", "-0.0", "-7", "0.1", "127.9", "65520", "1e-42", "nan", "-inf",
                            "16777217", "9007199254740993"}) {
    forms.push_back({fmt::format("shape={}, value={}", bracketed(shape), value)});
  }
  return forms;
}

}  // namespace

Ops conversion_ops() {
  Ops ops{{.name = "cast",
           .summary = "x in another dtype: floats round once, integers wrap",
           .operands = {{"x"}},
           .parameters = {{"dtype", Kind::dtype}},
           .define = [](const Call& call) -> Outputs {
             return {conversion(call.input(0), call.get<Dtype>("dtype"))};
           }},
          {.name = "full",
           .summary = "a tensor of one value, which must fit an integer dtype",
           .parameters = {{"shape", Kind::integers},
                          {"value", Kind::number},
                          {"dtype", Kind::dtype, Dtype::f32}},
           .define = full,
           .forms = full_forms},
          {.name = "eye",
           .summary = "a matrix with ones on diagonal k",
           .parameters = {{"rows", Kind::integer},
                          {"columns", Kind::integer, none},
                          {"k", Kind::integer, std::int64_t{0}},
                          {"dtype", Kind::dtype, Dtype::f32}},
           .define = eye,
           .forms =
               [](const Shape& shape) {
                 const std::int64_t size = element_count(shape);
                 return Forms{{fmt::format("rows={}", size % 70)},
                              {fmt::format("rows=2, columns={}, k=1", size)},
                              {fmt::format("rows={}, columns=3, k=-2", size - 1)}};
               }},
          {.name = "arange",
           .summary = "start, start + step and so on, short of stop",
           .parameters = {{"start", Kind::number, std::int64_t{0}},
                          {"stop", Kind::number},
                          {"step", Kind::number, std::int64_t{1}},
                          {"dtype", Kind::dtype, Dtype::i64}},
           .define = arange,
           .forms =
               [](const Shape& shape) {
                 const std::int64_t size = element_count(shape);
                 return Forms{{fmt::format("stop={}", size)},
                              {fmt::format("start={}, stop=-1, step=-3", size)},
                              {fmt::format("start=-0.7, stop={}, step=0.3", size / 4)},
                              {"stop=5, step=0"}};
               }},
          {.name = "linspace",
           .summary = "evenly spaced floats from start to stop",
           .parameters = {{"start", Kind::number},
                          {"stop", Kind::number},
                          {"count", Kind::integer},
                          {"dtype", Kind::dtype, Dtype::f32}},
           .define = linspace,
           .forms = [](const Shape& shape) {
             const std::int64_t size = element_count(shape);
             return Forms{{fmt::format("start=0, stop=1, count={}", size)},
                          {fmt::format("start=7.3, stop=-100, count={}", size - 1)}};
           }}};
  return monotonic(std::move(ops));
}

}  // namespace lockstep::reference
