#include "core/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <lockstep/threads.hpp>
#include <mutex>
#include <utility>

namespace lockstep {
namespace {

std::atomic<int> thread_count = 1;
thread_local int own_number = 0;
thread_local bool is_in_team = false;

// Threads run ahead of one that is held up, by a window of pieces. Taking turns strictly, as
// OpenMP's ordered loops do, is many times slower on a busy machine.
class Team {
 public:
  Team(Range whole, std::int64_t size, std::int64_t pieces,
       const std::function<InOrder(Range)>& work)
      : whole_(whole), size_(size), pieces_(pieces), work_(work), waiting_(16 + 2 * thread_count) {}

  void run() {
    std::vector<std::jthread> others;
    for (int number = 1; number < std::min<std::int64_t>(thread_count, pieces_); ++number)
      move_off_this_core(others.emplace_back([this, number] { take_part(number); }));
    take_part(0);
    others.clear();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void take_part(int number) {
    own_number = number;
    is_in_team = true;
    std::unique_lock lock(mutex_);
    try {
      while (!failure_ && started_ < pieces_) {
        started_ - finished_ < std::ssize(waiting_) ? do_piece(lock) : moved_on_.wait(lock);
      }
    } catch (...) {
      if (!lock) lock.lock();
      failure_ = std::current_exception();
      moved_on_.notify_all();
    }
    is_in_team = false;
  }

  void do_piece(std::unique_lock<std::mutex>& lock) {
    const std::int64_t piece = started_++;
    const std::int64_t done = piece * size_;
    lock.unlock();
    InOrder rest = work_({whole_.first + done, std::min(size_, whole_.count - done)});
    lock.lock();
    waiting_[piece % waiting_.size()] = std::move(rest);
    // An empty place means that its piece is at work, or that another thread is in this loop.
    while (const InOrder next = std::exchange(waiting_[finished_ % waiting_.size()], nullptr)) {
      lock.unlock();
      next();
      lock.lock();
      ++finished_;
      moved_on_.notify_all();
    }
  }

  Range whole_;
  std::int64_t size_;
  std::int64_t pieces_;
  const std::function<InOrder(Range)>& work_;
  std::mutex mutex_;
  std::condition_variable moved_on_;
  std::vector<InOrder> waiting_;
  std::int64_t started_ = 0;
  std::int64_t finished_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

void set_thread_count(int count) { thread_count = std::clamp(count, 1, max_threads); }

int thread_number() { return own_number; }

void for_each_piece(Range whole, const std::function<InOrder(Range)>& work, std::int64_t size) {
  const std::int64_t pieces = (whole.count + size - 1) / size;
  if (pieces >= 4 && thread_count > 1 && !is_in_team) return Team(whole, size, pieces, work).run();
  for_each_chunk(whole, size, [&](Range piece) { work(piece)(); });
}

}  // namespace lockstep
