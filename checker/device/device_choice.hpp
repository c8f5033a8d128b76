#pragma once

#include <cstdint>
#include <string>

namespace lockstep::checker {

// The value of --device.
struct DeviceChoice {
  enum class Kind : std::uint8_t { automatic, gpu, simulator, cpu };

  Kind kind = Kind::automatic;
  int ordinal = 0;         // of the GPU
  bool names_gpu = false;  // otherwise all that are like the first may serve
  int architecture = 0;    // of the simulator; 0 for one that suits the target

  static DeviceChoice parse(const std::string& text);
};

}  // namespace lockstep::checker
