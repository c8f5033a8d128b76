#pragma once

#include <stdexcept>
#include <vector>

#include "core/provenance.hpp"

namespace lockstep::checker {

// There is no NVIDIA driver or no such GPU, as opposed to one that fails.
struct NoGpu : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Asks NVIDIA's driver. A process that has called this must not fork.
DeviceInfo find_gpu(int ordinal);

// The names of all GPUs of that one's model.
std::vector<std::string> gpus_like(const DeviceInfo& gpu);

}  // namespace lockstep::checker
