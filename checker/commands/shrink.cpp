#include "checker/shrink/shrink.hpp"

#include "checker/commands/trial_options.hpp"
#include "checker/report/summary.hpp"
#include "checker/report/text.hpp"
#include "checker/shrink/recorded.hpp"
#include "checker/system/interrupt.hpp"
#include "corpus/language/parser.hpp"

namespace lockstep::checker {
namespace {

class ShrinkCommand : public Command {
 public:
  ShrinkCommand()
      : Command("shrink", "Reduce a failing case, and say what matters",
                "  lockstep shrink 08fa426d759d674c\n"
                "  lockstep shrink 'softmax(f32[512,4099])' --target my_kernel.cu\n"
                "  lockstep shrink --run nightly --op nonzero") {}

  void declare(Options& options) override {
    options.text("case,--case", case_, "TEXT_OR_ID", "The case; else one of each group of the run");
    options.text("--run", run_name_, "RUN",
                 "The run whose target is the default; else the latest that has the case");
    target_.target = options_.device = "";
    declare_trials(options, target_, options_);
    options.seconds("--time", seconds_, "The most to spend on one case");
  }

  int execute() override {
    case_.empty() ? take_groups() : take_case();
    if (options_.selection.cases.empty()) {
      fmt::println("Nothing diverged in that run, so there is nothing to shrink.");
      return nothing_diverged;
    }
    if (target_.target.empty()) target_.target = TargetRequest().target;
    if (options_.device.empty()) options_.device = RunOptions().device;
    const PreparedTarget target = prepare_target(target_);
    Trials trials(Bench::of(target, options_));
    const Plan plan = make_plan(options_.selection, trials.catalog(), database_path);
    const db::Run run = as_run(target, trials.provenance().device, options_);
    catch_interrupts();
    print_heading(run.provenance, std::ssize(plan));

    bool has_diverged = false;
    bool is_checked_in_full = true;
    for (const PlannedCase& planned : plan) {
      const Verdict verdict =
          was_interrupted() ? Verdict::error : shrink_case(trials, run, planned);
      has_diverged = has_diverged || is_divergence(verdict);
      is_checked_in_full = is_checked_in_full && is_checked(verdict);
      std::fflush(stdout);
    }
    return has_diverged         ? something_diverged
           : is_checked_in_full ? nothing_diverged
                                : could_not_check;
  }

 private:
  void take_case() {
    options_.selection.cases = {case_};
    if (run_name_.empty() && !std::filesystem::exists(database_path)) return;
    db::Database database(database_path, db::Database::Access::read);
    const auto run = run_name_.empty() ? db::latest_run_of_case(database, case_id_of(case_))
                                       : db::require_run(database, run_name_);
    if (run) recall(*run, target_, options_);
  }

  // With filters, a group's smallest case may not be among those asked for.
  void take_groups() {
    db::Database database(database_path, db::Database::Access::read);
    const db::Run run = db::require_run(database, run_name_);
    recall(run, target_, options_);
    const Review review(RunSet::of_run(database_path, run.id), {});
    Selection& selection = options_.selection;
    const auto keeps = [](const std::vector<std::string>& wanted, const std::string& given) {
      return wanted.empty() || std::ranges::count(wanted, given) > 0;
    };
    for (const Group& group : review.groups) {
      const auto item = std::ranges::find_if(group.items, [&](const Group::Item& it) {
        const Result& result = it.entry.result;
        return is_failure(result) && keeps(selection.ops, result.op) &&
               keeps(selection.dtypes, result.dtype);
      });
      if (item != group.items.end()) selection.cases.push_back(item->entry.case_text);
    }
    if (selection.cases.empty() && review.status() != nothing_diverged) {
      throw std::runtime_error(fmt::format(
          "{} has no failing case{}", run_name(run),
          review.gaps.empty() ? " of that op and dtype" : ", but: " + review.gaps.front()));
    }
    selection.ops = selection.dtypes = {};
  }

  Verdict shrink_case(Trials& trials, const db::Run& run, const PlannedCase& planned) const {
    const corpus::Case given = corpus::parse_case(planned.text, 0, trials.catalog().own_ops());
    trials.allow(Pool::Seconds(seconds_));
    Result result;
    try {
      result = trials.run(given);
    } catch (const Stopped&) {
      fmt::print("\n{} did not end in the time given\n", printable(planned.text));
      return Verdict::error;
    }
    if (!is_failure(result)) {
      fmt::print("\nThe verdict is {}, so there is nothing to shrink\n",
                 lockstep::name(result.verdict()));
      print_result(run, {.case_text = planned.text, .result = result});
      return result.verdict();
    }
    const Shrunk shrunk = shrink(trials, given, result);
    fmt::print("\n{} after {}\n", printable(cause_title(result)), counted(trials.count(), "trial"));
    print_field("from", planned.text);
    print_result(run, shrunk.entry);
    print_notes(shrunk);
    return result.verdict();
  }

  std::string case_;
  std::string run_name_;
  TargetRequest target_;
  RunOptions options_;
  double seconds_ = 300;
};

}  // namespace

std::unique_ptr<Command> shrink_command() { return std::make_unique<ShrinkCommand>(); }

}  // namespace lockstep::checker
