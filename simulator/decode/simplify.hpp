#pragma once

#include "simulator/machine/program.hpp"

namespace lockstep::sim {

// Drops copies, moves what is the same throughout a launch into the
// prologue, and sends branches straight to where they end up. Slots must not be assigned yet.
void simplify(Program& program, std::size_t registers);

}  // namespace lockstep::sim
