#include "checker/run/pool.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include "checker/device/driver.hpp"
#include "checker/system/files.hpp"
#include "checker/system/installation.hpp"
#include "checker/system/memory.hpp"

namespace lockstep::checker {
namespace {

using namespace std::chrono_literals;

constexpr auto poll_interval = 100ms;

// Loading a large library, and compiling its PTX for a GPU, is slow.
constexpr auto load_timeout = 300s;

// The timeout doubles at this many elements, and grows with their square root. In proportion, a
// hang on the largest tensors would take hours to show.
constexpr double elements_per_timeout = 4e6;

// A product or a sort takes the simulator far longer than its size suggests.
constexpr double timeouts_with_progress = 1000;

// In units of one element. A worker's queue holds some 20 ms of work.
constexpr std::int64_t queue_cost = 12'000'000;

// What a worker may hold beside its cases' tensors.
constexpr std::int64_t working_memory = 200 << 20;

Finding cause_of_death(int status, bool was_in_target) {
  const std::string how = WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                              : fmt::format("exit status {}", WEXITSTATUS(status));
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
    return {Verdict::error, "worker killed", "the worker was killed, perhaps for lack of memory"};
  }
  if (was_in_target) return {Verdict::crash, how, "the process ended in the target's code: " + how};
  return {Verdict::error, "worker crashed",
          "the worker ended outside the target's code, which may have damaged its memory: " + how};
}

}  // namespace

Pool::Pool(WorkerSetup setup, int jobs, Seconds timeout, std::int64_t memory)
    : setup_(std::move(setup)),
      jobs_(jobs),
      cores_(jobs != 0 ? jobs : usable_cores()),
      timeout_(timeout),
      memory_(memory),
      free_memory_(free_memory()),
      workers_(1) {
  Worker& first = workers_.front();
  start(first);
  while (!first.has_greeted) {
    const Seconds elapsed = wait();
    hear(first, {});
    watch(first, elapsed, {});
  }
  idle_memory_ = held_by(first) + working_memory;
  if (greeting_.optimises) timeout_ *= 10;  // a call may run a compiler
  provenance_ = greeting_.provenance;
  if (!greeting_.libraries.empty()) provenance_.build.binary_hash = hash_files(greeting_.libraries);
  setup_.device = DeviceChoice::parse(provenance().device.name);
  if (greeting_.gpus.size() > 1 && jobs_ != 1) {
    gpus_ = greeting_.gpus;
    first.gpu = std::exchange(provenance_.device.name, "gpu");
  }
  // Processes take turns on a GPU, and each turn costs more than a small case.
  const int gpus = std::max<int>(gpus_.size(), 1);
  if (jobs_ == 0) jobs_ = setup_.device.kind == DeviceChoice::Kind::gpu ? gpus : cores_;
}

void Pool::start(Worker& worker) {
  WorkerSetup own = setup_;
  if (!gpus_.empty()) {
    worker.gpu = gpus_[(&worker - workers_.data()) % gpus_.size()];
    own.device = DeviceChoice::parse(worker.gpu);
  }
  if (before_fork_) before_fork_();
  worker.process = std::make_unique<WorkerProcess>(own);
}

void Pool::start_all() {
  workers_.resize(jobs_);
  for (Worker& worker : workers_) {
    if (!worker.process) start(worker);
  }
}

corpus::Catalog Pool::catalog() const {
  corpus::Catalog catalog(greeting_.declarations, greeting_.uses_cuda);
  catalog.use_device(setup_.device.kind == DeviceChoice::Kind::cpu);
  return catalog;
}

void Pool::run(std::span<const PlannedCase> cases, const ResultSink& sink,
               const std::function<bool()>& goes_on, std::function<void()> before_fork) {
  before_fork_ = std::move(before_fork);
  for (const PlannedCase& planned : cases) waiting_.push_back(&planned);
  workers_.resize(std::clamp<std::size_t>(cases.size(), 1, jobs_));
  while (run_waiting(sink, goes_on) && !deferred_.empty()) resume_deferred();
}

