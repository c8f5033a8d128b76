#include "checker/shrink/recorded.hpp"

namespace lockstep::checker {

void recall(const db::Run& run, TargetRequest& target, RunOptions& options) {
  const auto& [build, toolchain, device] = run.provenance;
  // Another target may not have that toolchain, device or op.
  if (target.target.empty()) target.target = build.target;
  if (target.target != build.target) return;
  if (target.toolchain.empty()) target.toolchain = toolchain.name;
  if (target.flag_set.empty()) target.flag_set = toolchain.flag_set;
  if (options.device.empty()) options.device = device.name;
  const Selection old = Selection::from_json(run.selection);
  if (options.selection.repeat == 1) options.selection.repeat = old.repeat;
  if (options.selection.accuracies.empty()) options.selection.accuracies = old.accuracies;
}

db::Run as_run(const PreparedTarget& target, const DeviceInfo& device, const RunOptions& options) {
  return {.provenance = {target.build, target.toolchain, device},
          .selection = options.selection.json()};
}

}  // namespace lockstep::checker
