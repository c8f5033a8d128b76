#pragma once

#include "checker/device/target.hpp"
#include "core/result.hpp"

namespace lockstep::checker {

// What the device has to say after a call.
struct DeviceReport {
  std::vector<Finding> findings;
  std::vector<Finding> notes;  // of checks that were dropped

  // Failed launches whose error the target took. They explain a call that goes wrong, but a target
  // may also recover from them.
  std::vector<Finding> handled_launches;

  bool is_sound;  // if not, its memory cannot be read, and the process must end
};

// Waits for the device, and clears its errors.
DeviceReport question_device(const Target& target);

// Empty on a GPU.
std::vector<Finding> take_simulator_findings(const Runtime& runtime);

}  // namespace lockstep::checker
