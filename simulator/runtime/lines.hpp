#pragma once

#include "simulator/runtime/device.hpp"

namespace lockstep::sim {

// If the environment names a file for them, adds the source lines that a kernel has newly reached.
// The first process to get here adds all other lines of the device's binaries too.
void record_lines(Device& device, const Function& function);

}  // namespace lockstep::sim
