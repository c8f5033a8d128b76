#pragma once

#include <unordered_map>
#include <vector>

#include "simulator/machine/lanes.hpp"
#include "simulator/races/history.hpp"

namespace lockstep::sim {

// A set of accesses that some thread knows to have happened. 0 is the empty set.
using Knowledge = std::uint32_t;

// In both of these, a segment stands for all accesses before it.
struct WarpOrder {
  Segment segment = 0;  // the current one, unless the block's barrier is later
  Segment synced = 0;
  Segment published = 0;  // what a flag that any lane sets will vouch for

  struct Lane {
    Knowledge known;
    Segment fenced;
  };
  std::vector<Lane> lanes;  // empty until there is something to keep
};

struct BlockOrder {
  std::uint64_t number = 0;
  Segment barrier = 0;
  Segment exclusive = 0;  // no other block has a segment from this one on
  Segment published = 0;
  bool has_passed_barrier = false;
  bool has_fenced = false;  // since the last barrier
  std::vector<WarpOrder> warps;
};

// Which accesses of a launch happen before which. Barriers of a block or a whole warp are just
// segment numbers. All else is a graph of knowledge, which only kernels that synchronise so build.
class Ordering {
 public:
  struct Thread {
    BlockOrder& block;
    std::uint32_t number;

    [[nodiscard]] WarpOrder& warp() const { return block.warps[number / warp_size]; }
    [[nodiscard]] Segment segment() const { return std::max(block.barrier, warp().segment); }
  };

  // Without `spans_blocks`, it serves shared memory alone.
  void start_launch(bool spans_blocks);
  void start_block(BlockOrder& block, std::uint64_t number, std::size_t warps, bool is_alone);
  void resume(BlockOrder& block) const { block.exclusive = next_; }

  void pass_barrier(BlockOrder& block);
  void sync_lanes(Thread first, LaneMask lanes, bool is_whole_warp);

  // For barriers of some warps: what those lanes have done and know, joined to `earlier`.
  Knowledge arrive(Thread first, LaneMask lanes, Knowledge earlier);
  void learn(Thread first, LaneMask lanes, Knowledge knowledge);

  // A strong write passes on what came before a fence, and a strong read of it takes that in.
  void fence(Thread first, LaneMask lanes);
  void release(Thread thread, const void* location);

  // Without a fence, a flag still vouches for the block's reads before its last barrier, whose
  // values have arrived. CUB's in-place selections rely on that.
  void release_reads(Thread thread, const void* location);
  void acquire(Thread thread, const void* location);
  [[nodiscard]] bool has_releases() const { return !released_.empty(); }

  // Whether an earlier access happens before what the thread does now.
  bool precedes(Stamp stamp, bool is_read, Thread thread, bool is_block_own);

  [[nodiscard]] std::uint64_t block_of(Stamp stamp) const {
    return blocks_[segment_of(stamp) - launch_start_];
  }
  [[nodiscard]] Segment launch_start() const { return launch_start_; }
  [[nodiscard]] std::uint64_t era() const { return era_; }
  [[nodiscard]] bool spans_blocks() const { return spans_blocks_; }

  // Once it is, nothing that it says can be trusted until the next launch.
  [[nodiscard]] bool is_exhausted() const { return is_exhausted_; }

 private:
  // The accesses of a block, of one of its warps and of some lanes there, each before a segment.
  struct Fact {
    std::uint64_t block = ~std::uint64_t{0};
    Segment block_bound = 0;
    Segment warp_bound = 0;
    Segment lanes_bound = 0;
    std::uint32_t warp = 0;
    LaneMask lanes = 0;
    std::array<Knowledge, 2> parents{};
    Segment read_bound = 0;  // of the block's reads alone
    Segment made = 0;
    std::uint32_t search = 0;
  };

  Segment new_segment(const BlockOrder& block);
  Knowledge add(Fact fact);
  Knowledge join(Knowledge known, Knowledge news);
  bool knows(Knowledge knowledge, std::uint64_t block, Stamp stamp, bool is_read);
  void forget();

  Segment next_ = 1;
  Segment launch_start_ = 1;
  std::uint64_t era_ = 0;
  bool spans_blocks_ = false;
  bool is_exhausted_ = false;
  std::vector<std::uint32_t> blocks_;  // by segment, from the launch's first
  std::vector<Fact> facts_;
  std::unordered_map<const void*, Knowledge> released_;
  std::unordered_map<std::uint64_t, Segment> known_bounds_;  // by knowledge, kind and block
  std::uint32_t searches_ = 0;
};

}  // namespace lockstep::sim
