#pragma once

#include <array>
#include <vector>

#include "simulator/machine/shadow.hpp"

namespace lockstep::sim {

// A stretch of a warp's run between two synchronisations. Numbers only grow, from 1.
using Segment = std::uint32_t;

// One access. From the top: its segment, 20 bits of site, 10 of thread, and two flags.
using Stamp = std::uint64_t;

inline constexpr Stamp strong_flag = 1;     // atomic, volatile or relaxed
inline constexpr Stamp forgiving_flag = 2;  // a write that no read races with
inline constexpr int thread_shift = 2;
inline constexpr int site_shift = 12;

constexpr Segment segment_of(Stamp stamp) { return stamp >> 32; }
constexpr std::uint32_t thread_of(Stamp stamp) { return (stamp >> thread_shift) & 1023; }
constexpr std::uint32_t site_of(Stamp stamp) {
  return static_cast<std::uint32_t>(stamp) >> site_shift;
}

// The latest accesses to each cell of a region. A cell is as large as the smallest access so far.
// Two reads are enough to show a race, since a writer differs from at least one of two readers.
class History {
 public:
  enum Track : std::uint8_t { writes, reads, other_reads };

  // Makes cells no larger than 2^shift bytes, and forgets the stamps of another era.
  void prepare(std::uint64_t region_bytes, int shift, std::uint64_t era) {
    if (shift < shift_ || era != era_) refine(region_bytes, shift, era);
  }

  [[nodiscard]] int shift() const { return shift_; }
  [[nodiscard]] std::uint64_t cells() const { return cells_; }
  [[nodiscard]] std::uint64_t bytes_held() const;

  // Null unless the track has a stamp from this segment or later.
  [[nodiscard]] const Stamp* since(Track track, Segment floor) const {
    return latest_[track] >= floor ? stamps_[track].get() : nullptr;
  }

  [[nodiscard]] bool has(Track track) const { return stamps_[track] != nullptr; }

  // For stamps of this segment to be put in.
  Stamp* open(Track track, Segment segment) {
    if (!stamps_[track]) stamps_[track] = new_track(cells_);
    if (segment > latest_[track]) latest_[track] = segment;
    return stamps_[track].get();
  }

  // Words that a warp has read, but that have no stamps yet.
  struct PendingRead {
    Stamp first;  // lane 0's
    Segment synced;
    std::uint32_t lanes;
    std::array<std::uint32_t, 32> offsets;
  };
  std::vector<PendingRead> pending;

  // The launch in which the detector has logged accesses that have no stamps yet. They are all for
  // one track, and need cells of this shift.
  std::uint64_t logged_in = 0;
  Track logged_track = reads;
  int logged_shift = 0;

 private:
  static Zeroed<Stamp> new_track(std::uint64_t cells);
  void refine(std::uint64_t region_bytes, int shift, std::uint64_t era);

  std::array<Zeroed<Stamp>, 3> stamps_;
  std::array<Segment, 3> latest_{};
  std::uint64_t cells_ = 0;
  std::uint64_t era_ = 0;
  int shift_ = 0;
};

}  // namespace lockstep::sim
