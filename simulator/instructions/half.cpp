// Each half is widened to a double, where it is exact, and the result rounded once.
#include "simulator/instructions/half.hpp"

#include <algorithm>

#include "simulator/instructions/comparison.hpp"
#include "simulator/instructions/float_modes.hpp"
#include "simulator/instructions/types.hpp"

namespace lockstep::sim {
namespace {

LaneFunction widening(Halves type, int part) {
  const auto of = []<class Half, int shift>(Half, std::integral_constant<int, shift>) {
    return lanewise<double, uint32_t>([](uint32_t bits) {
      return static_cast<double>(std::bit_cast<Half>(static_cast<uint16_t>(bits >> shift)));
    });
  };
  const auto in = [&](auto half) {
    return part == 0 ? of(half, std::integral_constant<int, 0>())
                     : of(half, std::integral_constant<int, 16>());
  };
  return type.is_bfloat ? in(__bf16{}) : in(_Float16{});
}

Value without_subnormals(Decoder& decoder, Value bits) {
  return decoder.compute(lanewise<uint32_t, uint32_t>([](uint32_t pair) {
                           return pair & ((pair & 0x7c00) == 0 ? ~0x3ffU : ~0U) &
                                  ((pair & 0x7c000000) == 0 ? ~0x3ff0000U : ~0U);
                         }),
                         {bits});
}

Value joined(Decoder& decoder, std::span<const Value> parts) {
  if (parts.size() == 1) return parts[0];
  return decoder.compute(lanewise<uint32_t, uint32_t, uint32_t>([](uint32_t low, uint32_t high) {
                           return (low & 0xffff) | high << 16;
                         }),
                         parts, Taint::both);
}

Value narrowed(Decoder& decoder, Halves type, Value real, int rounding) {
  const LaneFunction lanes =
      type.is_bfloat ? lanewise<uint16_t, double>([](double a) { return half_bits<__bf16>(a); })
                     : lanewise<uint16_t, double>([](double a) { return half_bits<_Float16>(a); });
  return decoder.compute(lanes, {&real, 1}, Taint::any, rounding);
}

Value rectified(Decoder& decoder, Value real) {
  return decoder.compute(lanewise<double, double>([](double a) { return a <= 0 ? 0 : a; }), {real});
}

// operands[part][position], from the statement's operand 1 on.
std::vector<std::vector<Value>> read_parts(Decoder& decoder, Halves type, std::size_t arity,
                                           bool flushes) {
  std::vector<std::vector<Value>> operands(type.count);
  for (std::size_t position = 1; position <= arity; ++position) {
    Value bits = decoder.read(position, type.storage());
    if (flushes) bits = without_subnormals(decoder, bits);
    for (int part = 0; part < type.count; ++part)
      operands[part].push_back(decoder.compute(widening(type, part), {bits}));
  }
  return operands;
}

// A bit that the sum loses is kept in its last place, so that the rounding to a half sees it.
double fused(double a, double b, double c) {
  const double product = a * b;
  const double sum = product + c;
  const double lost = std::abs(product) > std::abs(c) ? c - (sum - product) : product - (sum - c);
  const bool is_even = (std::bit_cast<uint64_t>(sum) & 1) == 0;
  return lost != 0 && std::isfinite(sum) && is_even ? std::nextafter(sum, lost * INFINITY) : sum;
}

struct Function {
  std::string_view name;
  std::size_t arity;
  LaneFunction lanes;
};

template <class F>
Function unary(std::string_view name, F function) {
  return {name, 1, lanewise<double, double>(function)};
}

template <class F>
Function binary(std::string_view name, F function) {
  return {name, 2, lanewise<double, double, double>(function)};
}

const std::vector<Function>& functions() {
  static const std::vector<Function> all{
      binary("add", std::plus()),
      binary("sub", std::minus()),
      binary("mul", std::multiplies()),
      {"fma", 3, lanewise<double, double, double, double>([](double a, double b, double c) {
         return fused(a, b, c);
       })},
      binary("min", [](double a, double b) { return lesser(a, b); }),
      binary("max", [](double a, double b) { return -lesser(-a, -b); }),
      unary("neg", std::negate()),
      unary("abs", [](double a) { return std::abs(a); }),
      unary("ex2", [](double a) { return std::exp2(a); }),
      unary("tanh", [](double a) { return std::tanh(a); }),
  };
  return all;
}

void arithmetic(Decoder& decoder, Halves type, const Function& function) {
  if (decoder.operand_count() != function.arity + 1) decoder.refuse();
  decoder.ignore({"rn", "approx"});
  const bool flushes = decoder.take("ftz") && !type.is_bfloat;
  const bool keeps_nan = decoder.take("NaN");
  const bool saturates = decoder.take("sat");
  const bool rectifies = decoder.take("relu");
  std::vector<Value> results;
  for (const std::vector<Value>& inputs : read_parts(decoder, type, function.arity, flushes)) {
    Value real = decoder.compute(function.lanes, inputs);
    if (keeps_nan) {
      real = decoder.compute(
          lanewise<double, double, double, double>([](double kept, double a, double b) {
            return std::isunordered(a, b) ? a + b : kept;
          }),
          {real, inputs.front(), inputs.back()});
    }
    if (saturates) real = saturated(decoder, ptx::f64, real);
    if (rectifies) real = rectified(decoder, real);
    results.push_back(narrowed(decoder, type, real, 0));
  }
  const Value bits = joined(decoder, results);
  decoder.write(0, type.storage(), flushes ? without_subnormals(decoder, bits) : bits);
}

// The first operand becomes the high half.
void convert_pair(Decoder& decoder, Halves type) {
  if (decoder.take_type() != ptx::f32 || decoder.operand_count() != 3) decoder.refuse();
  const int rounding = take_rounding(decoder);
  const Limits limits = Limits::take(decoder);
  std::vector<Value> results;
  for (const std::size_t position : {2, 1}) {
    const Value real =
        decoder.compute(lanewise<double, float>([](float a) { return a; }),
                        {limits.apply(decoder, type.is_bfloat, decoder.read(position, ptx::f32))});
    results.push_back(narrowed(decoder, type, real, rounding));
  }
  decoder.write(0, ptx::b32, joined(decoder, results));
}

// `setp` gives a predicate for each half. `set` gives 1.0 in the same type, or a mask for a pair.
void comparison(Decoder& decoder, Halves type, bool gives_predicates) {
  const bool gives_mask = decoder.take_any({"u32", "s32"}).has_value();
  if (decoder.operand_count() != 3) decoder.refuse();
  const Relation relation = Relation::take(decoder);
  std::vector<Value> results;
  for (const std::vector<Value>& inputs : read_parts(decoder, type, 2, decoder.take("ftz"))) {
    results.push_back(relation.between(decoder, ptx::f64, inputs[0], inputs[1]));
  }
  if (gives_predicates) {
    const ptx::Operand& outputs = decoder.terms(0);
    if (outputs.size() != results.size()) decoder.refuse();
    for (std::size_t i = 0; i < results.size(); ++i)
      decoder.write(outputs[i], ptx::pred, results[i]);
    return;
  }
  const uint64_t one = type.is_bfloat ? 0x3f80 : 0x3c00;
  decoder.write(
      0, type.storage(),
      decoder.compute(lanewise<uint32_t, uint32_t, uint32_t>(std::multiplies()),
                      {joined(decoder, results), decoder.constant(!gives_mask       ? one
                                                                  : type.count == 2 ? 0xffff
                                                                                    : ~0U,
                                                                  false)}));
}

}  // namespace

Value Limits::apply(Decoder& decoder, bool is_bfloat, Value single) const {
  if (!rectifies && !stays_finite) return single;
  const float highest = !stays_finite ? INFINITY : is_bfloat ? 0x1.fep127F : 65504;
  const auto lanes = lanewise<float, float, float, float>([](float a, float low, float high) {
    return a <= low ? low : a > high ? high : a;
  });
  return decoder.compute(lanes, {single, decoder.constant(to_cell(rectifies ? 0 : -highest), false),
                                 decoder.constant(to_cell(highest), false)});
}

std::optional<Halves> Halves::take(Decoder& decoder) {
  const auto which = decoder.take_any({"f16x2", "bf16x2", "f16", "bf16"});
  if (!which) return std::nullopt;
  return Halves{*which % 2 == 1, *which < 2 ? 2 : 1};
}

bool decode_half_opcode(std::string_view name, Decoder& decoder) {
  if (name == "cvt") {
    const auto pair = decoder.take_any({"f16x2", "bf16x2"});
    if (pair) convert_pair(decoder, {*pair == 1, 2});
    return pair.has_value();
  }
  const auto function = std::ranges::find(functions(), name, &Function::name);
  if (function == functions().end() && name != "set" && name != "setp") return false;
  const std::optional<Halves> type = Halves::take(decoder);
  if (!type) return false;
  function != functions().end() ? arithmetic(decoder, *type, *function)
                                : comparison(decoder, *type, name == "setp");
  return true;
}

}  // namespace lockstep::sim
