#include "simulator/races/detector.hpp"

#include <algorithm>

#include "simulator/machine/block.hpp"

namespace lockstep::sim {
namespace {

constexpr int thread_bits = 1023 << thread_shift;
constexpr int warp_bits = (1023 - 31) << thread_shift;
constexpr std::size_t max_pending_reads = 2048;
constexpr std::size_t max_log_bytes = 16 << 20;
constexpr std::uint32_t site_limit = 1 << 20;

// Stamps four at a time, from any place in a track.
struct Fours {
  const Stamp* first;

  Wides operator[](std::int64_t part) const {
    return reinterpret_cast<Wides>(
        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(first) + part));
  }
};

void set_four(Stamp* first, std::int64_t part, Wides four) {
  std::memcpy(first + 4 * part, &four, sizeof four);
}

}  // namespace

void RaceDetector::start_launch(std::uint64_t global_budget) {
  watches_global_ = global_budget > 0;
  budget_ = global_budget;
  has_given_up_ = false;
  ++launches_;
  log_.clear();
  logged_offsets_.clear();
  programs_.clear();
  reported_.clear();
  ordering.start_launch(watches_global_);
}

// The statements of a launch's kernel and functions are numbered in one row.
inline std::uint32_t RaceDetector::first_site(const Program& program) {
  std::size_t first = 0;
  for (const Program* known : programs_) {
    if (known == &program) return first;
    first += known->sources.size();
  }
  programs_.push_back(&program);
  return first;
}

inline Stamp RaceDetector::stamp_of(const Warp& warp, const Instruction& instruction) {
  const Ordering::Thread thread = warp.ordered(0);
  const std::uint32_t site = first_site(warp.program()) + instruction.statement;
  return Stamp{thread.segment()} << 32 | Stamp{site % site_limit} << site_shift |
         Stamp{thread.number} << thread_shift | (instruction.is_strong ? strong_flag : 0);
}

// Whether the histories still fit with three tracks for this region.
bool RaceDetector::afford(Memory& memory, const Region& region, int shift) {
  std::uint64_t bytes = (region.size >> shift) * 3 * sizeof(Stamp);
  if (bytes < 1 << 16) return true;
  memory.for_each_allocation([&](const Region& other) {
    if (&other != &region) bytes += other.history.bytes_held();
  });
  if (bytes <= budget_) return true;
  has_given_up_ = true;
  watches_global_ = false;
  return false;
}

RaceDetector::Watch::Watch(const Warp& warp, const Instruction& instruction, Region& region,
                           std::uint64_t bytes, Intent intent)
    : detector_(*warp.block().detector), warp_(warp), region_(region), intent_(intent) {
  History& history = region.history;
  const bool has_logged = std::exchange(history.logged_in, 0) == detector_.launches_;
  const int shift =
      std::min(std::countr_zero(bytes | region.address), has_logged ? history.logged_shift : 63);
  if (!region.is_block_own && (history.cells() == 0 || shift < history.shift()) &&
      !detector_.afford(warp.block().launch.memory, region, shift))
    return;
  const History::Track logged_track = history.logged_track;
  history.prepare(region.size, shift, detector_.ordering.era());
  shift_ = history.shift();
  cells_ = bytes >> shift_;

  const Ordering::Thread thread = warp.ordered(0);
  first_ = detector_.stamp_of(warp, instruction);
  barrier_ = thread.block.barrier;
  synced_ = thread.warp().synced;
  floor_ = region.is_block_own ? barrier_ : detector_.ordering.launch_start();
  exclusive_ = region.is_block_own ? 0 : thread.block.exclusive;

  if (has_logged) take_logged(logged_track);
  if (intent == Intent::write && !history.pending.empty()) take_pending_reads();

  // Lanes of one write can meet each other, so its track is opened before it is searched.
  own_track_ =
      history.open(intent == Intent::write ? History::writes : History::reads, thread.segment());
  rivals_[History::writes] = history.since(History::writes, floor_);
  if (intent == Intent::read) return;
  for (const History::Track track : {History::reads, History::other_reads})
    rivals_[track] = history.since(track, floor_);
}

