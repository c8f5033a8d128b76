#include <fmt/format.h>

#include "checker/commands/shared_options.hpp"
#include "checker/device/driver.hpp"
#include "checker/report/text.hpp"
#include "checker/report/wording.hpp"
#include "checker/review/diagnosis.hpp"
#include "checker/run/pool.hpp"
#include "checker/system/files.hpp"
#include "checker/system/interrupt.hpp"
#include "checker/system/process.hpp"

namespace lockstep::checker {
namespace {

// Small integers have one right answer at any precision, so every healthy release passes these.
std::vector<std::string> plain_cases() {
  std::vector<std::string> cases;
  for (const char* text :
       {"abs({0}[1000]{1})", "add({0}[33,65]{1}, {0}[65]{1})",
        "multiply({0}[70000]{1}, {0}[70000]{1})", "sum({0}[300,70]{1}, axis=0)",
        "max({0}[9,1025]{1}, axis=1)", "cumsum({0}[3,500]{1}, axis=1)",
        "matmul({0}[33,40]{1}, {0}[40,17]{1})", "cast({0}[257]{1}, dtype=i64)",
        "tile({0}[1,42]{1}, reps=[2,4])", "concat({0}[4,3]{1}, {0}[5,3]{1})",
        "where(bool[500], {0}[500]{1}, {0}[500]{1})", "max_pool2d({0}[1,2,8,8]{1}, kernel_size=2)",
        "nonzero({0}[1,168](fill=runs(42)))", "nonzero({0}[8,1635]{1})"}) {
    cases.push_back(fmt::format(fmt::runtime(text), "f32", "(fill=integers(0,4))"));
  }
  return cases;
}

struct Health {
  std::string checked;  // which build, and where
  std::vector<std::string> problems;
};

Health examine_on(const FrameworkSpec& spec, const char* device) {
  constexpr std::size_t most_shown = 5;
  const ScratchFolder scratch;
  const RunOptions options{.database = scratch.path() / "doctor.db",
                           .device = device,
                           .selection = {.cases = plain_cases()},
                           .jobs = 1,
                           .is_quiet = true};
  const Review review(
      RunSet::of_run(options.database, perform_run(options, {spec, "", {spec.name}})), {});
  throw_if_interrupted();
  const Provenance& provenance = review.set.runs.front().provenance;
  Health health{
      fmt::format(": {} on {}", provenance.toolchain.text(), device_text(provenance.device)),
      mismatches_of(provenance, spec.package())};
  std::vector<std::string>& problems = health.problems;
  const bool has_cause = !problems.empty();
  for (const Group& group : review.groups) {
    if (group.fails_gate() && problems.size() < most_shown)
      problems.push_back(
          fmt::format("{}: {}", group.items.front().entry.case_text, detail_of(group.result())));
  }
  problems.insert(problems.end(), review.gaps.begin(), review.gaps.end());
  if (!problems.empty() && !has_cause)
    problems.push_back(fmt::format(
        "Healthy releases pass these. Install another build or version of {}.", spec.package()));
  return health;
}

// Nothing if it is not installed.
std::optional<Health> examine(const FrameworkSpec& spec) {
  try {
    return examine_on(spec, "auto");
  } catch (const NotInstalled&) {
    return std::nullopt;
  } catch (const NoGpu&) {
    Health health = examine_on(spec, "cpu");
    health.checked += ", since no GPU was found";
    return health;
  } catch (const LoadFailure& error) {
    const bool is_driver = std::string_view(error.what()).starts_with("NVIDIA's driver");
    return Health{
        "",
        {error.what(), fmt::format("Reinstall {}.", is_driver ? "the driver" : spec.package())}};
  }
}

class DoctorCommand : public Command {
 public:
  DoctorCommand()
      : Command("doctor", "Tell whether the frameworks that a Python has are sane on this machine",
                "  lockstep doctor\n"
                "  lockstep doctor --python venv/bin/python") {}

  void declare(Options& options) override {
    options.text("--python", python_, "PATH", "The interpreter");
  }

  int execute() override {
    if (!output_of({python_, "-c", "import importlib.util as u; assert u.find_spec('numpy')"}))
      throw std::runtime_error(
          python_ +
          " does not run, or lacks NumPy, which the checks need: name another with --python");
    ExitStatus status = nothing_diverged;
    for (const auto& [name, package] : frameworks) {
      const std::optional<Health> health = examine({std::string(name), python_});
      if (!health) continue;
      if (!health->problems.empty()) status = something_diverged;
      fmt::println("{} is {}{}", name, health->problems.empty() ? "sane" : "broken",
                   printable(health->checked));
      for (const std::string& line : health->problems) fmt::println("  {}", printable(line));
      std::fflush(stdout);
    }
    return status;
  }

 private:
  std::string python_ = "python3";
};

}  // namespace

std::unique_ptr<Command> doctor_command() { return std::make_unique<DoctorCommand>(); }

}  // namespace lockstep::checker
