#include <fmt/ranges.h>

#include <sstream>

#include "checker/commands/shared_options.hpp"
#include "checker/project/worktree.hpp"
#include "checker/report/text.hpp"
#include "checker/report/wording.hpp"
#include "checker/run/pool.hpp"
#include "checker/system/git.hpp"
#include "checker/system/interrupt.hpp"

namespace lockstep::checker {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

// As `git bisect run` reads an exit status.
enum Step : std::uint8_t { good = 0, bad = 1, untestable = 125, abandoned = 255 };

class BisectCommand : public Command {
 public:
  BisectCommand()
      : Command("bisect", "Find the first commit, or toolchain, on which a case diverges",
                "  lockstep bisect --target mine --case 'nonzero(f32[1,198])' --good v1.2\n"
                "  lockstep bisect --case 4f1c0e7a9b3d2c58 --toolchains 12.1,12.6,12.9,13.0") {}

  void declare(Options& options) override {
    options.required("--case", case_, "The case's text or ID");
    options.text("--good", good_, "COMMIT", "A commit on which it passes");
    options.text("--bad", bad_, "COMMIT", "A later one on which it diverges");
    options.list("--toolchains", toolchains_,
                 "In place of commits: from one that passes to one that does not");
    declare_target(options, target_, run_.device);
    declare_limits(options, run_);
    options.hidden("--step-in", step_folder_);
  }

  int execute() override {
    case_id_of(case_);  // so that a malformed case is found before the first build
    case_ = case_text_of(case_, 0, corpus::Catalog::everything(), database_path);
    run_.selection.cases = {case_};
    config_ = Config::read(target_.config);
    project_ = config_.project(target_.target);
    catch_interrupts();
    if (!step_folder_.empty()) return step_for_git();
    if (good_.empty() == toolchains_.empty())
      throw std::runtime_error("bisect needs either --good or --toolchains");
    const Names suspects = toolchains_.empty() ? bisect_commits() : bisect_toolchains();
    const char* what = toolchains_.empty() ? "commit" : "toolchain";
    if (suspects.size() == 1) {
      fmt::print("The first bad {} is {}\n", what, printable(suspects.front()));
      return 0;
    }
    fmt::print("Some could not be checked, so the first bad {} is one of:\n", what);
    for (const std::string& suspect : suspects) fmt::print("  {}\n", printable(suspect));
    return could_not_check;
  }

 private:
  // Results go to a scratch database, since their order would confuse `history`.
  Step try_build(const std::string& name, const Project& project, const std::string& toolchain,
                 const fs::path& builds) {
    const ScratchFolder scratch;
    run_.database = scratch.path() / "step.db";
    const PreparedTarget target =
        build_project(project, config_.toolchain(toolchain), config_.flag_set(target_.flag_set),
                      builds.empty() ? scratch.path() : builds);
    Step step = untestable;
    std::string outcome;
    try {
      const Review review(RunSet::of_run(run_.database, perform_run(run_, target)), {});
      throw_if_interrupted();
      if (review.status() != could_not_check)
        step = review.status() == nothing_diverged ? good : bad;
      if (!review.gaps.empty()) outcome = review.gaps.front();
      if (!review.groups.empty()) outcome = detail_of(review.groups.front().result());
    } catch (const LoadFailure& error) {
      outcome = error.what();
    }
    const char* verdict = step == good ? "good" : "bad";
    fmt::print(stderr, "{} is {}{}{}\n", printable(name), step == untestable ? "skipped" : verdict,
               outcome.empty() ? "" : ": ", printable(outcome));
    return step;
  }

  // Each commit builds in a new folder, so that nothing of another can linger.
  Step try_checkout(const fs::path& folder) {
    if (!fs::is_directory(folder)) return untestable;
    Project project = project_;
    project.folder = folder;
    const Step step = try_build(describe(folder, "HEAD"), project, target_.toolchain, {});
    git(folder, {"reset", "--hard", "--quiet"});
    git(folder, {"clean", "-dfxq", ":/"});
    return step;
  }