template <class Stamps>
inline auto RaceDetector::Watch::is_plainly_before(Stamps earlier, Stamps own) const {
  const auto segment = (earlier >> 32) & 0xffffffff;
  const Stamps difference = earlier ^ own;
  const auto is_behind = (segment < barrier_) | ((difference & thread_bits) == 0) |
                         (((difference & warp_bits) == 0) & (segment < synced_));
  return (segment < floor_) | ((segment >= exclusive_) & is_behind);
}

// A read takes the place of one that precedes it, and otherwise stands beside it.
inline void RaceDetector::Watch::put(std::uint64_t cell, Stamp own) {
  if (intent_ == Intent::write || is_plainly_before(own_track_[cell], own)) {
    own_track_[cell] = own;
  } else {
    region_.history.open(History::other_reads, segment_of(own))[cell] = own;
  }
}

bool RaceDetector::Watch::run(std::uint64_t first_offset) {
  if (cells_ == 0) return true;
  const std::uint64_t first = first_offset >> shift_;
  const auto parts = static_cast<std::int64_t>(cells_) * warp_size / 4;
  const auto stamps_of = [own = static_cast<std::int64_t>(first_),
                          spread = std::countr_zero(cells_)](std::int64_t part) {
    using Places [[gnu::vector_size(32)]] = std::uint64_t;
    return reinterpret_cast<Wides>((Places{0, 1, 2, 3} + 4 * part) >> spread << thread_shift) + own;
  };
  const auto all_precede = [&](const Stamp* track) {
    const Fours fours{track + first};
    Wides doubts{};
    for (std::int64_t part = 0; part < parts; ++part)
      doubts |= (((fours[part] >> 32) & 0xffffffff) >= floor_);
    if (is_zero(doubts)) return true;
    doubts = Wides{};
    for (std::int64_t part = 0; part < parts; ++part)
      doubts |= ~is_plainly_before(fours[part], stamps_of(part));
    return is_zero(doubts);
  };
  for (const Stamp* track : rivals_) {
    if (track != nullptr && !all_precede(track)) return false;
  }
  Stamp* const own = own_track_ + first;
  if (intent_ == Intent::write || all_precede(own_track_)) {
    for (std::int64_t part = 0; part < parts; ++part) set_four(own, part, stamps_of(part));
    return true;
  }
  Stamp* const others = region_.history.open(History::other_reads, segment_of(first_)) + first;
  for (std::int64_t part = 0; part < parts; ++part) {
    const Wides old = Fours{own}[part];
    const Wides replaces = is_plainly_before(old, stamps_of(part));
    set_four(others, part, replaces != 0 ? Fours{others}[part] : stamps_of(part));
    set_four(own, part, replaces != 0 ? stamps_of(part) : old);
  }
  return true;
}

template <class Address>
bool RaceDetector::Watch::scattered(LaneMask lanes, const Address* addresses, std::uint64_t bias) {
  if (cells_ == 0) return true;
  // Most writes are the launch's first access to their cell.
  if (intent_ == Intent::write && cells_ == 1 && rivals_[History::reads] == nullptr &&
      rivals_[History::other_reads] == nullptr) {
    Stamp* const track = own_track_;
    const auto [first, oldest, shift] = std::tuple(first_, Stamp{floor_} << 32, shift_);
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = first_lane(lanes);
      Stamp& cell = track[(addresses[lane] + bias) >> shift];
      if (cell >= oldest) break;
      cell = first + (static_cast<Stamp>(lane) << thread_shift);
    }
  }
  const bool is_quiet_read = intent_ == Intent::read && rivals_[History::writes] == nullptr;
  std::uint64_t previous = ~std::uint64_t{0};
  for (int repeats = 0; lanes != 0; lanes &= lanes - 1) {
    const int lane = first_lane(lanes);
    const std::uint64_t first = (addresses[lane] + bias) >> shift_;
    repeats = std::exchange(previous, first) == first ? repeats + 1 : 0;
    // A third reader in a row would only replace the second.
    if (repeats > 1 && is_quiet_read) continue;
    const Stamp own = first_ + (static_cast<Stamp>(lane) << thread_shift);
    for (std::uint64_t cell = first; cell < first + cells_; ++cell) {
      for (const Stamp* track : rivals_) {
        if (track != nullptr &&
            ((track[cell] & own & strong_flag) | is_plainly_before(track[cell], own)) == 0)
          return false;
      }
      put(cell, own);
    }
  }
  return true;
}

