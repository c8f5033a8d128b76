#pragma once

#include "checker/shrink/trials.hpp"

// Between the options of a command, and a run as the database describes it.
namespace lockstep::checker {

// Fills in, from a recorded run, whatever the user did not give. A target or a device that is
// not given is empty.
void recall(const db::Run& run, TargetRequest& target, RunOptions& options);

// Enough of a run to word the command that repeats a trial.
db::Run as_run(const PreparedTarget& target, const DeviceInfo& device, const RunOptions& options);

}  // namespace lockstep::checker
