#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <span>

#include "checker/run/plan.hpp"
#include "checker/run/worker_process.hpp"

namespace lockstep::checker {

// The target cannot be loaded, or the device cannot be used.
struct LoadFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Hands cases to worker processes, and replaces any that crashes, hangs or loses its device.
// Workers share the memory evenly. Cases that need more wait until the others are done, and then
// run on fewer workers. Several GPUs of one model get a worker each.
class Pool {
 public:
  using Seconds = std::chrono::duration<double>;
  using ResultSink = std::function<void(const PlannedCase&, Result)>;

  // Starts one worker, which settles the device. 0 jobs are as many as suit that, and 0 bytes
  // of memory what is free. Throws NoGpu, NotInstalled or LoadFailure.
  Pool(WorkerSetup setup, int jobs, Seconds timeout, std::int64_t memory = 0);

  [[nodiscard]] const Provenance& provenance() const { return provenance_; }

  [[nodiscard]] const std::vector<std::string>& modes() const { return greeting_.modes; }

  // What the target declares, in use for the device.
  [[nodiscard]] corpus::Catalog catalog() const;

  // Lets the other workers load the target while the caller plans.
  void start_all();

  [[nodiscard]] int cores() const { return cores_; }

  // Calls `goes_on` several times a second, and stops early if it gives false. `before_fork` must
  // end the caller's other threads.
  void run(std::span<const PlannedCase> cases, const ResultSink& sink,
           const std::function<bool()>& goes_on, std::function<void()> before_fork = {});

 private:
  struct Worker {
    std::unique_ptr<WorkerProcess> process;
    std::string gpu;  // where there are several
    bool has_greeted = false;
    std::deque<const PlannedCase*> sent;
    std::int64_t sent_cost = 0;
    std::uint64_t answers = 0;
    std::uint64_t crossings = 0;
    Seconds stuck{};  // how long it has been in the same call of the target
    std::uint64_t progress = 0;
    Seconds stalled{};  // how much of that the simulator has spent without progress
    Seconds silent{};   // since its last answer
  };

  struct Deferred {
    const PlannedCase* planned;
    std::int64_t needed_bytes;
  };

  bool run_waiting(const ResultSink& sink, const std::function<bool()>& goes_on);
  void resume_deferred();
  [[nodiscard]] std::int64_t memory_for(std::size_t workers) const;
  [[nodiscard]] std::int64_t held_by(const Worker& worker) const;
  void start(Worker& worker);
  void feed(Worker& worker);
  Seconds wait();
  void hear(Worker& worker, const ResultSink& sink);
  void watch(Worker& worker, Seconds elapsed, const ResultSink& sink);
  void bury(Worker& worker, const Finding& finding, const ResultSink& sink,
            std::int64_t needed_bytes = 0);
  void retire(Worker& worker);
  void answer(Worker& worker, Result result, std::int64_t needed_bytes, const ResultSink& sink);

  WorkerSetup setup_;
  std::function<void()> before_fork_;
  int jobs_;
  int cores_;
  Seconds timeout_;
  std::int64_t memory_;
  std::int64_t free_memory_;
  std::int64_t idle_memory_ = 0;  // of a worker, with room for its buffers
  Greeting greeting_;
  Provenance provenance_;
  std::vector<std::string> gpus_;
  std::vector<Worker> workers_;
  std::deque<const PlannedCase*> waiting_;
  std::vector<Deferred> deferred_;
  std::size_t unanswered_ = 0;
};

}  // namespace lockstep::checker
