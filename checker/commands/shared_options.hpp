#pragma once

#include "checker/commands/commands.hpp"
#include "checker/review/review.hpp"
#include "checker/run/run.hpp"

// Options that several commands take.
namespace lockstep::checker {

void declare_selection(Options& options, Selection& selection);
void declare_table_format(Options& options, std::string& format);
void declare_config(Options& options, std::string& path);
void declare_target(Options& options, TargetRequest& target, std::string& device);
void declare_run_name(Options& options, std::string& name);

// The selection, and all else that does not say what to run on.
void declare_run(Options& options, RunOptions& run);
void declare_limits(Options& options, RunOptions& run);

struct PolicyOptions {
  std::string baseline;
  std::string known;

  void declare(Options& options);

  // Before a run starts, so that a baseline cannot turn out to be that run, or missing.
  [[nodiscard]] Policy load(const std::filesystem::path& database) const;
};

}  // namespace lockstep::checker
