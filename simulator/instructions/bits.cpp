#include <algorithm>

#include "simulator/instructions/opcodes.hpp"
#include "simulator/instructions/types.hpp"

namespace lockstep::sim {
namespace {

using ptx::b32;

template <class T>
constexpr uint32_t width = sizeof(T) * 8;

// PTX shifts by any amount; C++ only by less than the width.
template <class T>
T shift_left(T a, Cell<T> amount) {
  return static_cast<T>((to_cell(a) << (amount % width<T>)) & -Cell<T>{amount < width<T>});
}

template <class T>
T shift_right(T a, Cell<T> amount) {
  if constexpr (std::is_signed_v<T>)
    return static_cast<T>(a >> std::min<Cell<T>>(amount, width<T> - 1));
  return amount < width<T> ? static_cast<T>(a >> amount) : 0;
}

template <class F>
void logic(Decoder& decoder, F function, Taint taint, Taint predicate_taint) {
  const Type type = decoder.take_type();
  decoder.assign(type, with_cell(type, [=]<class T>(T) { return lanewise<T, T, T>(function); }),
                 {type, type}, type == ptx::pred ? predicate_taint : taint);
  if (type == ptx::pred && function(1, 0) == 1) decoder.mark(Likeness::copy_if_second_is_zero);
}

void decode_and(Decoder& decoder) {
  if (decoder.term(2).kind == ptx::Term::Kind::integer)
    decoder.masked_registers.insert(decoder.term(0).value);
  logic(decoder, std::bit_and(), Taint::conjunction, Taint::conjunction);
}

// Setting a bit-field masks a word that may be uninitialised, and leaves it partly defined.
void decode_or(Decoder& decoder) {
  const auto is_masked = [&](const ptx::Term& term) {
    return term.kind == ptx::Term::Kind::reg && decoder.masked_registers.contains(term.value);
  };
  const bool sets_field = is_masked(decoder.term(1)) || is_masked(decoder.term(2));
  logic(decoder, std::bit_or(), sets_field ? Taint::both : Taint::any, Taint::disjunction);
}

void complement(Decoder& decoder) {
  const Type type = decoder.take_type();
  const LaneFunction lanes =
      type == ptx::pred
          ? lanewise<uint32_t, uint32_t>([](uint32_t p) { return p ^ 1; })
          : with_cell(type, []<class T>(T) { return lanewise<T, T>([](T a) { return ~a; }); });
  decoder.assign(type, lanes, {type});
  if (type == ptx::pred) decoder.mark(Likeness::negation);
}

template <class F>
void shift(Decoder& decoder, F function) {
  const Type type = decoder.take_type();
  const LaneFunction lanes =
      with_integer(decoder, type, [=]<class T>(T) { return lanewise<T, T, Cell<T>>(function); });
  // There is vector code only for an amount as wide as the value.
  decoder.assign(type, lanes, {type, type.is_wide() ? ptx::b64 : b32});
}

void decode_shift_left(Decoder& decoder) {
  const bool is_wide = decoder.peek_type().is_wide();
  shift(decoder, [](auto a, auto by) { return shift_left(a, by); });
  if (is_wide && decoder.is_wide(decoder.term(0))) {
    decoder.mark_product(lanewise<uint64_t, uint64_t, uint64_t, uint64_t>(
        [](uint64_t a, uint64_t by, uint64_t addend) { return shift_left(a, by) + addend; }));
  }
}

template <class F>
void count_bits(Decoder& decoder, F function) {
  const Type type = decoder.take_type();
  decoder.assign(b32, with_cell(type, [=]<class T>(T) { return lanewise<uint32_t, T>(function); }),
                 {type});
}

// Sums ever wider fields. Unlike std::popcount, this has vector code without AVX-512.
template <class T>
T population(T a) {
  constexpr T ones = ~T{0};
  a -= (a >> 1) & (ones / 3);
  a = (a & (ones / 5)) + ((a >> 2) & (ones / 5));
  a = (a + (a >> 4)) & (ones / 17);
  for (uint32_t distance = 8; distance < width<T>; distance *= 2) a += a >> distance;
  return a & 0x7f;
}

void reverse(Decoder& decoder) {
  const Type type = decoder.take_type();
  const LaneFunction lanes = with_cell(type, []<class T>(T) {
    return lanewise<T, T>([](T a) {
#pragma GCC unroll 6
      for (uint32_t distance = 1; distance < width<T>; distance *= 2) {
        const T lower = ~T{0} / ((T{1} << distance) + 1);  // of each two fields of that width
        a = ((a & lower) << distance) | ((a >> distance) & lower);
      }
      return a;
    });
  });
  decoder.assign(type, lanes, {type});
}

template <bool as_shift>
void find_highest(Decoder& decoder) {
  const Type type = decoder.take_type();
  const LaneFunction lanes = with_word(decoder, type, []<class T>(T) {
    return lanewise<uint32_t, T>([](T a) -> uint32_t {
      const auto bits = to_cell<T>(std::cmp_less(a, 0) ? ~a : a);
      if (bits == 0) return -1;
      return as_shift ? std::countl_zero(bits) : std::bit_width(bits) - 1;
    });
  });
  decoder.assign(b32, lanes, {type});
}

void extract_field(Decoder& decoder) {
  const Type type = decoder.take_type();
  const LaneFunction lanes = with_word(decoder, type, []<class T>(T) {
    return lanewise<T, T, uint8_t, uint8_t>([](T a, uint32_t start, uint32_t length) -> T {
      if (length == 0) return 0;
      const uint32_t above = width<T> - std::min(length, width<T>);
      return static_cast<T>(to_cell(shift_right(a, start)) << above) >> above;
    });
  });
  decoder.assign(type, lanes, {type, b32, b32});
}

void insert_field(Decoder& decoder) {
  const Type type = decoder.take_type();
  const LaneFunction lanes = with_cell(type, []<class T>(T) {
    return lanewise<T, T, T, T, T>([](T field, T base, T start, T length) {
      const T mask = shift_left<T>(shift_left<T>(1, length & 0xff) - 1, start & 0xff);
      return (base & ~mask) | (shift_left<T>(field, start & 0xff) & mask);
    });
  });
  // As for a shift, the amounts are as wide as the value.
  decoder.assign(type, lanes, {type, type, type, type}, Taint::both);
}

template <class F>
void ternary(Decoder& decoder, F function, Taint taint) {
  if (decoder.take_type() != b32) decoder.refuse();
  decoder.assign(b32, lanewise<uint32_t, uint32_t, uint32_t, uint32_t>(function), {b32, b32, b32},
                 taint);
}

void permute(Decoder& decoder) {
  constexpr auto pick_bytes = [](uint32_t low, uint32_t high, uint32_t selectors) {
    uint32_t result = 0;
    for (int i = 0; i < 4; ++i, selectors >>= 4) {
      const uint32_t byte = (((selectors & 4) != 0 ? high : low) >> ((selectors & 3) * 8)) & 0xff;
      result |= ((selectors & 8) != 0 ? (byte >> 7) * 0xff : byte) << (i * 8);
    }
    return result;
  };
  ternary(decoder, pick_bytes, Taint::both);
}

template <bool left, bool clamp>
void funnel(Decoder& decoder) {
  constexpr auto shift_pair = [](uint32_t low, uint32_t high, uint32_t amount) {
    const uint32_t by = clamp ? std::min(amount, 32U) : amount & 31;
    return ((uint64_t{high} << 32) | low) >> (left ? 32 - by : by);
  };
  ternary(decoder, shift_pair, Taint::any);
}

void funnel_shift(Decoder& decoder) {
  constexpr DecodeOpcode forms[2][2] = {{funnel<false, false>, funnel<false, true>},
                                        {funnel<true, false>, funnel<true, true>}};
  const std::size_t direction = decoder.take_one({"r", "l"});
  forms[direction][decoder.take_one({"wrap", "clamp"})](decoder);
}

// Bit 4a + 2b + c of the table gives each bit of the result.
void look_up(Decoder& decoder) {
  constexpr auto by_table = [](uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
    uint32_t result = 0;
    for (int row = 0; row < 8; ++row)
      result |= -((table >> row) & 1) & ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) &
                ((row & 1) != 0 ? c : ~c);
    return result;
  };
  decoder.assign(decoder.take_type(),
                 lanewise<uint32_t, uint32_t, uint32_t, uint32_t, uint32_t>(by_table),
                 {b32, b32, b32, b32});
}

// The position of the set bit that is `offset` set bits from `base`, counting that one.
void find_nth(Decoder& decoder) {
  ternary(
      decoder,
      [](uint32_t mask, uint32_t base, uint32_t given) -> uint32_t {
        const auto offset = static_cast<int32_t>(given);
        int64_t left = std::max<int64_t>(std::abs(int64_t{offset}), 1);
        for (uint32_t at = base; at < 32; at += offset > 0 ? 1 : offset < 0 ? -1 : 32) {
          if (((mask >> at) & 1) != 0 && --left == 0) return at;
        }
        return -1;
      },
      Taint::any);
}

// An operand of bmsk or szext, brought within the width.
Value read_count(Decoder& decoder, std::size_t operand, bool clamps) {
  const Value given = decoder.read(operand, b32);
  return clamps ? given
                : decoder.compute(lanewise<uint32_t, uint32_t>([](uint32_t a) { return a & 31; }),
                                  {given});
}

void make_mask(Decoder& decoder) {
  const bool clamps = decoder.take_one({"wrap", "clamp"}) == 1;
  const auto lanes = lanewise<uint32_t, uint32_t, uint32_t>([](uint32_t start, uint32_t length) {
    return shift_left<uint32_t>(shift_left(1U, length) - 1, start);
  });
  decoder.write(
      0, decoder.take_type(),
      decoder.compute(lanes, {read_count(decoder, 1, clamps), read_count(decoder, 2, clamps)}));
}

void extend(Decoder& decoder) {
  const bool clamps = decoder.take_one({"wrap", "clamp"}) == 1;
  const Type type = decoder.take_type();
  const auto of = []<class T>(T) {
    return lanewise<T, uint32_t, uint32_t>([](uint32_t a, uint32_t length) -> T {
      const uint32_t above = 32 - std::min(length, 32U);
      return shift_right(static_cast<T>(shift_left(a, above)), above);
    });
  };
  decoder.write(0, type,
                decoder.compute(type.is_signed() ? of(int32_t{}) : of(uint32_t{}),
                                {decoder.read(1, b32), read_count(decoder, 2, clamps)}));
}

void is_zero(Decoder& decoder) {
  const Type type = decoder.take_type();
  decoder.assign(
      type,
      with_integer(decoder, type,
                   []<class T>(T) { return lanewise<T, T>([](T a) { return a == 0; }); }),
      {type});
}

}  // namespace

Opcodes bit_opcodes() {
  using enum Taint;
  return {
      {"and", decode_and},
      {"or", decode_or},
      {"xor", [](Decoder& d) { logic(d, std::bit_xor(), any, any); }},
      {"not", complement},
      {"shl", decode_shift_left},
      {"shr", [](Decoder& d) { shift(d, [](auto a, auto by) { return shift_right(a, by); }); }},
      {"shf", funnel_shift},
      {"popc", [](Decoder& d) { count_bits(d, [](auto a) { return population(a); }); }},
      {"clz", [](Decoder& d) { count_bits(d, [](auto a) { return std::countl_zero(a); }); }},
      {"bfind",
       [](Decoder& d) { d.take("shiftamt") ? find_highest<true>(d) : find_highest<false>(d); }},
      {"brev", reverse},
      {"bfe", extract_field},
      {"bfi", insert_field},
      {"prmt", permute},
      {"lop3", look_up},
      {"fns", find_nth},
      {"bmsk", make_mask},
      {"szext", extend},
      {"cnot", is_zero},
  };
}

}  // namespace lockstep::sim
