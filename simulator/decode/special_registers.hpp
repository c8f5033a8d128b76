#pragma once

#include "simulator/machine/program.hpp"

namespace lockstep::sim {

// Where a function's local variables start. No PTX can spell it.
inline constexpr std::string_view frame_register = "%frame of the call";

void read_clock(Warp& warp, const Instruction& instruction, LaneMask lanes);

// For a name such as "%tid.x". The slot is left for the caller to set.
std::optional<SpecialRegister> find_special_register(std::string_view name);

}  // namespace lockstep::sim
