#pragma once

#include <set>

#include "simulator/fault.hpp"
#include "simulator/machine/memory.hpp"
#include "simulator/races/ordering.hpp"

namespace lockstep::sim {

class Warp;
struct Instruction;

enum class Intent : std::uint8_t { read, write };

// Watches the accesses of the blocks that one host thread runs.
class alignas(128) RaceDetector {
 public:
  // With a budget of 0 for their histories, it leaves global memory unwatched.
  void start_launch(std::uint64_t global_budget);

  // The accesses of one instruction to one region.
  class Watch {
   public:
    Watch(const Warp& warp, const Instruction& instruction, Region& region, std::uint64_t bytes,
          Intent intent);

    // These two take the common cases quickly. If they give false, each lane must be taken alone.
    bool run(std::uint64_t first_offset);
    template <class Address>
    bool scattered(LaneMask lanes, const Address* addresses, std::uint64_t bias = 0);

    // A write that changes nothing is benign. A read may meet a swap, which checks what was read.
    enum class Change : std::uint8_t { some, none, swap };
    void lane(int lane, std::uint64_t offset, Change change = Change::some);

   private:
    friend class RaceDetector;

    void take_pending_reads();
    void take_logged(History::Track track);

    // For one stamp or four. Not being plainly before is no race yet.
    template <class Stamps>
    [[nodiscard]] auto is_plainly_before(Stamps earlier, Stamps own) const;
    [[nodiscard]] bool conflicts(const Stamp* track, std::uint64_t cell, int lane) const;
    void put(std::uint64_t cell, Stamp own);

    RaceDetector& detector_;
    const Warp& warp_;
    Region& region_;
    Intent intent_;
    std::uint64_t cells_ = 0;  // of one lane; 0 if the region is not watched
    int shift_ = 0;
    Stamp first_ = 0;  // lane 0's
    Segment floor_ = 0;
    Segment exclusive_ = 0;
    Segment barrier_ = 0;
    Segment synced_ = 0;
    std::array<const Stamp*, 3> rivals_{};  // the tracks that may hold a conflict
    Stamp* own_track_ = nullptr;
  };

  // As Watch::scattered. Until the block writes there again, such reads cannot race, so they are
  // only put aside; the next barrier usually makes them moot.
  bool read_shared_words(const Warp& warp, const Instruction& instruction, LaneMask lanes,
                         const std::uint32_t* offsets);

  // A launch mostly only reads a region, or only writes each of its bytes once. So plain reads of
  // global memory and first writes to it are only logged, until a region gets both, or a Watch.
  // Gives false if this access needs a Watch now. `step` is that between the active lanes'
  // addresses, or `no_step`.
  bool log(const Warp& warp, const Instruction& instruction, Region& region, Intent intent,
           LaneMask lanes, std::uint64_t bytes, const std::uint64_t* addresses, std::uint64_t bias,
           std::uint8_t step);
  static constexpr std::uint8_t no_step = 255;

  // Whether a Watch would do anything.
  [[nodiscard]] bool watches(const Region& region) const {
    return region.is_block_own ? region.thread_stride == 0 : watches_global_ && !region.read_only;
  }

  // Whether it has had to stop watching something in this launch.
  [[nodiscard]] bool has_given_up() const { return has_given_up_ || ordering.is_exhausted(); }

  Ordering ordering;

 private:
  using LaneOffsets = std::array<std::uint32_t, warp_size>;

  struct Logged {
    const Region* region;
    Stamp first;  // lane 0's
    Segment barrier;
    Segment synced;
    Segment exclusive;
    LaneMask lanes;
    std::uint32_t start;  // the first offset, or without a step, a position in logged_offsets_
    std::uint8_t bytes;
    std::uint8_t step;
  };

  std::uint32_t first_site(const Program& program);
  Stamp stamp_of(const Warp& warp, const Instruction& instruction);
  bool afford(Memory& memory, const Region& region, int shift);
  void report(const Warp& warp, int lane, const Region& region, std::uint64_t offset, Intent intent,
              Stamp earlier, Intent earlier_intent);

  bool watches_global_ = false;
  bool has_given_up_ = false;
  std::uint64_t budget_ = 0;
  std::uint64_t launches_ = 0;
  std::vector<Logged> log_;
  std::vector<LaneOffsets> logged_offsets_;
  std::vector<const Program*> programs_;
  std::set<std::pair<std::uint32_t, std::uint32_t>> reported_;
};

}  // namespace lockstep::sim
