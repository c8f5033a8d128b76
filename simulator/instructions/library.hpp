#pragma once

#include "simulator/instructions/access.hpp"

namespace lockstep::sim {

// The address of a call's result or argument, counting results first.
inline std::uint64_t call_variable(const Warp& warp, const Instruction& call,
                                   std::size_t position) {
  return Memory::base_of(ptx::Space::local) + warp.frame() +
         warp.program().calls[call.immediate].at(position);
}

// A function that CUDA supplies to device code, such as vprintf; null for any other name.
Effect find_library_function(std::string_view name);

}  // namespace lockstep::sim