template bool RaceDetector::Watch::scattered(LaneMask, const std::uint32_t*, std::uint64_t);
template bool RaceDetector::Watch::scattered(LaneMask, const std::uint64_t*, std::uint64_t);

void RaceDetector::Watch::take_pending_reads() {
  History& history = region_.history;
  if (segment_of(history.pending.back().first) < barrier_) return history.pending.clear();
  Watch earlier = *this;
  earlier.intent_ = Intent::read;
  earlier.cells_ = 4 >> shift_;
  earlier.rivals_ = {};
  for (const History::PendingRead& read : history.pending) {
    earlier.first_ = read.first;
    earlier.synced_ = read.synced;
    earlier.own_track_ = history.open(History::reads, segment_of(read.first));
    earlier.scattered(read.lanes, read.offsets.data());
  }
  history.pending.clear();
}

void RaceDetector::Watch::take_logged(History::Track track) {
  Watch earlier = *this;
  earlier.intent_ = track == History::writes ? Intent::write : Intent::read;
  earlier.rivals_ = {};
  for (const Logged& access : detector_.log_) {
    if (access.region != &region_) continue;
    earlier.cells_ = access.bytes >> shift_;
    earlier.first_ = access.first;
    earlier.barrier_ = access.barrier;
    earlier.synced_ = access.synced;
    earlier.exclusive_ = access.exclusive;
    earlier.own_track_ = region_.history.open(track, segment_of(access.first));
    if (access.step == no_step) {
      earlier.scattered(access.lanes, detector_.logged_offsets_[access.start].data());
    } else if (access.step != 0 && access.lanes == all_lanes) {
      earlier.run(access.start);
    } else {
      LaneOffsets offsets{};
      std::uint32_t next = 0;
      for_each_lane(access.lanes,
                    [&](int lane) { offsets[lane] = std::exchange(next, next + access.step); });
      earlier.scattered(access.lanes, offsets.data(), access.start);
    }
  }
}

bool RaceDetector::log(const Warp& warp, const Instruction& instruction, Region& region,
                       Intent intent, LaneMask lanes, std::uint64_t bytes,
                       const std::uint64_t* addresses, std::uint64_t bias, std::uint8_t step) {
  History& history = region.history;
  const History::Track track = intent == Intent::write ? History::writes : History::reads;
  if (history.since(History::writes, ordering.launch_start()) != nullptr ||
      history.since(History::reads, ordering.launch_start()) != nullptr ||
      (history.logged_in == launches_ && history.logged_track != track) ||
      region.size > UINT32_MAX ||
      log_.size() * sizeof(Logged) + logged_offsets_.size() * sizeof(LaneOffsets) > max_log_bytes)
    return false;
  history.logged_track = track;
  const int shift = std::countr_zero(bytes);
  const bool is_first = std::exchange(history.logged_in, launches_) != launches_;
  history.logged_shift = is_first ? shift : std::min(shift, history.logged_shift);

  const Ordering::Thread thread = warp.ordered(0);
  const std::uint64_t start =
      step != no_step ? addresses[first_lane(lanes)] + bias : logged_offsets_.size();
  log_.emplace_back(&region, stamp_of(warp, instruction), thread.block.barrier,
                    thread.warp().synced, thread.block.exclusive, lanes,
                    static_cast<std::uint32_t>(start), static_cast<std::uint8_t>(bytes), step);
  if (step != no_step) return true;
  LaneOffsets offsets;
  for (int lane = 0; lane < warp_size; ++lane)
    offsets[lane] = static_cast<std::uint32_t>(addresses[lane] + bias);
  logged_offsets_.push_back(offsets);
  return true;
}

