#include <limits>

#include "checker/commands/shared_options.hpp"
#include "checker/report/table.hpp"

namespace lockstep::checker {

void declare_selection(Options& options, Selection& selection) {
  options.names("--suite", selection.suites, "A generated suite; default, if no cases are given");
  options.texts("--case", selection.cases, "TEXT_OR_ID", "One case");
  options.texts("--corpus", selection.files, "FILE", "A file with a case on each line");
  options.names("--op", selection.ops, "Keep only cases that use one of these ops");
  options.names("--dtype", selection.dtypes, "Keep only cases that use one of these dtypes");
  options.integer("--seed", selection.seed, 0, std::numeric_limits<std::int64_t>::max(),
                  "Draw other data for tensors that have no seed of their own");
}

void declare_table_format(Options& options, std::string& format) {
  format = table_formats().front();
  options.choice("--format", format, table_formats(), "How to print rows");
}

void declare_config(Options& options, std::string& path) {
  options.text("--config", path, "FILE", "In place of lockstep.toml");
}

void declare_target(Options& options, TargetRequest& target, std::string& device) {
  options.text("--target", target.target, "TARGET",
               "builtin, a .so file, FILE.cu[,source=FILE][,include=DIR][,flag=FLAG], "
               "FRAMEWORK[,python=PATH][,mode=MODE], or a name "
               "from lockstep.toml");
  options.text("--toolchain", target.toolchain, "NAME",
               "Build with this toolchain of lockstep.toml, or this CUDA version");
  options.text("--flags", target.flag_set, "NAME", "Build with this flag set of lockstep.toml");
  declare_config(options, target.config);
  options.text("--device", device, "DEVICE", "auto, gpu[:N], sim[:sm_XX] or cpu");
}

void declare_run_name(Options& options, std::string& name) {
  options.text("run,--run", name, "RUN", "A run's ID, label, commit or cell; else the latest");
}

void declare_run(Options& options, RunOptions& run) {
  declare_selection(options, run.selection);
  options.integer("--repeat", run.selection.repeat, 1, 1'000'000,
                  "Run each case this often, and compare the outputs");
  options.texts("--accuracy", run.selection.accuracies, "STATEMENT",
                "Other bounds for some ops, as in 'matmul factor=8192: TF32'");
  options.text("--label", run.label, "TEXT", "A name for the run");
  options.text("--shard", run.shard, "I/N", "Run share I of N, from 1");
  options.flag("--resume", run.resume, "Continue where an interrupted run stopped");
  options.integer("--jobs", run.jobs, 1, 1024,
                  "Worker processes; by default one per core, or one on a GPU");
  declare_limits(options, run);
  options.integer("--chunk", run.chunk, 1, 1 << 24, "Elements compared at a time");
}

void declare_limits(Options& options, RunOptions& run) {
  options.bytes("--memory", run.memory,
                "The most that cases may take at once, as in 8GB; by default what is free");
  options.seconds("--timeout", run.timeout_seconds, "For one small call; large ones get more");
}

void PolicyOptions::declare(Options& options) {
  options.text("--baseline", baseline, "RUN_OR_FILE",
               "Let through what diverged there, and miss nothing that it checked");
  options.text("--known", known, "FILE", "Let through the divergences that this file lists");
}

Policy PolicyOptions::load(const std::filesystem::path& database) const {
  Policy policy;
  if (!baseline.empty()) policy.baseline = RunSet::find(database, baseline);
  if (!known.empty()) policy.known = read_known(known);
  return policy;
}

}  // namespace lockstep::checker
