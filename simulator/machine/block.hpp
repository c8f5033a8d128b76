#pragma once

#include <deque>

#include "simulator/machine/warp.hpp"
#include "simulator/races/detector.hpp"

namespace lockstep::sim {

// Few, since kernels often size their grids by it, and each block costs time here.
inline constexpr int multiprocessors = 4;

struct LaunchShape {
  Dim3 grid{1, 1, 1};
  Dim3 block{1, 1, 1};
  std::uint64_t dynamic_shared_bytes = 0;
  std::uint64_t workspace = 0;  // the address through which a cooperative grid synchronises

  [[nodiscard]] std::uint32_t threads() const { return block[0] * block[1] * block[2]; }
  [[nodiscard]] std::uint64_t blocks() const { return std::uint64_t{grid[0]} * grid[1] * grid[2]; }
};

struct Settings {
  bool checks_races = true;
  std::uint64_t race_memory = std::uint64_t{128} << 20;  // for the histories of global memory
  std::uint64_t seed = 0;                                // 0 keeps warps and blocks in order
  int threads = 1;
  std::uint64_t stack_bytes = 16 << 10;
  std::uint64_t* progress = nullptr;
};

// What all blocks of a launch have in common.
struct Launch {
  const Program& program;
  Memory& memory;
  LaunchShape shape;
  const Settings& settings;
  bool is_parallel;
  std::uint64_t number;  // from 1
};

// A finding after which the kernel goes on. Of those with equal keys, one is kept.
struct Report {
  std::string key;
  Fault fault;
  std::uint64_t turn;
};

// What different host threads write must not share a cache line.
inline constexpr std::size_t apart = 128;

// A warp that exits hands its file to the next, which keeps that file in the processor's cache.
struct alignas(apart) FilePool {
  std::deque<RegisterFile> all;
  std::vector<RegisterFile*> idle;
};

// Runs the warps of a block, each until it waits. One object serves block after block.
class alignas(apart) Block {
 public:
  Block(const Launch& launch, FilePool& files, RaceDetector* detector,
        std::vector<Report>& reports);

  // As the block that has this turn in the launch.
  void start(std::uint64_t turn, bool is_alone);

  // Runs until all warps have exited, which gives true, or until one has had a long turn.
  bool run();

  // Never null: an address outside all regions finds an empty one.
  Region& find(std::uint64_t address) {
    if (Memory::is_in(ptx::Space::shared, address)) return shared_;
    return Memory::is_in(ptx::Space::local, address) ? local : launch.memory.find(address);
  }

  Region& shared() { return shared_; }

  // Counts lanes at a barrier that do not wait there.
  void arrive(const Warp& warp, LaneMask lanes, std::uint32_t barrier);

  void report(Fault fault, const std::string& key);

  // Equal for two moments only if no thread has got anywhere in between.
  [[nodiscard]] std::uint64_t fingerprint() const;
  [[noreturn]] void report_endless_wait();

  // The predicates given to a reducing barrier.
  struct Tally {
    std::uint32_t threads = 0;
    std::uint32_t true_threads = 0;
  };

  static constexpr std::uint32_t barrier_count = 16;

  const Launch& launch;
  RaceDetector* const detector;  // null if races are not checked
  Region local;
  std::uint64_t number = 0;
  Dim3 index{};
  BlockOrder order;
  std::array<Tally, barrier_count> open_tallies;
  std::array<Tally, barrier_count> closed_tallies;
  std::uint64_t clock = 0;
  std::uint32_t polls = 0;   // reads of memory that another thread may change, in this turn
  bool has_written = false;  // in this turn, to memory that other threads can see

 private:
  struct Barrier {
    std::uint32_t arrived = 0;
    Knowledge known = 0;
  };

  void run_warp(Warp& warp);
  bool release_barriers();
  bool release_counted_barriers();
  void release(std::uint32_t barrier, std::uint32_t count);
  void check_convergence();

  FilePool& files_;
  std::vector<Report>& reports_;
  std::uint64_t turn_ = 0;
  Region shared_;
  std::vector<Warp> warps_;
  std::vector<Warp*> running_;
  std::array<Barrier, barrier_count> barriers_;
};

inline Ordering::Thread Warp::ordered(int lane) const {
  return {block_->order, first_thread_ + lane};
}

// A counter-based random number.
constexpr std::uint64_t scramble(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed ^ (index + 1) * 0x9e3779b97f4a7c15;
  for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
  return bits ^ bits >> 32;
}

}  // namespace lockstep::sim
