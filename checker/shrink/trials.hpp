#pragma once

#include <unordered_map>

#include "checker/run/pool.hpp"
#include "checker/run/run.hpp"

namespace lockstep::checker {

// Whether it diverged, or Lockstep could not decide.
bool is_failure(const Result& result);

// What to run trials on. The target is built already, so this is cheap to start again.
struct Bench {
  WorkerSetup setup;
  Pool::Seconds timeout;
  std::int64_t memory;

  // Throws if the target's build failed.
  static Bench of(const PreparedTarget& target, const RunOptions& options);
};

// The time is up, or the user interrupted.
struct Stopped : std::exception {};

// Runs cases one at a time, and records nothing.
class Trials {
 public:
  using Clock = std::chrono::steady_clock;

  // Throws as Pool does.
  explicit Trials(Bench bench);

  [[nodiscard]] const corpus::Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const Provenance& provenance() const { return provenance_; }

  // Starts afresh, with this much time.
  void allow(Pool::Seconds time);

  // A case runs once, however often it is asked for. Throws Stopped, also from within a call.
  const Result& run(const corpus::Case& test_case);

  // Of the cases that ran since `allow`.
  [[nodiscard]] std::int64_t count() const { return std::ssize(results_); }

 private:
  [[nodiscard]] bool goes_on() const;

  Bench bench_;
  std::optional<Pool> pool_;
  corpus::Catalog catalog_;
  Provenance provenance_;
  Clock::time_point deadline_ = Clock::time_point::max();
  std::unordered_map<std::uint64_t, Result> results_;
};

}  // namespace lockstep::checker
