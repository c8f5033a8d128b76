#pragma once

#include <lockstep/target.h>

#include "checker/device/device_choice.hpp"
#include "checker/device/runtime.hpp"
#include "checker/device/target_file.hpp"
#include "core/provenance.hpp"
#include "corpus/declarations/catalog.hpp"

namespace lockstep::checker {

// A library of kernels, loaded and bound to a device. A process can have only one.
struct Target {
  std::span<const LockstepOp> ops;  // in the order of the catalog's declarations
  corpus::Catalog catalog;
  bool uses_cuda;
  Runtime runtime;
  Provenance provenance;

  static Target load(const TargetFile& file, const DeviceChoice& choice);
};

std::vector<std::string> declarations_of(std::span<const LockstepOp> ops);

}  // namespace lockstep::checker
