#include <limits>

#include "checker/commands/trial_options.hpp"
#include "checker/fuzz/campaign.hpp"

namespace lockstep::checker {
namespace {

constexpr double default_seconds = 30;

class FuzzCommand : public Command {
 public:
  FuzzCommand()
      : Command("fuzz", "Check random cases, and keep what fails in a corpus file",
                "  lockstep fuzz --target my_kernel.cu --time 60\n"
                "  lockstep fuzz --count 100000 --seed 7 --op sum,mean --corpus found.txt") {}

  void declare(Options& options) override {
    constexpr std::int64_t any = std::numeric_limits<std::int64_t>::max();
    declare_trials(options, target_, campaign_.run);
    options.integer("--count", campaign_.count, 1, any, "Stop after this many cases");
    options.seconds("--time", campaign_.seconds, "Stop after this long; 30 if there is no --count");
    options.integer("--seed", campaign_.run.selection.seed, 0, any, "Which cases to draw");
    options.text("--corpus", campaign_.corpus, "FILE", "Where to append failing cases");
    options.integer("--jobs", campaign_.run.jobs, 1, 1024,
                    "Worker processes; by default one per core, or one on a GPU");
    options.seconds("--shrink-time", campaign_.shrink_seconds, "The most to spend on one group");
  }

  int execute() override {
    if (campaign_.count == 0 && campaign_.seconds == 0) campaign_.seconds = default_seconds;
    return fuzz(campaign_, prepare_target(target_));
  }

 private:
  TargetRequest target_;
  FuzzOptions campaign_;
};

}  // namespace

std::unique_ptr<Command> fuzz_command() { return std::make_unique<FuzzCommand>(); }

}  // namespace lockstep::checker
