#pragma once

#include <sys/types.h>

#include <memory>

#include "checker/run/worker.hpp"

namespace lockstep::checker {

// A forked worker, which ends with this object or with this process, whichever is first.
class WorkerProcess {
 public:
  explicit WorkerProcess(const WorkerSetup& setup);
  ~WorkerProcess();
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;

  // It never blocks.
  Channel& channel() { return *channel_; }
  Activity& activity() { return *activity_; }
  [[nodiscard]] pid_t pid() const { return pid_; }

  // Ends the process if it still runs, and gives its status as waitpid does.
  int stop();

 private:
  Activity* activity_;
  std::unique_ptr<Channel> channel_;
  pid_t pid_ = 0;
};

}  // namespace lockstep::checker
