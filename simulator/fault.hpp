#pragma once

#include <fmt/format.h>
#include <lockstep/simulator.h>

#include <stdexcept>
#include <string>

namespace lockstep::sim {

// A finding. Thrown, it ends a launch.
struct Fault : std::runtime_error {
  LockstepSimKind kind;
  std::string cause;
  int lane;  // the one to blame, in the running warp
  bool names_thread = false;

  Fault(LockstepSimKind kind, std::string cause, const std::string& message, int lane = 0)
      : std::runtime_error(message), kind(kind), cause(std::move(cause)), lane(lane) {}
};

template <class... Arguments>
[[noreturn]] void unsupported(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Fault(LOCKSTEP_SIM_UNSUPPORTED, "not simulated",
              fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace lockstep::sim
