#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "checker/commands/shared_options.hpp"
#include "checker/report/lcov.hpp"
#include "checker/report/summary.hpp"
#include "checker/report/table.hpp"
#include "checker/run/pool.hpp"
#include "checker/system/interrupt.hpp"
#include "core/hash.hpp"

namespace lockstep::checker {
namespace {

// A dtype is in the last of these that any of its cases is.
enum State : std::uint8_t { undeclared, dispatches, fails, lacks_kernel };

State state_of(Verdict verdict) {
  if (verdict == Verdict::skipped) return undeclared;
  if (verdict == Verdict::missing) return lacks_kernel;
  return verdict == Verdict::pass ? dispatches : fails;
}

std::vector<db::Row> rows_of(const Review& review) {
  std::map<std::pair<std::string, std::string>, std::map<std::optional<Dtype>, State>> states;
  for (std::size_t i = 0; i < review.totals.size(); ++i) {
    const db::Run& run = review.set.runs[i];
    const bool has_mode =
        !run.cell.name.empty() && run.cell.name != "cuda" && run.cell.name != "cpu";
    const std::string path = run.provenance.device.name + (has_mode ? " " + run.cell.name : "");
    for (const db::Total& total : review.totals[i]) {
      State& state = states[{total.op, path}][find_dtype(total.dtype)];
      state = std::max(state, state_of(total.verdict));
    }
  }
  std::vector<db::Row> rows;
  for (const auto& [key, by_dtype] : states) {
    db::Row& row = rows.emplace_back(db::Row{key.first, key.second});
    for (const State column : {dispatches, lacks_kernel, fails}) {
      std::vector<std::string_view> names;
      for (const auto& [dtype, state] : by_dtype) {
        if (state == column) names.push_back(dtype ? name(*dtype) : "any");
      }
      row.emplace_back(fmt::to_string(fmt::join(names, " ")));
    }
  }
  return rows;
}

class CoverageCommand : public Command {
 public:
  CoverageCommand()
      : Command("coverage",
                "Call every declared op in each dtype on each device, and list what has no kernel",
                "  lockstep coverage\n"
                "  lockstep coverage --target my_kernel.cu --suite default --lcov lines.info\n"
                "  lockstep coverage --target ./my_kernels.so --baseline main.db") {}

  void declare(Options& options) override {
    declare_target(options, target_, run_.device);
    options.names("--suite", run_.selection.suites, "In place of the suite coverage");
    options.texts("--corpus", run_.selection.files, "FILE", "Cases in place of that suite");
    options.names("--op", run_.selection.ops, "Keep only these ops");
    options.names("--dtype", run_.selection.dtypes, "Keep only these dtypes");
    options.text("--lcov", lcov_, "FILE",
                 "Write the kernels' source lines that the simulator executed");
    options.texts("--accuracy", run_.selection.accuracies, "STATEMENT", "As for run");
    options.text("--label", run_.label, "TEXT", "A name for the run");
    declare_limits(options, run_);
    policy_.declare(options);
  }

  int execute() override {
    run_.database = database_path;
    if (run_.selection.suites.empty() && run_.selection.files.empty())
      run_.selection.suites = {"coverage"};
    std::optional<LineRecorder> lines;
    if (!lcov_.empty()) lines.emplace();
    Policy policy = policy_.load(database_path);
    const Review review(run_cells(prepare_target(target_)), std::move(policy));
    fmt::print("\n");
    print_table("table", {"op", "device", "dispatches", "no kernel", "fails otherwise"},
                rows_of(review));
    print_findings(review, true);
    if (lines) fmt::println("{}", lines->write(lcov_));
    return review.status();
  }

 private:
  // A library's devices, or a framework's modes, are the cells of one matrix, so that a gate covers
  // them all.
  RunSet run_cells(const PreparedTarget& target) {
    const auto* framework = target.source ? std::get_if<FrameworkSpec>(&*target.source) : nullptr;
    if (!target.source || (framework != nullptr ? !framework->mode.empty() : run_.device != "auto"))
      return RunSet::of_run(database_path, perform_run(run_, target));
    describe_matrix(*target.source);
    for (const std::string& cell : run_.cell.all) {
      run_.cell.name = cell;
      PreparedTarget own = target;
      if (framework != nullptr) {
        std::get<FrameworkSpec>(*own.source).mode = cell;
        own.build.target += ",mode=" + cell;
      } else {
        run_.device = cell == "cpu" ? "cpu" : "auto";
      }
      perform_run(run_, own);
      throw_if_interrupted();
    }
    return RunSet::of_matrix(database_path, run_.cell);
  }

  void describe_matrix(const TargetSource& source) {
    const Pool pool({source, DeviceChoice::parse(run_.device)}, 1,
                    Pool::Seconds(run_.timeout_seconds));
    run_.cell.all = pool.modes();
    for (const bool is_cpu : {false, true}) {
      if (pool.modes().empty() && pool.catalog().serves(is_cpu))
        run_.cell.all.emplace_back(is_cpu ? "cpu" : "cuda");
    }
    run_.cell.matrix_key = hash_text(
        hash(fmt::format("{}\n{}\n{}\n{}", pool.provenance().build.binary_hash,
                         pool.provenance().device.name, run_.label, run_.selection.json())));
  }

  TargetRequest target_;
  RunOptions run_;
  PolicyOptions policy_;
  std::string lcov_;
};

}  // namespace

std::unique_ptr<Command> coverage_command() { return std::make_unique<CoverageCommand>(); }

}  // namespace lockstep::checker