bool Pool::run_waiting(const ResultSink& sink, const std::function<bool()>& goes_on) {
  for (unanswered_ = waiting_.size(); unanswered_ > 0;) {
    if (!goes_on()) return false;
    for (Worker& worker : workers_) feed(worker);
    const Seconds elapsed = wait();
    for (Worker& worker : workers_) {
      if (worker.process) hear(worker, sink);
      if (worker.process) watch(worker, elapsed, sink);
    }
  }
  return true;
}

// With as many workers as leave room for the smallest.
void Pool::resume_deferred() {
  const std::int64_t least = std::ranges::min(deferred_, {}, &Deferred::needed_bytes).needed_bytes;
  do {
    workers_.pop_back();
  } while (workers_.size() > 1 && memory_for(workers_.size()) < least);
  std::erase_if(deferred_, [&](const Deferred& deferred) {
    const bool fits = workers_.size() == 1 || deferred.needed_bytes <= memory_for(workers_.size());
    if (fits) waiting_.push_back(deferred.planned);
    return fits;
  });
}

// For each. A sixteenth is left for other processes, and for the time between two looks at a
// worker.
std::int64_t Pool::memory_for(std::size_t workers) const {
  const auto count = static_cast<std::int64_t>(workers);
  const std::int64_t share = free_memory_ / 16 * 15 / count;
  const std::int64_t usable = std::max(share - idle_memory_, share / 4);
  return memory_ != 0 ? std::min(memory_ / count, usable) : usable;
}

std::int64_t Pool::held_by(const Worker& worker) const {
  return held_memory(worker.process->pid(), std::holds_alternative<FrameworkSpec>(setup_.target));
}

void Pool::feed(Worker& worker) {
  // Near the end, queues shorten so that workers finish together.
  while (!waiting_.empty() && worker.sent_cost < queue_cost &&
         worker.sent.size() <= waiting_.size() / workers_.size()) {
    if (!worker.process) start(worker);
    worker.process->channel().queue(waiting_.front()->text);
    worker.sent_cost += waiting_.front()->cost();
    worker.sent.push_back(waiting_.front());
    waiting_.pop_front();
  }
  if (!worker.process) return;
  Activity& activity = worker.process->activity();
  activity.allowance.share = memory_for(workers_.size());
  activity.allowance.whole = memory_for(1);
  activity.threads = cores_ / static_cast<int>(std::min(unanswered_, workers_.size()));
  worker.process->channel().flush();
}

// Gives the time that has passed, less any for which the whole job was suspended.
Pool::Seconds Pool::wait() {
  const auto start = std::chrono::steady_clock::now();
  // Waking for each small answer would take a core from the workers.
  const auto has_plenty = [](const Worker& worker) {
    return worker.sent_cost >= queue_cost / 2 && worker.sent.size() > 16;
  };
  if (std::ranges::all_of(workers_, has_plenty)) std::this_thread::sleep_for(2ms);

  std::vector<pollfd> sockets;
  for (const Worker& worker : workers_) {
    if (worker.process) sockets.push_back({worker.process->channel().socket(), POLLIN});
  }
  poll(sockets.data(), sockets.size(), poll_interval / 1ms);
  return std::min<Seconds>(std::chrono::steady_clock::now() - start, 2 * poll_interval);
}

void Pool::hear(Worker& worker, const ResultSink& sink) {
  Channel& channel = worker.process->channel();
  const bool is_open = channel.fill();
  while (const auto message = channel.take()) {
    if (!std::exchange(worker.has_greeted, true)) {
      Greeting greeting;
      decode(*message, greeting);
      // Another user may have filled one of the GPUs, or hold it alone.
      if (!greeting.failure.empty() && !gpus_.empty() && worker.gpu != gpus_.front()) {
        if (std::erase(gpus_, worker.gpu) > 0)
          fmt::println(stderr, "Going on without {}: {}", worker.gpu, greeting.failure);
        return retire(worker);
      }
      if (greeting.lack == Greeting::Lack::gpu) throw NoGpu(greeting.failure);
      if (greeting.lack == Greeting::Lack::framework) throw NotInstalled(greeting.failure);
      if (!greeting.failure.empty()) throw LoadFailure(greeting.failure);
      greeting_ = std::move(greeting);
      continue;
    }
    Answer reply;
    decode(*message, reply);
    answer(worker, std::move(reply.result), reply.needed_bytes, sink);
    if (reply.is_last) return retire(worker);
  }
  if (is_open) return;
  const int status = worker.process->stop();
  bury(worker, cause_of_death(status, worker.process->activity().is_in_target()), sink);
}

