#include "simulator/machine/launcher.hpp"

#include <algorithm>
#include <cstring>
#include <lockstep/threads.hpp>

#include "simulator/machine/scheduler.hpp"

namespace lockstep::sim {
namespace {

// A smaller launch is over before another thread has started.
constexpr std::uint64_t least_parallel_threads = 1 << 14;

void pass_parameters(const Program& program, Region& parameters, void* const* arguments) {
  if (!parameters.reset(program.parameter_bytes, true))
    unsupported("there is no room for parameters");
  for (const Extent& parameter : program.parameters)
    std::memcpy(&parameters.data[parameter.offset], *arguments++, parameter.bytes);
  parameters.read_only = true;
}

// A history takes at least half as much memory as its region.
bool can_watch_global(Machine& machine, const LaunchShape& shape) {
  std::uint64_t writable = 0;
  if (machine.memory.used() > machine.settings.race_memory) {
    machine.memory.for_each_allocation(
        [&](const Region& region) { writable += region.read_only ? 0 : region.size; });
  }
  return writable <= machine.settings.race_memory && shape.blocks() < 1U << 31;
}

// The findings that one thread alone would have made.
void collect(std::deque<Scheduler>& schedulers, std::vector<Fault>& findings) {
  const Scheduler& first = *std::ranges::min_element(schedulers, {}, &Scheduler::failed_turn);
  std::vector<Report> reports;
  for (Scheduler& one : schedulers) std::ranges::move(one.reports, std::back_inserter(reports));
  if (schedulers.size() > 1) std::ranges::stable_sort(reports, {}, &Report::turn);
  std::set<std::string> keys;
  for (const Report& report : reports) {
    if ((schedulers.size() == 1 || report.turn <= first.failed_turn) &&
        keys.insert(report.key).second)
      findings.push_back(report.fault);
  }
  if (first.failure) std::rethrow_exception(first.failure);
}

}  // namespace

void Launcher::run(Machine& machine, const LaunchShape& shape, void* const* arguments) {
  const Settings& settings = machine.settings;
  pass_parameters(program_, machine.memory.parameters(), arguments);
  const bool watches_global = settings.checks_races && can_watch_global(machine, shape);
  const bool may_spread = !watches_global && program_.is_order_free &&
                          shape.blocks() * shape.threads() >= least_parallel_threads;
  const std::size_t threads =
      may_spread ? std::min<std::uint64_t>(settings.threads, shape.blocks()) : 1;
  const Launch launch{program_, machine.memory, shape, settings, threads > 1, ++launches_};

  BlockQueue queue(launch, threads);
  std::vector<RaceDetector> more_detectors(threads - 1);
  std::deque<Scheduler> schedulers;
  if (files_.size() < threads) files_.resize(threads);
  for (std::size_t i = 0; i < threads; ++i) {
    RaceDetector& detector = i == 0 ? machine.detector : more_detectors[i - 1];
    detector.start_launch(watches_global ? settings.race_memory : 0);
    schedulers.emplace_back(launch, queue, files_[i], settings.checks_races ? &detector : nullptr);
  }

  const auto share_shadows = [&](bool is_shared) {
    if (threads > 1)
      machine.memory.for_each_allocation([&](Region& one) { one.shadow.share(is_shared); });
  };
  share_shadows(true);
  std::vector<std::jthread> others;
  for (std::size_t i = 1; i < threads; ++i)
    move_off_this_core(others.emplace_back([&, i] { schedulers[i].run(); }));
  schedulers.front().run();
  others.clear();
  share_shadows(false);

  if (settings.checks_races && (!watches_global || machine.detector.has_given_up())) {
    machine.findings.emplace_back(
        LOCKSTEP_SIM_UNCHECKED, "race check dropped",
        fmt::format("{} was too large to be checked for all races", readable_name(program_.name)));
  }
  collect(schedulers, machine.findings);
}

}  // namespace lockstep::sim
