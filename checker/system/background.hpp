#pragma once

#include <functional>
#include <future>
#include <thread>

namespace lockstep::checker {

// Does one job at a time on another thread. No thread is left after `wait`, so a fork is then safe.
class Background {
 public:
  // Both wait for the last job, and throw what it threw.
  void start(std::function<void()> job);
  void wait();

  [[nodiscard]] bool is_busy() const;

 private:
  std::future<void> done_;
  std::jthread thread_;
};

}  // namespace lockstep::checker
