#include "checker/system/background.hpp"

namespace lockstep::checker {

void Background::start(std::function<void()> job) {
  wait();
  std::packaged_task<void()> task(std::move(job));
  done_ = task.get_future();
  thread_ = std::jthread(std::move(task));
}

void Background::wait() {
  thread_ = {};
  if (done_.valid()) done_.get();
}

bool Background::is_busy() const {
  return done_.valid() && done_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

}  // namespace lockstep::checker
