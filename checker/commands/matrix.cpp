#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "checker/commands/shared_options.hpp"
#include "checker/device/driver.hpp"
#include "checker/report/summary.hpp"
#include "checker/run/pool.hpp"
#include "checker/system/git.hpp"
#include "checker/system/interrupt.hpp"
#include "core/hash.hpp"

namespace lockstep::checker {
namespace {

using Names = std::vector<std::string>;

struct Cell {
  ToolchainSpec toolchain;
  FlagSet flags;
  std::string device;

  [[nodiscard]] std::string build_name() const { return toolchain.name + "/" + flag_set_name(); }
  [[nodiscard]] std::string flag_set_name() const {
    return flags.name.empty() ? "plain" : flags.name;
  }
  [[nodiscard]] std::string name() const { return build_name() + "/" + device; }
};

// Those of one build are neighbours.
std::vector<Cell> cells_of(const Config& config, const Project& project) {
  const Names devices =
      !config.devices.empty() ? config.devices : Names{project.framework ? "cpu" : "sim"};
  if (config.toolchains.empty()) {
    throw std::runtime_error(
        fmt::format("a matrix needs --toolchain, or [toolchains] in {}", config.path.string()));
  }
  std::vector<Cell> cells;
  for (const ToolchainSpec& toolchain : config.toolchains) {
    for (const FlagSet& flags :
         config.flag_sets.empty() ? std::vector<FlagSet>(1) : config.flag_sets) {
      if (!flags.toolchains.empty() && std::ranges::count(flags.toolchains, toolchain.name) == 0)
        continue;
      for (const std::string& device : devices) cells.push_back({toolchain, flags, device});
    }
  }
  return cells;
}

// Cells from any machine are of one matrix if they checked the same source on the same cases.
std::string matrix_key(const Project& project, const Names& cells, const RunOptions& run) {
  return hash_text(hash(fmt::format("{}\n{}\n{}\n{}\n{}\n{}", project.name, fmt::join(cells, " "),
                                    run.label, run.selection.json(),
                                    git(project.folder, {"rev-parse", "HEAD"}).value_or(""),
                                    git(project.folder, {"diff", "HEAD"}).value_or(""))));
}

class MatrixCommand : public Command {
 public:
  MatrixCommand()
      : Command("matrix",
                "Build and check a target under each toolchain and flag set of lockstep.toml",
                "  lockstep matrix\n"
                "  lockstep matrix --device gpu --db gpu.db\n"
                "  lockstep matrix --toolchain 12.9,13.0 --flags plain --suite smoke") {}

  void declare(Options& options) override {
    declare_config(options, config_path_);
    options.text("--target", target_, "NAME", "In place of the matrix's own");
    options.list("--toolchain", toolchains_, "Run only the cells of these toolchains");
    options.list("--flags", flag_sets_, "Run only the cells of these flag sets");
    options.names("--device", devices_, "Run only the cells of these devices");
    declare_run(options, run_);
    policy_.declare(options);
  }

  int execute() override {
    Config config = Config::read(config_path_);
    if (config.toolchains.empty()) {
      for (const std::string& name : toolchains_)
        config.toolchains.push_back(config.toolchain(name));
    }
    const Project project = config.project(target_.empty() ? config.matrix_target : target_);
    std::vector<Cell> cells = cells_of(config, project);
    run_.database = database_path;
    for (const Cell& cell : cells) run_.cell.all.push_back(cell.name());
    run_.cell.matrix_key = matrix_key(project, run_.cell.all, run_);
    keep_only(cells, "--toolchain", toolchains_,
              [](const Cell& cell) { return cell.toolchain.name; });
    keep_only(cells, "--flags", flag_sets_, &Cell::flag_set_name);
    keep_only(cells, "--device", devices_, &Cell::device);
    Policy policy = policy_.load(database_path);
    policy.own_shard = Shard::parse(run_.shard).number;
    // A bad database is found before the first build, not after it.
    {
      const db::Database checked(database_path, db::Database::Access::create);
    }

    RunSet set{.path = database_path, .is_matrix = true};
    PreparedTarget target;
    for (const Cell* previous = nullptr; const Cell& cell : cells) {
      if (previous == nullptr || previous->build_name() != cell.build_name()) {
        target = build_project(project, cell.toolchain, cell.flags, kept_builds(config));
      }
      previous = &cell;
      const auto id = run_cell(cell, target);
      id ? set.runs.push_back(RunSet::of_run(database_path, *id).runs.front())
         : set.missing_cells.push_back(cell.name());
      throw_if_interrupted();
    }
    const Review review(std::move(set), std::move(policy));
    print_summary(review);
    return review.status();
  }

 private:
  template <class NameOf>
  static void keep_only(std::vector<Cell>& cells, const char* option, const Names& names,
                        const NameOf& name_of) {
    if (names.empty()) return;
    std::erase_if(cells, [&](const Cell& cell) {
      return std::ranges::count(names, std::invoke(name_of, cell)) == 0;
    });
    for (const std::string& name : names) {
      if (std::ranges::count(cells, name, name_of) == 0)
        throw std::runtime_error(fmt::format("{} {} matches no cell", option, name));
    }
  }

  // A cell whose GPU is not here is left for another machine, and is not recorded.
  std::optional<std::int64_t> run_cell(const Cell& cell, PreparedTarget target) {
    run_.device = cell.device;
    run_.cell.name = cell.name();
    try {
      return perform_run(run_, target);
    } catch (const NoGpu& error) {
      fmt::print(stderr, "Cannot run {}: {}\n", cell.name(), error.what());
      return std::nullopt;
    } catch (const LoadFailure& error) {
      target.build_error = error.what();
    } catch (const NotInstalled& error) {
      target.build_error = error.what();
    }
    target.source.reset();
    return perform_run(run_, target);
  }

  std::string config_path_;
  std::string target_;
  Names toolchains_;
  Names flag_sets_;
  Names devices_;
  RunOptions run_;
  PolicyOptions policy_;
};

}  // namespace

std::unique_ptr<Command> matrix_command() { return std::make_unique<MatrixCommand>(); }

}  // namespace lockstep::checker
