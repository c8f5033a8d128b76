#include <algorithm>

#include "simulator/instructions/opcodes.hpp"
#include "simulator/instructions/types.hpp"

namespace lockstep::sim {
namespace {

template <class T>
using Doubled = std::conditional_t<
    sizeof(T) == 8, std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>,
    std::conditional_t<sizeof(T) == 4, std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>,
                       std::conditional_t<std::is_signed_v<T>, int32_t, uint32_t>>>;

template <class T>
T negate(T a) {
  return static_cast<T>(-static_cast<std::make_unsigned_t<T>>(a));
}

// PTX leaves division by zero unspecified, and it must not trap here.
template <class T>
T quotient(T a, T b) {
  if constexpr (sizeof(T) < 8) {
    // Exact, since the operands are far below 2^53, and there is vector code for it.
    const double exact = static_cast<double>(a) / static_cast<double>(b == 0 ? 1 : b);
    const double whole = __builtin_trunc(exact) + 0x1.8p52;
    return b == 0 ? static_cast<T>(-1) : static_cast<T>(std::bit_cast<uint64_t>(whole));
  } else {
    if (b == 0) return static_cast<T>(-1);
    return std::is_signed_v<T> && b == static_cast<T>(-1) ? negate(a) : a / b;
  }
}

template <class F>
LaneFunction wrapping(Type type, F function) {
  return with_cell(type, [=]<class T>(T) { return lanewise<T, T, T>(function); });
}

template <class F>
void binary(Decoder& decoder, F function) {
  const Type type = decoder.take_type();
  const auto lanes =
      with_integer(decoder, type, [=]<class T>(T) { return lanewise<T, T, T>(function); });
  decoder.assign(type, lanes, {type, type});
}

template <class F>
void unary(Decoder& decoder, F function) {
  const Type type = decoder.take_type();
  const auto lanes =
      with_integer(decoder, type, [=]<class T>(T) { return lanewise<T, T>(function); });
  decoder.assign(type, lanes, {type});
}

LaneFunction low_product_plus(Type type) {
  return with_cell(type, []<class T>(T) {
    return lanewise<T, T, T, T>([](T a, T b, T c) { return a * b + c; });
  });
}

template <class T>
LaneFunction wide_product_plus() {
  return lanewise<uint64_t, T, T, uint64_t>(
      [](T a, T b, uint64_t c) { return Doubled<T>{a} * b + c; });
}

// Decodes the product of `mul` or `mad`, and gives its type.
std::pair<Value, Type> product(Decoder& decoder) {
  enum Part : uint8_t { low, high, whole };
  const auto part = static_cast<Part>(decoder.take_one({"lo", "hi", "wide"}));
  const Type type = decoder.take_type();
  const LaneFunction lanes =
      part == low
          ? wrapping(type, [](auto a, auto b) { return a * b; })
          : with_integer(decoder, type, [&]<class T>(T) {
              if (part == high) {
                return lanewise<T, T, T>(
                    [](T a, T b) { return (Doubled<T>{a} * b) >> (sizeof(T) * 8); });
              }
              if constexpr (sizeof(T) == 8) {
                decoder.refuse();
              } else {
                return lanewise<Doubled<T>, T, T>([](T a, T b) { return Doubled<T>{a} * b; });
              }
            });
  const Value value = decoder.compute(lanes, {decoder.read(1, type), decoder.read(2, type)});
  if (part == low) decoder.mark_product(low_product_plus(type));
  if (part == whole && type.bits == 32)
    decoder.mark_product(type.is_signed() ? wide_product_plus<int32_t>()
                                          : wide_product_plus<uint32_t>());
  return {value, {type.base, part == whole ? type.bits * 2 : type.bits}};
}

void multiply(Decoder& decoder) {
  const auto [value, type] = product(decoder);
  decoder.write(0, type, value);
}

// Writes a + b or a - b. The flag goes in for `addc` and its kin, and comes out for `.cc`.
template <bool subtracts>
void write_sum(Decoder& decoder, Type type, Value a, Value b, bool takes_carry) {
  if (type.bits == 32 && decoder.take("sat")) {
    const auto clamped = lanewise<int32_t, int32_t, int32_t>([](int64_t x, int64_t y) {
      return std::clamp<int64_t>(subtracts ? x - y : x + y, INT32_MIN, INT32_MAX);
    });
    return decoder.write(0, type, decoder.compute(clamped, {a, b}));
  }
  const bool gives_carry = decoder.take("cc");
  if (!takes_carry && !gives_carry) {
    using Combine = std::conditional_t<subtracts, std::minus<>, std::plus<>>;
    const Value result = decoder.compute(wrapping(type, Combine()), {a, b});
    if (!subtracts) decoder.mark(Likeness::sum);
    return decoder.write(0, type, result);
  }

  // A GPU subtracts by adding the complement and 1, so its flag is set when nothing is borrowed.
  if (subtracts)
    b = decoder.compute(wrapping(type, std::bit_xor()),
                        {b, decoder.constant(~0ULL, type.is_wide())});
  const Type flag{Type::Base::unsigned_int, type.bits};
  const Value carry = takes_carry ? decoder.read(decoder.carry(), flag)
                                  : decoder.constant(subtracts ? 1 : 0, type.is_wide());
  const LaneFunction overflows = with_cell(type, []<class T>(T) {
    return lanewise<uint32_t, T, T, T>(
        [](T x, T y, T in) { return ((Doubled<T>{x} + y + in) >> (sizeof(T) * 8)) != 0; });
  });
  const Value carry_out = decoder.compute(overflows, {a, b, carry});
  const Value sum = decoder.compute(wrapping(type, std::plus()), {a, b});
  decoder.write(0, type, decoder.compute(wrapping(type, std::plus()), {sum, carry}));
  if (gives_carry) decoder.write(decoder.carry(), ptx::b32, carry_out);
}

template <bool subtracts, bool takes_carry>
void add(Decoder& decoder) {
  const Type type = decoder.take_type();
  if (decoder.operand_count() != 3) decoder.refuse();
  write_sum<subtracts>(decoder, type, decoder.read(1, type), decoder.read(2, type), takes_carry);
}

template <bool takes_carry>
void multiply_add(Decoder& decoder) {
  const auto [value, type] = product(decoder);
  write_sum<false>(decoder, type, value, decoder.read(3, type), takes_carry);
}

// The low or high 32 bits of the 48-bit product of the operands' low 24 bits.
template <bool adds>
void multiply_narrow(Decoder& decoder) {
  const Value shift = decoder.constant(16 * decoder.take_one({"lo", "hi"}), false);
  const Type type = decoder.take_type();
  const auto of = []<class T>(T) {
    return lanewise<uint32_t, uint32_t, uint32_t, uint32_t>([](uint32_t a, uint32_t b,
                                                               uint32_t by) {
      return (int64_t{static_cast<T>(a << 8) >> 8} * (static_cast<T>(b << 8) >> 8)) >> (by & 16);
    });
  };
  const Value value = decoder.compute(type.is_signed() ? of(int32_t{}) : of(uint32_t{}),
                                      {decoder.read(1, type), decoder.read(2, type), shift});
  adds ? write_sum<false>(decoder, type, value, decoder.read(3, type), false)
       : decoder.write(0, type, value);
}

void add_distance(Decoder& decoder) {
  const Type type = decoder.take_type();
  const LaneFunction lanes = with_integer(decoder, type, []<class T>(T) {
    return lanewise<T, T, T, T>([](T a, T b, T c) {
      return to_cell(std::max(a, b)) - to_cell(std::min(a, b)) + to_cell(c);
    });
  });
  decoder.assign(type, lanes, {type, type, type});
}

template <class F>
void extreme(Decoder& decoder, F function) {
  if (!decoder.take("relu")) return binary(decoder, function);
  const Type type = decoder.take_type();
  decoder.assign(type, lanewise<int32_t, int32_t, int32_t>([](int32_t a, int32_t b) {
                   return std::max(F()(a, b), 0);
                 }),
                 {type, type});
}

}  // namespace

Opcodes integer_opcodes() {
  return {
      {"add", add<false, false>},
      {"addc", add<false, true>},
      {"sub", add<true, false>},
      {"subc", add<true, true>},
      {"mul", multiply},
      {"mad", multiply_add<false>},
      {"madc", multiply_add<true>},
      {"mul24", multiply_narrow<false>},
      {"mad24", multiply_narrow<true>},
      {"sad", add_distance},
      {"div", [](Decoder& d) { binary(d, [](auto a, auto b) { return quotient(a, b); }); }},
      {"rem",
       [](Decoder& d) {
         binary(d, []<class T>(T a, T b) {
           return to_cell(a) - to_cell(quotient(a, b)) * to_cell(b);
         });
       }},
      {"min", [](Decoder& d) { extreme(d, [](auto a, auto b) { return std::min(a, b); }); }},
      {"max", [](Decoder& d) { extreme(d, [](auto a, auto b) { return std::max(a, b); }); }},
      {"neg", [](Decoder& d) { unary(d, [](auto a) { return negate(a); }); }},
      {"abs", [](Decoder& d) { unary(d, [](auto a) { return a > 0 ? a : negate(a); }); }},
  };
}

}  // namespace lockstep::sim
