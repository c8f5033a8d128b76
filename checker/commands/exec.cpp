#include <fmt/format.h>
#include <lockstep/simulator.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "checker/commands/commands.hpp"
#include "checker/device/device_choice.hpp"
#include "checker/report/lcov.hpp"
#include "checker/report/text.hpp"
#include "checker/system/installation.hpp"
#include "checker/system/interrupt.hpp"
#include "checker/system/memory.hpp"
#include "checker/system/process.hpp"

namespace lockstep::checker {
namespace {

// In the order of LockstepSimKind.
constexpr std::array labels{"ignored launch", "memory", "race", "crash", "unsupported", "note"};

class ExecCommand : public Command {
 public:
  ExecCommand()
      : Command("exec", "Run a CUDA program on the simulator, with all its checks",
                "  lockstep exec -- ./my_tests --quick\n"
                "  lockstep exec --device sim:sm_80 --seed 3 --lcov lines.info -- ./my_tests") {}

  void declare(Options& options) override {
    options.texts("program", program_, "PROGRAM ARGS", "After --, the program and its arguments");
    options.text("--device", device_, "DEVICE", "sim[:sm_XX]");
    options.integer("--seed", seed_, 0, INT64_MAX, "Run warps and blocks in another order");
    options.integer("--jobs", jobs_, 1, 1024, "Host threads for a launch");
    options.flag("--no-checks", skips_checks_, "Do not look for races or uninitialised values");
    options.text("--lcov", lcov_, "FILE", "Write the kernels' source lines that were executed");
  }

  int execute() override {
    if (program_.empty())
      throw std::runtime_error("name a program, as in: lockstep exec -- ./my_tests");
    const DeviceChoice device = DeviceChoice::parse(device_);
    if (device.kind != DeviceChoice::Kind::simulator)
      throw std::runtime_error("exec runs on the simulator alone");
    std::optional<LineRecorder> lines;
    if (!lcov_.empty()) lines.emplace();
    const ScratchFolder folder;
    const std::filesystem::path log = folder.path() / "log";
    const std::string settings =
        fmt::format("{} {} {} {:d} {} {}", device.architecture != 0 ? device.architecture : 90,
                    seed_, jobs_, !skips_checks_, free_memory() / 4, log.string());
    setenv(LOCKSTEP_SIM_PROGRAM_VARIABLE, settings.c_str(), 1);
    preload_stand_ins();
    catch_interrupts();
    const int status = judge(log, run_attached(program_));
    if (lines) fmt::println(stderr, "{}", lines->write(lcov_));
    return status;
  }

 private:
  // A stand-in has the soname of the runtime that it stands in for, so the loader seeks no other.
  static void preload_stand_ins() {
    std::string list = variable("LD_PRELOAD");
    for (const auto& stand_in : std::filesystem::directory_iterator(library_folder() / "simulator"))
      list += ":" + stand_in.path().string();
    if (library_folder().string().find_first_of(" :") != std::string::npos)
      throw std::runtime_error(
          "the loader cannot preload from a folder with a space or a colon in its name");
    setenv("LD_PRELOAD", list.c_str(), 1);
  }

  [[nodiscard]] int judge(const std::filesystem::path& log, int status) const {
    std::vector<std::pair<int, std::string>> findings;
    bool has_called = false;
    std::ifstream file(log);
    for (std::string line; std::getline(file, line);) {
      has_called = has_called || line == "+";
      if (line == "-")
        std::erase_if(findings, [](const auto& one) { return one.first == LOCKSTEP_SIM_LAUNCH; });
      if (line.size() > 2) findings.emplace_back(line[0] - '0', line.substr(2));
    }
    if (!has_called && findings.empty()) {
      throw std::runtime_error(
          fmt::format("{} ended with status {} and made no call to the shared CUDA runtime: link "
                      "it with -cudart shared",
                      printable(program_.front()), status));
    }
    for (const auto& [kind, message] : findings)
      fmt::println(stderr, "lockstep: {}: {}", labels.at(kind), printable(message));
    if (status > 128)
      fmt::println(stderr, "lockstep: the program ended with status {}, as after {}", status,
                   strsignal(status - 128));
    const auto worst = std::ranges::min_element(findings);
    if (worst == findings.end() || worst->first == LOCKSTEP_SIM_UNCHECKED) return status;
    return worst->first == LOCKSTEP_SIM_UNSUPPORTED ? 2 : 1;
  }

  CommandLine program_;
  std::string device_ = "sim";
  std::int64_t seed_ = 0;
  std::int64_t jobs_ = usable_cores();
  bool skips_checks_ = false;
  std::string lcov_;
};

}  // namespace

std::unique_ptr<Command> exec_command() { return std::make_unique<ExecCommand>(); }

}  // namespace lockstep::checker
