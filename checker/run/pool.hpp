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
class Pool {
 public:
  using Seconds = std::chrono::duration<double>;
  using ResultSink = std::function<void(const PlannedCase&, Result)>;

  // Starts one worker, which settles the device. 0 jobs are as many as suit that. Throws NoGpu,
  // NotInstalled or LoadFailure.
  Pool(WorkerSetup setup, int jobs, Seconds timeout);

  [[nodiscard]] const Provenance& provenance() const { return provenance_; }

  [[nodiscard]] const std::vector<std::string>& modes() const { return greeting_.modes; }

  // What the target declares, in use for the device.
  [[nodiscard]] corpus::Catalog catalog() const;

  // Calls `goes_on` several times a second, and stops early if it gives false.
  void run(std::span<const PlannedCase> cases, const ResultSink& sink,
           const std::function<bool()>& goes_on);

 private:
  struct Worker {
    std::unique_ptr<WorkerProcess> process;
    bool has_greeted = false;
    std::deque<const PlannedCase*> sent;
    std::int64_t sent_cost = 0;
    std::uint64_t crossings = 0;
    Seconds stuck{};  // how long it has been in the same call of the target
  };

  void feed(Worker& worker);
  Seconds wait();
  void hear(Worker& worker, const ResultSink& sink);
  void watch(Worker& worker, Seconds elapsed, const ResultSink& sink);
  void bury(Worker& worker, const Finding& finding, const ResultSink& sink);
  void retire(Worker& worker);
  void answer(Worker& worker, Result result, const ResultSink& sink);

  WorkerSetup setup_;
  int jobs_;
  Seconds timeout_;
  Greeting greeting_;
  Provenance provenance_;
  std::vector<Worker> workers_;
  std::deque<const PlannedCase*> waiting_;
  std::size_t unanswered_ = 0;
};

}  // namespace lockstep::checker
