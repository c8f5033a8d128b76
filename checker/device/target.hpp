#pragma once

#include <lockstep/target.h>

#include "checker/device/device_choice.hpp"
#include "checker/device/runtime.hpp"
#include "checker/device/target_file.hpp"
#include "core/provenance.hpp"

namespace lockstep::checker {

// A library of kernels, loaded and bound to a device. A process can have only one.
struct Target {
  const LockstepTarget* description;
  Runtime runtime;
  Provenance provenance;

  static Target load(const TargetFile& file, const DeviceChoice& choice);

  // Null if the target does not declare the op.
  [[nodiscard]] const LockstepOp* find_op(std::string_view name) const;
};

}  // namespace lockstep::checker
