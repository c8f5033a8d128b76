#include "simulator/instructions/comparison.hpp"

#include "simulator/instructions/float_modes.hpp"
#include "simulator/instructions/opcodes.hpp"
#include "simulator/instructions/types.hpp"

namespace lockstep::sim {
namespace {

using ptx::pred;

// In the order of the modifiers below. Greater is less with the operands swapped.
template <class T>
LaneFunction relation(std::size_t which) {
  switch (which) {
    case 0: return lanewise<bool, T, T>([](T a, T b) { return a == b; });
    case 1: return lanewise<bool, T, T>([](T a, T b) { return a < b || b < a; });
    case 2:
    case 4: return lanewise<bool, T, T>([](T a, T b) { return a < b; });
    case 3:
    case 5: return lanewise<bool, T, T>([](T a, T b) { return a <= b; });
    default: return lanewise<bool, T, T>([](T a, T b) { return a <= b || b < a; });
  }
}

Value negation(Decoder& decoder, Value predicate) {
  return decoder.compute(lanewise<uint32_t, uint32_t>([](uint32_t p) { return p ^ 1; }),
                         {predicate});
}

Value compare(Decoder& decoder) {
  const Relation relation = Relation::take(decoder);
  const Type type = decoder.take_type();
  Value a = decoder.read(1, type);
  Value b = decoder.read(2, type);
  if (decoder.take("ftz")) {
    a = flushed(decoder, type, a);
    b = flushed(decoder, type, b);
  }
  return relation.between(decoder, type, a, b);
}

// With the third input, if the statement has a Boolean operation.
void combine(Decoder& decoder, std::span<Value> results) {
  const auto which = decoder.take_any({"and", "or", "xor"});
  if (!which) return;
  const std::array functions{lanewise<uint32_t, uint32_t, uint32_t>(std::bit_and()),
                             lanewise<uint32_t, uint32_t, uint32_t>(std::bit_or()),
                             lanewise<uint32_t, uint32_t, uint32_t>(std::bit_xor())};
  constexpr std::array taints{Taint::conjunction, Taint::disjunction, Taint::any};
  const Value other = decoder.read(3, pred);
  for (Value& result : results)
    result = decoder.compute(functions[*which], {result, other}, taints[*which]);
}

void set_predicate(Decoder& decoder) {
  const ptx::Operand& outputs = decoder.terms(0);
  std::vector<Value> results{compare(decoder)};
  if (outputs.size() > 1) results.push_back(negation(decoder, results[0]));
  combine(decoder, results);
  for (std::size_t i = 0; i < results.size(); ++i) decoder.write(outputs[i], pred, results[i]);
}

void write_choice(Decoder& decoder, Type type, Value a, Value b, Value takes_a) {
  const LaneFunction lanes = with_cell(type, []<class T>(T) {
    return lanewise<T, T, T, uint32_t>([](T x, T y, uint32_t first) { return first != 0 ? x : y; });
  });
  decoder.write(0, type, decoder.compute(lanes, {a, b, takes_a}, Taint::select));
}

void select(Decoder& decoder) {
  const Type type = decoder.take_type();
  write_choice(decoder, type, decoder.read(1, type), decoder.read(2, type), decoder.read(3, pred));
}

void set_value(Decoder& decoder) {
  const Type type = decoder.take_type();
  Value holds = compare(decoder);
  combine(decoder, {&holds, 1});
  write_choice(decoder, ptx::b32, decoder.constant(type.is_float() ? to_cell(1.0F) : ~0U, false),
               decoder.constant(0, false), holds);
}

void select_by_sign(Decoder& decoder) {
  constexpr Relation at_least{5, false};
  const Type type = decoder.take_type();
  const Type tested = decoder.take_type();
  Value sign = decoder.read(3, tested);
  if (decoder.take("ftz")) sign = flushed(decoder, tested, sign);
  write_choice(decoder, type, decoder.read(1, type), decoder.read(2, type),
               at_least.between(decoder, tested, sign, decoder.constant(0, false)));
}

void test_class(Decoder& decoder) {
  const std::size_t which =
      decoder.take_one({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const Type type = decoder.take_type();
  const LaneFunction lanes = with_float(decoder, type, [=]<class T>(T) {
    return std::array{
        lanewise<bool, T>([](T a) { return std::isfinite(a); }),
        lanewise<bool, T>([](T a) { return std::isinf(a); }),
        lanewise<bool, T>([](T a) { return !std::isnan(a); }),
        lanewise<bool, T>([](T a) { return std::isnan(a); }),
        lanewise<bool, T>([](T a) { return std::isnormal(a) || a == 0; }),
        lanewise<bool, T>([](T a) { return std::fpclassify(a) == FP_SUBNORMAL; })}[which];
  });
  decoder.assign(pred, lanes, {type});
}

}  // namespace

Relation Relation::take(Decoder& decoder) {
  if (const auto which = decoder.take_any({"eq", "ne", "lt", "le", "gt", "ge", "num"}))
    return {*which, false};
  if (const auto which = decoder.take_any({"lo", "ls", "hi", "hs"})) return {*which + 2, false};
  return {decoder.take_one({"neu", "equ", "geu", "gtu", "leu", "ltu", "nan"}), true};
}

Value Relation::between(Decoder& decoder, Type type, Value a, Value b) const {
  constexpr std::size_t first_swapped = 4;
  constexpr std::size_t last_swapped = 5;
  if (which >= first_swapped && which <= last_swapped) std::swap(a, b);
  const auto choose = [&]<class T>(T) { return relation<T>(which); };
  const Value result = decoder.compute(
      type.is_float() ? with_float(decoder, type, choose) : with_integer(decoder, type, choose),
      {a, b});
  return is_unordered ? negation(decoder, result) : result;
}

Opcodes comparison_opcodes() {
  return {{"setp", set_predicate},
          {"set", set_value},
          {"selp", select},
          {"slct", select_by_sign},
          {"testp", test_class}};
}

}  // namespace lockstep::sim
