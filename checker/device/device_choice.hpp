#pragma once

#include <cstdint>
#include <string>

namespace lockstep::checker {

// The value of --device.
struct DeviceChoice {
  enum class Kind : std::uint8_t { automatic, gpu, simulator, cpu };

  Kind kind = Kind::automatic;
  int ordinal = 0;       // of the GPU
  int architecture = 0;  // of the simulator; 0 for one that suits the target

  static DeviceChoice parse(const std::string& text);
};

}  // namespace lockstep::checker
