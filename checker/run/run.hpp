#pragma once

#include "checker/project/builder.hpp"
#include "checker/run/plan.hpp"
#include "checker/system/installation.hpp"
#include "db/run.hpp"
#include "reference/tensor.hpp"

namespace lockstep::checker {

struct RunOptions {
  std::filesystem::path database;
  std::string device = "auto";
  std::string label;
  Selection selection;
  std::string shard;
  bool resume = false;
  std::int64_t jobs = 0;
  std::int64_t memory = 0;
  std::int64_t chunk = reference::block_size;
  double timeout_seconds = 30;
  bool is_quiet = false;

  db::MatrixCell cell;
  std::string required_fingerprint;  // of the run to resume, where the user named no other
};

// Checks the shard's share of the selected cases, shows progress, and records the results or the
// failed build. Gives the run's ID, also when the run was interrupted. Throws NoGpu or LoadFailure
// before it records anything.
std::int64_t perform_run(const RunOptions& options, const PreparedTarget& target);

}  // namespace lockstep::checker
