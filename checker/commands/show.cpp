#include <fmt/format.h>

#include "checker/commands/commands.hpp"
#include "checker/report/driver.hpp"
#include "checker/report/script.hpp"
#include "checker/report/summary.hpp"
#include "checker/report/text.hpp"
#include "checker/run/plan.hpp"
#include "checker/system/files.hpp"
#include "core/hash.hpp"

namespace lockstep::checker {
namespace {

class ShowCommand : public Command {
 public:
  ShowCommand()
      : Command("show", "Show a recorded run, or one case of it",
                "  lockstep show\n"
                "  lockstep show nightly\n"
                "  lockstep show 'nonzero(f32[1,198])' --run 3") {}

  void declare(Options& options) override {
    options.text("what", what_, "RUN_OR_CASE",
                 "A run's ID, label or commit, or a case's ID or text");
    options.text("--run", run_, "RUN", "The run to look in; else the latest that has the case");
    options.text("--script", script_, "FILE",
                 "Write a framework's case as a standalone Python script");
    options.text("--driver", driver_, "FOLDER",
                 "Write a kernel's case as .npy files and a standalone driver.cu");
    options.text("--config", config_, "FILE", "In place of lockstep.toml");
  }

  int execute() override {
    if (parse_hash(what_) || what_.find('(') != std::string::npos) {
      db::Database database(database_path, db::Database::Access::read);
      if (!db::find_run(database, what_)) return show_case(database, case_id_of(what_));
    }
    if (!script_.empty()) throw std::runtime_error("--script needs a case");
    if (!driver_.empty()) throw std::runtime_error("--driver needs a case");
    const Review review(RunSet::find(database_path, what_.empty() ? run_ : what_), {});
    for (const db::Run& run : review.set.runs) {
      print_heading(run.provenance, run.planned);
      print_provenance(run);
    }
    print_summary(review);
    return 0;
  }

 private:
  int show_case(db::Database& database, std::uint64_t id) const {
    const auto run =
        run_.empty() ? db::latest_run_of_case(database, id) : db::require_run(database, run_);
    const auto entry = run ? db::read_entry(database, run->id, id) : std::nullopt;
    if (!entry) {
      throw std::runtime_error(fmt::format("{} has no result for the case {}",
                                           run ? run_name(*run) : database_path, what_));
    }
    const Result& result = entry->result;
    fmt::print(
        "Run {} on {}: {}{}\n", run->id, printable(run->provenance.device.name),
        lockstep::name(result.verdict()),
        result.is_invalid_call && result.findings.empty() ? ", by refusing an invalid call" : "");
    print_provenance(*run);
    print_result(*run, *entry);
    if (result.digest) {
      print_field("digest", hash_text(*result.digest));
      print_field("distance", fmt::format("{:.3g} of the bound at worst", result.worst_error));
    }
    print_field("time", fmt::format("{} microseconds", result.microseconds));
    if (!script_.empty()) write_file(script_, standalone_script(*run, *entry, config_));
    if (!driver_.empty()) {
      write_driver(driver_, *run, *entry, config_);
      print_field("driver", driver_ + "/driver.cu");
    }
    return 0;
  }

  std::string what_;
  std::string run_;
  std::string script_;
  std::string driver_;
  std::string config_;
};

}  // namespace

std::unique_ptr<Command> show_command() { return std::make_unique<ShowCommand>(); }

}  // namespace lockstep::checker
