#pragma once

#include <array>
#include <functional>
#include <memory>

#include "core/shape.hpp"

namespace lockstep {

inline constexpr int max_threads = 64;

// For later calls of for_each_piece. It starts at 1.
void set_thread_count(int count);

// What is left of a piece's work, and must follow that of the pieces before it.
using InOrder = std::function<void()>;

// Pieces start at multiples of their size from the first index, whatever the number of threads.
inline constexpr std::int64_t piece_size = 1 << 18;

// Calls `work` on pieces of `whole` from several threads, and what those calls give one at a time,
// in the pieces' order. A call from within another keeps to its own thread.
void for_each_piece(Range whole, const std::function<InOrder(Range)>& work,
                    std::int64_t size = piece_size);

// From 0, within for_each_piece.
int thread_number();

// A cache or cursor for each thread of for_each_piece.
template <class T>
class PerThread {
 public:
  T& get() {
    std::unique_ptr<T>& own = all_[thread_number()];
    if (!own) own = std::make_unique<T>();
    return *own;
  }

 private:
  std::array<std::unique_ptr<T>, max_threads> all_;
};

}  // namespace lockstep
