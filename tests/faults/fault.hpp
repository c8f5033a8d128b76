#pragma once

#include <string_view>
#include <vector>

#include "kernels/support/call.hpp"

// One library holds every planted fault. LOCKSTEP_FAULT=NAME replaces a built-in op with that
// faulty kernel, and LOCKSTEP_FAULT=NAME:twin with the same kernel, fault left out.
namespace lockstep::kernels {

struct Fault {
  std::string_view name;
  LockstepOp op;
};

using Faults = std::vector<Fault>;

bool is_planted(std::string_view name);

// The built-in op of that name, for a fault that covers only some calls. Throws if it fails.
void run_builtin(const Call& call);

Faults nonzero_faults();
Faults arithmetic_faults();
Faults numerics_faults();
Faults interface_faults();
Faults big_faults();

}  // namespace lockstep::kernels