bool RaceDetector::read_shared_words(const Warp& warp, const Instruction& instruction,
                                     LaneMask lanes, const std::uint32_t* offsets) {
  Block& block = warp.block();
  History& history = block.shared().history;
  history.prepare(block.shared().size, 2, ordering.era());
  std::vector<History::PendingRead>& pending = history.pending;
  if (!pending.empty() && segment_of(pending.back().first) < block.order.barrier) pending.clear();
  if (history.since(History::writes, block.order.barrier) != nullptr ||
      pending.size() == max_pending_reads)
    return Watch(warp, instruction, block.shared(), 4, Intent::read).scattered(lanes, offsets);
  pending.push_back({stamp_of(warp, instruction), warp.ordered(0).warp().synced, lanes,
                     *reinterpret_cast<const std::array<std::uint32_t, warp_size>*>(offsets)});
  return true;
}

bool RaceDetector::Watch::conflicts(const Stamp* track, std::uint64_t cell, int lane) const {
  return track != nullptr && (track[cell] & first_ & strong_flag) == 0 &&
         segment_of(track[cell]) >= floor_ &&
         !detector_.ordering.precedes(track[cell], track != rivals_[History::writes],
                                      warp_.ordered(lane), region_.is_block_own);
}

void RaceDetector::Watch::lane(int lane, std::uint64_t offset, Change change) {
  const std::uint64_t first = offset >> shift_;
  for (std::uint64_t cell = first; cell < first + cells_; ++cell) {
    Stamp own = first_ + (static_cast<Stamp>(lane) << thread_shift);
    if (conflicts(rivals_[History::writes], cell, lane)) {
      const Stamp earlier = rivals_[History::writes][cell];
      if (intent_ == Intent::read ? (earlier & forgiving_flag) == 0 : change != Change::none)
        detector_.report(warp_, lane, region_, offset, intent_, earlier, Intent::write);
      // The first of two equal writes is lost here, though its thread may go on to read.
      if (change == Change::none) own |= forgiving_flag;
    } else if (change == Change::none && rivals_[History::writes] != nullptr) {
      own |= rivals_[History::writes][cell] & forgiving_flag;
    }
    for (const History::Track track : {History::reads, History::other_reads}) {
      if (change == Change::some && conflicts(rivals_[track], cell, lane))
        detector_.report(warp_, lane, region_, offset, intent_, rivals_[track][cell], Intent::read);
    }
    put(cell, change == Change::swap ? own | forgiving_flag : own);
  }
}

void RaceDetector::report(const Warp& warp, int lane, const Region& region, std::uint64_t offset,
                          Intent intent, Stamp earlier, Intent earlier_intent) {
  const Site site = warp.site(lane);
  const std::uint32_t own = first_site(*site.program) + site.statement;
  if (!reported_.insert({std::min(own, site_of(earlier)), std::max(own, site_of(earlier))}).second)
    return;

  Block& block = warp.block();
  Site other{site.program, site_of(earlier),
             region.is_block_own ? block.index
                                 : unravel(ordering.block_of(earlier), block.launch.shape.grid),
             unravel(thread_of(earlier), block.launch.shape.block)};
  for (const Program* program : programs_) {
    other.program = program;
    if (other.statement < program->sources.size()) break;
    other.statement -= program->sources.size();
  }
  const auto verb = [](Intent kind) { return kind == Intent::read ? "read" : "write"; };
  block.report(
      Fault(LOCKSTEP_SIM_SYNC, intent == earlier_intent ? "write-write race" : "read-write race",
            fmt::format("race at byte {} of {}: a {} {}, and a {} {}", offset - region.low,
                        region.name, verb(intent), site.describe(), verb(earlier_intent),
                        other.describe())),
      site.source_line() + other.source_line());
}

}  // namespace lockstep::sim