  static std::string describe(const fs::path& folder, const std::string& commit) {
    return git(folder, {"log", "-1", "--format=%H %s", commit}).value_or(commit);
  }

  Step step_for_git() {
    try {
      return try_checkout(step_folder_);
    } catch (const std::exception& error) {
      fmt::print(stderr, "lockstep: {}\n", error.what());
      return abandoned;
    }
  }

  static void require_end(Step found, Step wanted, const std::string& name) {
    if (found == wanted) return;
    throw std::runtime_error(fmt::format("the case must {} on {}, and does not",
                                         wanted == good ? "pass" : "diverge", name));
  }

  Names bisect_commits() {
    const std::string good_commit = resolve_commit(project_.folder, good_);
    const std::string bad_commit = resolve_commit(project_.folder, bad_);
    const Worktree tree(project_.folder, bad_commit);
    require_end(try_checkout(tree.folder()), bad, bad_);
    tree.run_git({"checkout", "--quiet", good_commit});
    require_end(try_checkout(tree.folder()), good, good_);

    tree.run_git({"bisect", "start", bad_commit, good_commit, "--"});
    run_in(tree.root(),
           {"git", "bisect", "run", program_path(), "bisect", "--step-in=" + tree.folder().string(),
            "--config=" +
                (fs::exists(config_.path) ? fs::absolute(config_.path).string() : "/dev/null"),
            "--case=" + case_, "--target=" + target_.target, "--device=" + run_.device,
            "--toolchain", target_.toolchain, "--flags", target_.flag_set,
            fmt::format("--timeout={}", run_.timeout_seconds)});
    throw_if_interrupted();

    Names suspects;
    std::istringstream log(git(tree.root(), {"bisect", "log"}).value_or(""));
    for (std::string line; std::getline(log, line);) {
      const bool is_sure = line.starts_with("# first bad commit");
      if (is_sure) suspects.clear();
      if (!is_sure && !line.starts_with("# possible first bad commit")) continue;
      const std::size_t start = line.find('[') + 1;
      suspects.push_back(describe(tree.root(), line.substr(start, line.find(']') - start)));
    }
    if (suspects.empty()) throw std::runtime_error("git bisect stopped without an answer");
    return suspects;
  }

  Names bisect_toolchains() {
    if (toolchains_.size() < 2) throw std::runtime_error("--toolchains needs at least two");
    for (const std::string& name : toolchains_) [[maybe_unused]]
      const ToolchainSpec known = config_.toolchain(name);
    const auto try_at = [&](std::size_t at) {
      return try_build(toolchains_[at], project_, toolchains_[at], kept_builds(config_));
    };
    std::size_t last_good = 0;
    std::size_t first_bad = toolchains_.size() - 1;
    require_end(try_at(first_bad), bad, toolchains_.back());
    require_end(try_at(last_good), good, toolchains_.front());

    std::vector<std::size_t> untried;
    for (std::size_t at = 1; at < first_bad; ++at) untried.push_back(at);
    while (!untried.empty()) {
      const std::size_t middle = untried[untried.size() / 2];
      const Step step = try_at(middle);
      if (step != untestable) (step == good ? last_good : first_bad) = middle;
      std::erase_if(untried, [&](std::size_t at) {
        return at == middle || at < last_good || at > first_bad;
      });
    }
    return {&toolchains_[last_good + 1], &toolchains_[first_bad] + 1};
  }

  std::string case_;
  std::string good_;
  std::string bad_ = "HEAD";
  Names toolchains_;
  std::string step_folder_;
  TargetRequest target_;
  RunOptions run_;
  Config config_;
  Project project_;
};

}  // namespace

std::unique_ptr<Command> bisect_command() { return std::make_unique<BisectCommand>(); }

}  // namespace lockstep::checker
