#pragma once

#include <chrono>

#include "core/result.hpp"

namespace lockstep::checker {

// Shows on standard error how far a run is: as one changing line on a terminal, and otherwise as
// a plain line now and then.
class Progress {
 public:
  explicit Progress(std::int64_t total);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void count(Verdict verdict);
  void show();

 private:
  using Clock = std::chrono::steady_clock;

  std::int64_t total_;
  std::int64_t done_ = 0;
  std::int64_t diverged_ = 0;
  bool is_terminal_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_shown_ = start_;
};

}  // namespace lockstep::checker
