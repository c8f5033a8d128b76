#include "simulator/instructions/opcodes.hpp"

#include <unordered_map>

#include "simulator/instructions/half.hpp"

namespace lockstep::sim {

bool decode_opcode(std::string_view name, Decoder& decoder) {
  static const auto table = [] {
    std::unordered_multimap<std::string_view, std::pair<DecodeOpcode, bool>> all;
    const auto add = [&](const Opcodes& opcodes, bool for_floats) {
      for (const Opcode& opcode : opcodes) all.insert({opcode.name, {opcode.decode, for_floats}});
    };
    add(float_opcodes(), true);
    for (const auto list : {integer_opcodes, bit_opcodes, comparison_opcodes, conversion_opcodes,
                            memory_opcodes, atomic_opcodes, warp_opcodes, control_opcodes,
                            call_opcodes, packed_opcodes, async_copy_opcodes, matrix_opcodes}) {
      add(list(), false);
    }
    return all;
  }();

  if (decode_half_opcode(name, decoder) || decode_pair_opcode(name, decoder)) return true;
  auto [entry, end] = table.equal_range(name);
  if (entry == end) return false;
  if (std::next(entry) != end && entry->second.second != decoder.peek_type().is_float()) ++entry;
  entry->second.first(decoder);
  return true;
}

}  // namespace lockstep::sim
