#include <algorithm>
#include <cstdlib>

#include "faults/fault.hpp"
#include "kernels/ops/ops.hpp"

namespace lockstep::kernels {
namespace {

std::string_view chosen() {
  const char* name = std::getenv("LOCKSTEP_FAULT");
  return name != nullptr ? name : "";
}

LockstepOp& op_named(Ops& ops, std::string_view name) {
  return *std::ranges::find_if(ops, [&](const LockstepOp& op) { return op.declaration == name; });
}

Ops ops_with_fault() {
  Ops ops = all_ops();
  for (const Faults& family : {nonzero_faults(), arithmetic_faults(), numerics_faults(),
                               interface_faults(), big_faults()}) {
    for (const Fault& fault : family) {
      if (fault.name != chosen().substr(0, chosen().find(':'))) continue;
      op_named(ops, fault.op.declaration) = fault.op;
      return ops;
    }
  }
  return {};  // so that a misspelt name cannot pass for a clean twin
}

}  // namespace

bool is_planted(std::string_view name) { return chosen() == name; }

void run_builtin(const Call& call) {
  static Ops ops = all_ops();
  require(op_named(ops, call.raw()->op).run(call.raw()) == LOCKSTEP_OK, "the built-in op failed");
}

}  // namespace lockstep::kernels

const LockstepTarget* lockstep_target() {
  static const lockstep::kernels::Ops ops = lockstep::kernels::ops_with_fault();
  static const LockstepTarget target{LOCKSTEP_ABI_VERSION, LOCKSTEP_THIS_BUILD, ops.data(),
                                     ops.size()};
  return &target;
}
