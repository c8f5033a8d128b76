// Integer instructions on the bytes or halves of a register.
#include <algorithm>

#include "simulator/instructions/opcodes.hpp"
#include "simulator/instructions/types.hpp"

namespace lockstep::sim {
namespace {

using ptx::b32;

enum Operation : uint8_t {
  sum,
  difference,
  average,
  distance,
  least,
  most,
  equal,
  unequal,
  below,
  at_most,
  above,
  at_least
};

// These instructions are rare, so one function serves them all, and reads this from a register.
struct Mode {
  uint32_t operation : 4;
  uint32_t bits : 5;
  uint32_t a_is_signed : 1;
  uint32_t b_is_signed : 1;
  uint32_t result_is_signed : 1;
  uint32_t saturates : 1;
  uint32_t rectifies : 1;
  uint32_t accumulates : 1;
  uint32_t unused : 17;
};

int part(uint32_t word, int number, int bits, bool is_signed) {
  const uint32_t top = word << (32 - bits * (number + 1));
  return is_signed ? static_cast<int32_t>(top) >> (32 - bits)
                   : static_cast<int>(top >> (32 - bits));
}

[[gnu::noinline]] uint32_t by_parts(uint32_t a, uint32_t b, uint32_t c, Mode mode) {
  const int bits = mode.bits;
  uint32_t result = mode.accumulates ? c : 0;
  for (int i = 0; i < 32 / bits; ++i) {
    const int x = part(a, i, bits, mode.a_is_signed);
    const int y = part(b, i, bits, mode.b_is_signed);
    const int results[] = {x + y,           x - y,          (x + y + (x + y >= 0 ? 1 : 0)) >> 1,
                           std::abs(x - y), std::min(x, y), std::max(x, y),
                           x == y,          x != y,         x<y, x <= y, x> y,
                           x >= y};
    int value = results[mode.operation];
    const int lowest = mode.result_is_signed ? -(1 << (bits - 1)) : 0;
    if (mode.saturates) value = std::clamp(value, lowest, lowest + (1 << bits) - 1);
    if (mode.rectifies) value = std::max(value, 0);
    result += mode.accumulates ? value : (value & ((1U << bits) - 1)) << (i * bits);
  }
  return result;
}

[[gnu::noinline]] uint32_t dot_product(uint32_t a, uint32_t b, uint32_t c, Mode mode) {
  const int bits = mode.bits;
  for (int i = 0; i < 32 / bits; ++i)
    c += part(a, i, bits, mode.a_is_signed) *
         part(b, i + static_cast<int>(mode.operation), 8, mode.b_is_signed);
  return c;
}

template <auto function>
void emit(Decoder& decoder, Mode mode) {
  const LaneFunction lanes = lanewise<uint32_t, uint32_t, uint32_t, uint32_t, uint32_t>(
      [](uint32_t a, uint32_t b, uint32_t c, uint32_t bits) {
        return function(a, b, c, std::bit_cast<Mode>(bits));
      });
  decoder.write(0, b32,
                decoder.compute(lanes, {decoder.read(1, b32), decoder.read(2, b32),
                                        decoder.read(decoder.operand_count() - 1, b32),
                                        decoder.constant(std::bit_cast<uint32_t>(mode), false)}));
}

template <Operation operation, int bits>
void video(Decoder& decoder) {
  Mode mode{.operation = operation, .bits = bits};
  if (operation == equal) {
    mode.operation = equal + decoder.take_one({"eq", "ne", "lt", "le", "gt", "ge"});
  } else {
    mode.result_is_signed = decoder.take_type().is_signed();
  }
  mode.a_is_signed = decoder.take_type().is_signed();
  mode.b_is_signed = decoder.take_type().is_signed();
  mode.saturates = decoder.take("sat");
  mode.accumulates = decoder.take("add");
  emit<by_parts>(decoder, mode);
}

// The mode's operation is the first byte of b that takes part.
template <int bits>
void dot(Decoder& decoder) {
  Mode mode{.bits = bits};
  if (bits == 16) mode.operation = 2 * decoder.take_one({"lo", "hi"});
  mode.a_is_signed = decoder.take_type().is_signed();
  mode.b_is_signed = decoder.take_type().is_signed();
  emit<dot_product>(decoder, mode);
}

}  // namespace

bool decode_pair_opcode(std::string_view name, Decoder& decoder) {
  if (name != "add" && name != "min" && name != "max") return false;
  const std::optional<std::size_t> is_signed = decoder.take_any({"u16x2", "s16x2"});
  if (!is_signed) return false;
  Mode mode{.operation = name == "add" ? sum : name == "min" ? least : most, .bits = 16};
  mode.a_is_signed = mode.b_is_signed = *is_signed;
  mode.rectifies = decoder.take("relu");
  emit<by_parts>(decoder, mode);
  return true;
}

Opcodes packed_opcodes() {
  return {{"vadd2", video<sum, 16>},
          {"vadd4", video<sum, 8>},
          {"vsub2", video<difference, 16>},
          {"vsub4", video<difference, 8>},
          {"vavrg2", video<average, 16>},
          {"vavrg4", video<average, 8>},
          {"vabsdiff2", video<distance, 16>},
          {"vabsdiff4", video<distance, 8>},
          {"vmin2", video<least, 16>},
          {"vmin4", video<least, 8>},
          {"vmax2", video<most, 16>},
          {"vmax4", video<most, 8>},
          {"vset2", video<equal, 16>},
          {"vset4", video<equal, 8>},
          {"dp2a", dot<16>},
          {"dp4a", dot<8>}};
}

}  // namespace lockstep::sim
