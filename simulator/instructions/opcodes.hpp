#pragma once

#include <string_view>
#include <vector>

#include "simulator/decode/decoder.hpp"

namespace lockstep::sim {

using DecodeOpcode = void (*)(Decoder& decoder);

struct Opcode {
  std::string_view name;  // as in the PTX manual, without modifiers
  DecodeOpcode decode;
};

using Opcodes = std::vector<Opcode>;

// An opcode that is in both of the first two lists goes by its type.
Opcodes integer_opcodes();
Opcodes float_opcodes();
Opcodes bit_opcodes();
Opcodes comparison_opcodes();
Opcodes conversion_opcodes();
Opcodes memory_opcodes();
Opcodes atomic_opcodes();
Opcodes warp_opcodes();
Opcodes control_opcodes();
Opcodes call_opcodes();
Opcodes packed_opcodes();
Opcodes async_copy_opcodes();
Opcodes matrix_opcodes();

// False, with nothing taken, unless this is arithmetic on pairs of 16-bit integers.
bool decode_pair_opcode(std::string_view name, Decoder& decoder);

// False for an opcode that the simulator lacks.
bool decode_opcode(std::string_view name, Decoder& decoder);

}  // namespace lockstep::sim
