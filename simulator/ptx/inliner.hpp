#pragma once

#include "simulator/ptx/module.hpp"

namespace lockstep::sim::ptx {

// Replaces each call that is neither recursive nor indirect with the function's body. Arguments
// pass through local memory, and so do the parameters of `kernel` if it is the function `name`.
void inline_calls(const Module& module, Kernel& kernel, std::string_view name);

}  // namespace lockstep::sim::ptx
