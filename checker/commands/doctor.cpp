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

class DoctorCommand : public Command {
 public:
  DoctorCommand()
      : Command("doctor", "Tell whether the frameworks that a Python has are sane on this machine",
                "  lockstep doctor\n"
                "  lockstep doctor --python venv/bin/python") {}

  void declare(Options& options) override {
    options.text("--python", python_, "PATH", "The interpreter");
    options.text("--device", device_, "DEVICE", "auto, gpu[:N] or cpu");
  }

  int execute() override {
    if (DeviceChoice::parse(device_).kind == DeviceChoice::Kind::simulator)
      throw std::runtime_error("a framework cannot run on the simulator");
    if (!output_of({python_, "-c", ""}))
      throw std::runtime_error(python_ + " does not run: name an interpreter with --python");
    int found = 0;
    bool is_broken = false;
    for (const auto& [name, package] : frameworks) {
      const FrameworkSpec spec{std::string(name), python_};
      std::vector<std::string> lines;
      try {
        lines = examine(spec, device_);
      } catch (const NotInstalled&) {
        continue;
      } catch (const LoadFailure& error) {
        lines = {"", error.what(), fmt::format("Reinstall {}.", package)};
      }
      throw_if_interrupted();
      ++found;
      is_broken = is_broken || lines.size() > 1;
      fmt::println("{} is {}{}", name, lines.size() > 1 ? "broken" : "sane",
                   printable(lines.front()));
      for (const std::string& line : std::span(lines).subspan(1))
        fmt::println("  {}", printable(line));
      std::fflush(stdout);
    }
    if (found == 0)
      throw std::runtime_error(python_ + " has none of torch, paddle, onnxruntime and numpy");
    return is_broken ? something_diverged : nothing_diverged;
  }

 private:
  // What was checked, and then each problem.
  static std::vector<std::string> examine(const FrameworkSpec& spec, const std::string& device) {
    const ScratchFolder scratch;
    const RunOptions options{.database = scratch.path() / "doctor.db",
                             .device = device,
                             .selection = {.cases = plain_cases()},
                             .jobs = 1,
                             .is_quiet = true};
    std::int64_t id = 0;
    try {
      id = perform_run(options, {spec, "", {spec.name}});
    } catch (const NoGpu&) {
      if (device != "auto") throw;
      std::vector<std::string> lines = examine(spec, "cpu");
      lines.front() += ", since no GPU was found";
      return lines;
    }
    const Review review(RunSet::of_run(options.database, id), {});
    const Provenance& provenance = review.set.runs.front().provenance;
    std::vector<std::string> lines = mismatches_of(provenance, spec.package());
    const bool has_cause = !lines.empty();
    for (const Group& group : review.groups) {
      if (group.fails_gate() && lines.size() < 5)
        lines.push_back(
            fmt::format("{}: {}", group.items.front().entry.case_text, detail_of(group.result())));
    }
    lines.insert(lines.end(), review.gaps.begin(), review.gaps.end());
    if (!lines.empty() && !has_cause)
      lines.push_back(fmt::format(
          "Healthy releases pass these. Install another build or version of {}.", spec.package()));
    lines.insert(lines.begin(), fmt::format(": {} on {}", provenance.toolchain.text(),
                                            device_text(provenance.device)));
    return lines;
  }

  std::string python_ = "python3";
  std::string device_ = "auto";
};

}  // namespace

std::unique_ptr<Command> doctor_command() { return std::make_unique<DoctorCommand>(); }

}  // namespace lockstep::checker