void Pool::watch(Worker& worker, Seconds elapsed, const ResultSink& sink) {
  // No estimate covers what a target or a reference takes for itself.
  worker.silent += elapsed;
  if (worker.has_greeted && !worker.sent.empty() && worker.silent >= poll_interval) {
    worker.silent = 0s;
    const std::int64_t taken = held_by(worker) - idle_memory_;
    if (taken > memory_for(workers_.size()))
      return bury(worker, lack_of_memory({taken, memory_for(1), "host"}), sink, taken);
  }

  Activity& activity = worker.process->activity();
  const std::uint64_t crossings = activity.crossings;
  const bool is_same_call =
      std::exchange(worker.crossings, crossings) == crossings && crossings % 2 == 1;
  worker.stuck = is_same_call ? worker.stuck + elapsed : 0s;
  const std::uint64_t progress = std::atomic_ref(activity.progress).load();
  const bool has_stalled = std::exchange(worker.progress, progress) == progress && is_same_call;
  worker.stalled = has_stalled ? worker.stalled + elapsed : 0s;
  const Seconds limit =
      worker.has_greeted
          ? timeout_ *
                (1 + std::sqrt(static_cast<double>(activity.elements) / elements_per_timeout))
          : load_timeout;
  // A small call that launches kernels for ever has no such excuse.
  const double allowed =
      std::clamp(static_cast<double>(activity.elements) / 1e4, 1.0, timeouts_with_progress);
  if (worker.stalled < limit && worker.stuck < limit * allowed) return;
  bury(worker,
       {Verdict::timeout, "no answer",
        fmt::format("the call did not end within {:.3g} s", limit.count())},
       sink);
}

void Pool::bury(Worker& worker, const Finding& finding, const ResultSink& sink,
                std::int64_t needed_bytes) {
  if (!worker.has_greeted) throw LoadFailure("cannot load the target: " + finding.message);
  worker.process->stop();
  const Activity& activity = worker.process->activity();
  if (const std::uint64_t in_hand = activity.finished - worker.answers;
      in_hand < worker.sent.size()) {
    const auto blamed = worker.sent.begin() + static_cast<std::ptrdiff_t>(in_hand);
    std::rotate(worker.sent.begin(), blamed, blamed + 1);
    answer(worker,
           {.step = activity.step,
            .op = activity.op.data(),
            .dtype = activity.dtype.data(),
            .findings = {finding},
            .microseconds = static_cast<std::int64_t>(worker.stuck / 1us)},
           needed_bytes, sink);
  }
  retire(worker);
}

void Pool::retire(Worker& worker) {
  waiting_.insert(waiting_.begin(), worker.sent.begin(), worker.sent.end());
  worker = {};
}

void Pool::answer(Worker& worker, Result result, std::int64_t needed_bytes,
                  const ResultSink& sink) {
  const PlannedCase& planned = *worker.sent.front();
  worker.sent.pop_front();
  worker.sent_cost -= planned.cost();
  --unanswered_;
  ++worker.answers;
  worker.silent = 0s;
  const bool may_fit_alone =
      needed_bytes <= memory_for(1) || setup_.device.kind == DeviceChoice::Kind::gpu;
  if (needed_bytes > 0 && workers_.size() > 1 && may_fit_alone)
    return deferred_.push_back({&planned, needed_bytes});
  result.case_id = planned.id;
  if (!worker.gpu.empty() && is_divergence(result.verdict()))
    result.findings.push_back({Verdict::pass, "one of several GPUs", "it ran on " + worker.gpu});
  sink(planned, std::move(result));
}

}  // namespace lockstep::checker
