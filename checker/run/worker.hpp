#pragma once

#include "checker/device/target.hpp"
#include "checker/run/channel.hpp"
#include "checker/run/messages.hpp"

namespace lockstep::checker {

struct WorkerSetup {
  TargetSource target;
  DeviceChoice device;
  std::int64_t chunk = 1;
  std::int64_t repeat = 1;
  std::vector<std::string> accuracies;
};

// The life of a worker process: loads the target, then judges cases until the channel closes.
void serve(const WorkerSetup& setup, Channel& channel, Activity& activity);

}  // namespace lockstep::checker
