#pragma once

#include "checker/system/files.hpp"

namespace lockstep::checker {

// While it lives, simulators in child processes record the source lines that they execute.
class LineRecorder {
 public:
  LineRecorder();
  ~LineRecorder();
  LineRecorder(const LineRecorder&) = delete;
  LineRecorder& operator=(const LineRecorder&) = delete;

  // Writes them in lcov's format, without the CUDA toolkit's own, and gives a line that sums them
  // up.
  [[nodiscard]] std::string write(const std::filesystem::path& path) const;

 private:
  ScratchFolder folder_;
};

}  // namespace lockstep::checker
