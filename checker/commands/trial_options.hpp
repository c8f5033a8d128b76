#pragma once

#include "checker/commands/shared_options.hpp"

namespace lockstep::checker {

// What `shrink` and `fuzz` share with `run`: the target, and how a case is judged.
inline void declare_trials(Options& options, TargetRequest& target, RunOptions& run) {
  declare_target(options, target, run.device);
  options.names("--op", run.selection.ops, "Keep to cases that use one of these ops");
  options.names("--dtype", run.selection.dtypes, "Keep to cases that use one of these dtypes");
  options.integer("--repeat", run.selection.repeat, 1, 1'000'000,
                  "Run each case this often, and compare the outputs");
  options.texts("--accuracy", run.selection.accuracies, "STATEMENT",
                "Other bounds for some ops, as in 'matmul factor=8192: TF32'");
  declare_limits(options, run);
}

}  // namespace lockstep::checker
