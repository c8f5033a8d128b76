#pragma once

#include "simulator/machine/block.hpp"

namespace lockstep::sim {

// Hands out a launch's blocks in order, a few at a time.
class alignas(apart) BlockQueue {
 public:
  BlockQueue(const Launch& launch, std::size_t takers);

  // From `first` up to `end`, which are equal once there are no more.
  struct Share {
    std::uint64_t first = 0;
    std::uint64_t end = 0;
  };
  Share take();

  // Earlier blocks still run, since one of them may fail too.
  void stop_at(std::uint64_t block);

 private:
  std::atomic<std::uint64_t> next_ = 0;
  std::atomic<std::uint64_t> end_;
  std::uint64_t share_;
};

// Runs blocks on one host thread. It keeps to one at a time unless that one waits for others, and
// then gives turns to as many as it takes.
class alignas(apart) Scheduler {
 public:
  Scheduler(const Launch& launch, BlockQueue& queue, FilePool& files, RaceDetector* detector);

  void run() noexcept;

  std::vector<Report> reports;
  std::exception_ptr failure;
  std::uint64_t failed_turn = ~std::uint64_t{0};

 private:
  bool admit();
  void give_turns();
  bool is_stuck();

  const Launch& launch_;
  BlockQueue& queue_;
  FilePool& files_;
  RaceDetector* detector_;
  BlockQueue::Share share_;
  std::vector<std::unique_ptr<Block>> resident_;
  std::unique_ptr<Block> spare_;
  std::uint64_t current_ = 0;
  std::uint64_t polling_rounds_ = 0;
  std::vector<std::uint64_t> fingerprints_;  // since the last write
};

}  // namespace lockstep::sim
