#pragma once

#include <lockstep/target.h>

#include "checker/device/device_choice.hpp"
#include "checker/device/runtime.hpp"
#include "checker/device/target_file.hpp"
#include "checker/framework/framework.hpp"
#include "core/provenance.hpp"
#include "corpus/declarations/catalog.hpp"

namespace lockstep::checker {

using TargetSource = std::variant<TargetFile, FrameworkSpec>;

// A library of kernels or a framework, loaded and bound to a device. A process can have only one.
struct Target {
  std::span<const LockstepOp> ops;  // a library's, in the order of the declarations
  std::vector<std::string> declarations;
  corpus::Catalog catalog;
  bool uses_cuda;
  Runtime runtime;
  Provenance provenance;
  std::shared_ptr<Framework> framework;

  static Target load(const TargetFile& file, const DeviceChoice& choice);
  static Target load(const FrameworkSpec& spec, const DeviceChoice& choice);
};

}  // namespace lockstep::checker
