#pragma once

#include "simulator/machine/block.hpp"

namespace lockstep::sim {

// What lasts from launch to launch.
struct Machine {
  Memory memory;
  Settings settings;
  RaceDetector detector;
  std::vector<Fault> findings;  // that did not end their launch
};

// Runs one program. It keeps register files between launches, with their constants in place.
class Launcher {
 public:
  explicit Launcher(Program program) : program_(std::move(program)) {}

  [[nodiscard]] const Program& program() const { return program_; }

  // Blocks share the host's threads only where no result can depend on that: global memory is not
  // being watched for races, and the kernel has no way to see their order. `arguments` has a
  // pointer for each parameter. Throws a Fault whose message names the thread.
  void run(Machine& machine, const LaunchShape& shape, void* const* arguments);

 private:
  Program program_;
  std::uint64_t launches_ = 0;
  std::deque<FilePool> files_;  // for each host thread
};

}  // namespace lockstep::sim
