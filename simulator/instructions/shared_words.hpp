#pragma once

#include "simulator/machine/warp.hpp"

// The commonest accesses of all: 32 bits of shared memory at a 32-bit address. These give false,
// with memory and registers unchanged, unless the access is plainly sound.
namespace lockstep::sim {

bool load_shared_words(Warp& warp, const Instruction& instruction, LaneMask lanes);
bool store_shared_words(Warp& warp, const Instruction& instruction, LaneMask lanes);

}  // namespace lockstep::sim
