#include <fmt/format.h>

#include "checker/commands/shared_options.hpp"
#include "checker/report/summary.hpp"
#include "checker/shrink/after_run.hpp"

namespace lockstep::checker {
namespace {

class RunCommand : public Command {
 public:
  RunCommand()
      : Command("run", "Check cases on a target, and record the verdicts",
                "  lockstep run --op nonzero --dtype f16,bf16\n"
                "  lockstep run --target my_kernel.cu,include=src --device sim:sm_80\n"
                "  lockstep run --case 'sum(f16[3000,115](fill=ones), axis=0)'\n"
                "  lockstep run --baseline main.db --known known.toml") {}

  void declare(Options& options) override {
    declare_target(options, target_, run_.device);
    declare_run(options, run_);
    policy_.declare(options);
    options.seconds("--shrink-time", shrink_seconds_, "The most to spend on shrinking, in all");
    options.flag("--no-shrink", skips_shrinking_, "Shrink nothing");
  }

  int execute() override {
    run_.database = database_path;
    if (run_.resume && names_nothing() && std::filesystem::exists(database_path)) recall_options();
    Policy policy = policy_.load(database_path);
    policy.own_shard = Shard::parse(run_.shard).number;
    const PreparedTarget target = prepare_target(target_);
    const std::int64_t id = perform_run(run_, target);
    const Review review(RunSet::of_run(database_path, id), std::move(policy));
    print_summary(review);
    if (target.source && !skips_shrinking_)
      print_shrunk_groups(review, Bench::of(target, run_), Pool::Seconds(shrink_seconds_));
    return review.status();
  }

 private:
  [[nodiscard]] bool names_nothing() const {
    return target_ == TargetRequest{.config = target_.config} && run_.selection == Selection() &&
           run_.label.empty() && run_.shard.empty() && run_.device == RunOptions().device;
  }

  void recall_options() {
    db::Database database(database_path, db::Database::Access::create);
    std::optional<db::Run> run = db::latest_unfinished_run(database);
    if (!run) run = db::find_run(database, "");
    if (!run) return;
    if (run->shards > 1) {
      throw std::runtime_error(fmt::format(
          "{} has shards: repeat the shard's own command with --resume", run_name(*run)));
    }
    const auto& [build, toolchain, device] = run->provenance;
    target_ = {build.target, toolchain.name, toolchain.flag_set, target_.config};
    run_.device = device.name;
    run_.label = run->label;
    run_.selection = Selection::from_json(run->selection);
    run_.cell = run->cell;
    run_.required_fingerprint = run->fingerprint;
  }

  TargetRequest target_;
  RunOptions run_;
  PolicyOptions policy_;
  double shrink_seconds_ = 5;
  bool skips_shrinking_ = false;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<RunCommand>(); }

}  // namespace lockstep::checker
