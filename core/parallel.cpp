#include "core/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>

namespace lockstep {
namespace {

int thread_count = 1;
thread_local int own_number = 0;
thread_local bool is_in_team = false;

// No exception may leave an OpenMP block, so the earliest piece's is kept for the caller.
void run_team(Range whole, std::int64_t pieces, const std::function<InOrder(Range)>& work) {
  std::atomic<int> joined = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
#pragma omp parallel num_threads(thread_count)
  {
    own_number = joined++;
    is_in_team = true;
#pragma omp for ordered schedule(static, 1)
    for (std::int64_t piece = 0; piece < pieces; ++piece) {
      const std::int64_t done = piece * piece_size;
      InOrder rest;
      try {
        if (!has_failed)
          rest = work({whole.first + done, std::min(piece_size, whole.count - done)});
      } catch (...) {
        rest = [error = std::current_exception()] { std::rethrow_exception(error); };
      }
#pragma omp ordered
      try {
        if (!has_failed) rest();
      } catch (...) {
        failure = std::current_exception();
        has_failed = true;
      }
    }
    own_number = 0;
    is_in_team = false;
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

void set_thread_count(int count) { thread_count = std::clamp(count, 1, max_threads); }

int thread_number() { return own_number; }

void for_each_piece(Range whole, const std::function<InOrder(Range)>& work) {
  const std::int64_t pieces = (whole.count + piece_size - 1) / piece_size;
  if (pieces >= 4 && thread_count > 1 && !is_in_team) return run_team(whole, pieces, work);
  for_each_chunk(whole, piece_size, [&](Range piece) { work(piece)(); });
}

}  // namespace lockstep
