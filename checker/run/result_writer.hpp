#pragma once

#include <chrono>

#include "checker/system/background.hpp"
#include "db/recorder.hpp"

namespace lockstep::checker {

// Records results in batches, on another thread, so that workers are fed meanwhile.
class ResultWriter {
 public:
  ResultWriter(db::Recorder& recorder, std::int64_t expected)
      : recorder_(recorder), left_(expected) {}

  void add(db::Entry entry);

  // Starts a batch if one is due. These throw if an earlier one failed.
  void keep_up();
  void wait() { background_.wait(); }

  // The run counts as finished if all the expected results have come.
  void close();

 private:
  using Clock = std::chrono::steady_clock;

  void start(db::Database::Then then);

  db::Recorder& recorder_;
  std::int64_t left_;
  std::vector<db::Entry> batch_;
  bool has_uncommitted_ = false;
  Clock::time_point last_commit_ = Clock::now();
  Background background_;
};

}  // namespace lockstep::checker
