#include "simulator/races/ordering.hpp"

#include <algorithm>
#include <atomic>

namespace lockstep::sim {
namespace {

constexpr std::size_t max_facts = 1 << 21;
constexpr std::size_t max_segments = 1 << 23;  // of a launch that spans blocks

WarpOrder::Lane& lane_of(Ordering::Thread first, int lane = 0) {
  std::vector<WarpOrder::Lane>& lanes = first.warp().lanes;
  lanes.resize(warp_size);
  return lanes[first.number % warp_size + lane];
}

}  // namespace

void Ordering::forget() {
  facts_.resize(1);
  if (!released_.empty()) released_.clear();
  if (!known_bounds_.empty()) known_bounds_.clear();
}

void Ordering::start_launch(bool spans_blocks) {
  static std::atomic<std::uint64_t> eras = 0;
  if (era_ == 0 || next_ > 1U << 31) {
    era_ = ++eras;
    next_ = 1;
  }
  launch_start_ = next_;
  spans_blocks_ = spans_blocks;
  is_exhausted_ = false;
  blocks_.clear();
  forget();
}

void Ordering::start_block(BlockOrder& block, std::uint64_t number, std::size_t warps,
                           bool is_alone) {
  if (is_alone && !spans_blocks_) start_launch(false);
  if (is_alone && released_.empty()) forget();
  block.warps.clear();
  block = {.number = number, .exclusive = next_, .warps = std::move(block.warps)};
  block.warps.resize(warps);
  block.barrier = new_segment(block);
}

Segment Ordering::new_segment(const BlockOrder& block) {
  is_exhausted_ = is_exhausted_ || blocks_.size() == max_segments || next_ == ~Segment{0};
  if (is_exhausted_) return next_;
  if (spans_blocks_) blocks_.push_back(static_cast<std::uint32_t>(block.number));
  return next_++;
}

Knowledge Ordering::add(Fact fact) {
  is_exhausted_ = is_exhausted_ || facts_.size() == max_facts;
  if (is_exhausted_) return 0;
  fact.made = next_;
  facts_.push_back(fact);
  return static_cast<Knowledge>(facts_.size() - 1);
}

// The lanes of a warp, and the turns of a spin, ask for the same join again and again.
Knowledge Ordering::join(Knowledge known, Knowledge news) {
  if (news == 0 || news == known || std::ranges::count(facts_[known].parents, news) > 0)
    return known;
  if (known == 0 || std::ranges::count(facts_[news].parents, known) > 0) return news;
  if (facts_.back().parents == std::array{known, news} && facts_.back().lanes == 0)
    return static_cast<Knowledge>(facts_.size() - 1);
  return add({.parents = {known, news}});
}

void Ordering::pass_barrier(BlockOrder& block) {
  block.barrier = new_segment(block);
  block.has_passed_barrier = true;
  if (std::exchange(block.has_fenced, false)) block.published = block.barrier;
  Knowledge all = 0;
  for (const WarpOrder& warp : block.warps) {
    for (const WarpOrder::Lane& lane : warp.lanes) all = join(all, lane.known);
  }
  if (all == 0) return;
  for (WarpOrder& warp : block.warps) {
    warp.lanes.resize(warp_size);
    for (WarpOrder::Lane& lane : warp.lanes) lane.known = all;
  }
}

void Ordering::sync_lanes(Thread first, LaneMask lanes, bool is_whole_warp) {
  WarpOrder& warp = first.warp();
  if (!is_whole_warp) return learn(first, lanes, arrive(first, lanes, 0));
  warp.synced = warp.segment = new_segment(first.block);
  if (warp.lanes.empty()) return;
  Knowledge all = 0;
  for (const WarpOrder::Lane& lane : warp.lanes) {
    all = join(all, lane.known);
    if (lane.fenced != 0) warp.published = warp.synced;
  }
  for (WarpOrder::Lane& lane : warp.lanes) lane.known = all;
}

Knowledge Ordering::arrive(Thread first, LaneMask lanes, Knowledge earlier) {
  WarpOrder& warp = first.warp();
  warp.segment = new_segment(first.block);
  Knowledge known = 0;
  for_each_lane(lanes, [&](int lane) { known = join(known, lane_of(first, lane).known); });
  return add({first.block.number,
              0,
              warp.synced,
              warp.segment,
              first.number / warp_size,
              lanes,
              {earlier, known}});
}

void Ordering::learn(Thread first, LaneMask lanes, Knowledge knowledge) {
  for_each_lane(lanes, [&](int lane) {
    Knowledge& known = lane_of(first, lane).known;
    known = join(known, knowledge);
  });
}

void Ordering::fence(Thread first, LaneMask lanes) {
  WarpOrder& warp = first.warp();
  warp.segment = new_segment(first.block);
  warp.published = warp.synced;
  first.block.published = first.block.barrier;
  first.block.has_fenced = true;
  for_each_lane(lanes, [&](int lane) { lane_of(first, lane).fenced = warp.segment; });
}

void Ordering::release(Thread thread, const void* location) {
  if (thread.block.published == 0) return;
  const auto [known, fenced] = lane_of(thread);
  Knowledge& there = released_[location];
  there = add({thread.block.number,
               thread.block.published,
               thread.warp().published,
               fenced,
               thread.number / warp_size,
               lane_bit(static_cast<int>(thread.number % warp_size)),
               {known, there}});
}

void Ordering::release_reads(Thread thread, const void* location) {
  if (!thread.block.has_passed_barrier) return;
  // A warp looks back with all its lanes, and one of them sets the flag.
  Knowledge known = 0;
  for (const WarpOrder::Lane& lane : thread.warp().lanes) known = join(known, lane.known);
  Knowledge& there = released_[location];
  there = add({.block = thread.block.number,
               .parents = {known, there},
               .read_bound = thread.block.barrier});
}

void Ordering::acquire(Thread thread, const void* location) {
  const auto found = released_.find(location);
  if (found != released_.end()) learn(thread, 1, found->second);
}

bool Ordering::precedes(Stamp stamp, bool is_read, Thread thread, bool is_block_own) {
  const Segment segment = segment_of(stamp);
  if (segment < launch_start_ || is_exhausted_) return true;
  const std::uint64_t block = is_block_own ? thread.block.number : block_of(stamp);
  const WarpOrder& warp = thread.warp();
  if (block == thread.block.number) {
    const std::uint32_t other = thread_of(stamp);
    if (segment < thread.block.barrier || other == thread.number ||
        (other / warp_size == thread.number / warp_size && segment < warp.synced))
      return true;
  }
  return !warp.lanes.empty() && knows(lane_of(thread).known, block, stamp, is_read);
}

// Searches newer facts first, and none that is older than the access.
bool Ordering::knows(Knowledge knowledge, std::uint64_t block, Stamp stamp, bool is_read) {
  const Segment segment = segment_of(stamp);
  const std::uint64_t key =
      std::uint64_t{knowledge} << 32 | (is_read ? 1U << 31 : 0) | (block & INT32_MAX);
  if (const auto bound = known_bounds_.find(key);
      bound != known_bounds_.end() && segment < bound->second)
    return true;
  ++searches_;
  for (std::vector<Knowledge> pending{knowledge}; !pending.empty();) {
    Fact& fact = facts_[pending.back()];
    pending.pop_back();
    if (fact.made <= segment || std::exchange(fact.search, searches_) == searches_) continue;
    if (fact.block == block) {
      const Segment bound = std::max(fact.block_bound, is_read ? fact.read_bound : 0);
      if (segment < bound) return known_bounds_[key] = bound, true;
      const bool is_named = has_lane(fact.lanes, static_cast<int>(thread_of(stamp) % warp_size));
      if (thread_of(stamp) / warp_size == fact.warp &&
          segment < std::max(fact.warp_bound, is_named ? fact.lanes_bound : 0))
        return true;
    }
    const auto [older, newer] = std::minmax(fact.parents[0], fact.parents[1]);
    pending.insert(pending.end(), {older, newer});
  }
  return false;
}

}  // namespace lockstep::sim
