#pragma once

#include "simulator/decode/decoder.hpp"
#include "simulator/machine/block.hpp"

// What loads, stores and atomics share. An instruction's first input, plus its immediate, is a
// generic address.
namespace lockstep::sim {

struct Address {
  Value base;
  std::int64_t offset;
};

// Takes the statement's state space. Generic addresses count as global ones.
ptx::Space take_space(Decoder& decoder);

// Takes the ordering, scope and cache modifiers, and gives whether the access is strong. A release
// becomes a fence before it. Every strong read acquires, and scopes are all the device's.
bool take_ordering(Decoder& decoder);

void emit_fence(Decoder& decoder);

// Marks an access that `take_ordering` found strong.
void make_strong(Instruction& instruction, ptx::Space space, Sharing sharing = Sharing::always);

Address read_address(Decoder& decoder, std::size_t operand, ptx::Space space);

// The same as one value.
Value whole_address(Decoder& decoder, std::size_t operand, ptx::Space space);

struct Place {
  Region* region;
  std::uint64_t offset;

  [[nodiscard]] std::byte* data() const { return &region->data[offset]; }
};

[[noreturn]] void report_bad_access(const Region& region, std::uint64_t address,
                                    std::uint64_t bytes, Intent intent, int lane);

// Checks one lane's access.
inline Place locate(const Warp& warp, int lane, std::uint64_t address, std::uint64_t bytes,
                    Intent intent) {
  Region& region = warp.block().find(address);
  if (!region.holds(address - region.address, bytes) || (address & (bytes - 1)) != 0 ||
      (intent == Intent::write && region.read_only)) {
    report_bad_access(region, address, bytes, intent, lane);
  }
  return {&region, address - region.address + (warp.first_thread() + lane) * region.thread_stride};
}

// Whether value(lane) is zero in all the lanes.
template <class Value>
[[gnu::always_inline]] inline bool is_zero_in(LaneMask lanes, const Value& value) {
  std::uint64_t merged = 0;
  if (lanes == all_lanes) {
#pragma GCC unroll 8
    for (std::uint64_t lane = 0; lane < warp_size; ++lane) merged |= value(lane);
  } else {
#pragma GCC unroll 8
    for (std::uint64_t lane = 0; lane < warp_size; ++lane)
      merged |= value(lane) & -((std::uint64_t{lanes} >> lane) & 1);
  }
  return merged == 0;
}

inline bool is_watched(const Warp& warp, const Region& region) {
  return warp.block().detector != nullptr && warp.block().detector->watches(region);
}

// Checks the accesses of a whole warp at once.
struct WarpAccess {
  // In all but the first, every lane is within one region, a read is of defined bytes, and the race
  // detector is content. `compact` is contiguous for the active lanes, as in a compaction.
  enum class Pattern : std::uint8_t { unproven, uniform, contiguous, compact, scattered };

  Pattern pattern = Pattern::unproven;
  Region* region;

  // The pattern is found inline, where the size is a constant.
  [[gnu::always_inline]] WarpAccess(const Warp& warp, const Instruction& instruction,
                                    LaneMask lanes, std::uint64_t bytes, Intent intent)
      : addresses_(cells<std::uint64_t>(warp.row(instruction.in[0]))) {
    warp.require_defined(instruction.in[0], lanes, "an address");
    const std::uint64_t first = addresses_[first_lane(lanes)];
    region = &warp.block().find(first + instruction.immediate);
    bias_ = instruction.immediate - region->address;
    data_ = region->data;
    if (region->thread_stride != 0 || (intent == Intent::write && region->read_only)) return;
    const auto from_run = [&](std::uint64_t lane) {
      return (addresses_[lane] - first) ^ (lane * bytes);
    };
    if (lanes != all_lanes || addresses_[1] != first + bytes || !is_zero_in(all_lanes, from_run)) {
      classify(lanes, first, bytes, intent);
    } else if (is_sound(first + bias_, bytes * warp_size, bytes, intent)) {
      pattern = Pattern::contiguous;
    }
    if (pattern != Pattern::unproven && is_watched(warp, *region))
      watch(warp, instruction, lanes, bytes, intent);
  }

  [[nodiscard]] std::uint64_t offset(int lane) const { return addresses_[lane] + bias_; }
  [[nodiscard]] std::byte* data(int lane) const { return data_ + offset(lane); }

 private:
  [[nodiscard]] bool is_sound(std::uint64_t start, std::uint64_t length, std::uint64_t bytes,
                              Intent intent) const {
    return region->holds(start, length) && ((start | region->address) & (bytes - 1)) == 0 &&
           (intent == Intent::write || region->shadow.is_all_defined(start, length));
  }

  void classify(LaneMask lanes, std::uint64_t first, std::uint64_t bytes, Intent intent) {
    const std::uint64_t* const addresses = addresses_;
    if (addresses[last_lane(lanes)] == first &&
        is_zero_in(lanes, [=](std::uint64_t lane) { return addresses[lane] ^ first; })) {
      if (is_sound(first + bias_, bytes, bytes, intent)) pattern = Pattern::uniform;
      return;
    }
    const std::uint64_t length = bytes * std::popcount(lanes);
    if (addresses[last_lane(lanes)] + bytes == first + length && is_compact(lanes, bytes)) {
      if (is_sound(first + bias_, length, bytes, intent)) pattern = Pattern::compact;
      return;
    }
    const std::uint64_t end = intent == Intent::read
                                  ? std::min(region->high, region->shadow.defined_prefix())
                                  : region->high;
    // An offset outside the region makes one of the two differences negative.
    const auto flaws = [=, bias = bias_, low = region->low](std::uint64_t lane) {
      const std::uint64_t at = addresses[lane] + bias;
      return ((at | (at - low) | (end - bytes - at)) & std::uint64_t{1} << 63) | (at & (bytes - 1));
    };
    if (is_zero_in(lanes, flaws) && (region->address & (bytes - 1)) == 0)
      pattern = Pattern::scattered;
  }

  [[nodiscard]] bool is_compact(LaneMask lanes, std::uint64_t bytes) const;
  void watch(const Warp& warp, const Instruction& instruction, LaneMask lanes, std::uint64_t bytes,
             Intent intent);

  const std::uint64_t* addresses_;
  std::uint64_t bias_;
  std::byte* data_;
};

// Records whether a lane stored a defined value.
void mark_stored(const Warp& warp, int lane, Place place, std::uint64_t bytes, bool defined);

// These tell the race detector of one lane's access. A write must not have been made yet.
void watch_read(const Warp& warp, const Instruction& instruction, int lane, Place place,
                std::uint64_t bytes);
void watch_write(const Warp& warp, const Instruction& instruction, int lane, Place place,
                 std::uint64_t bytes, RaceDetector::Watch::Change change);

// For a strong store that one lane makes alone.
void watch_flag(const Warp& warp, const Instruction& instruction, int lane, std::uint64_t bytes);

// One lane's access with all checks. A read gives whether any of its bytes is defined.
bool read_bytes(const Warp& warp, const Instruction& instruction, int lane, std::uint64_t address,
                std::span<std::byte> out);
void write_bytes(const Warp& warp, const Instruction& instruction, int lane, std::uint64_t address,
                 std::span<const std::byte> bytes, bool is_defined);

inline std::uint64_t address_in(const Warp& warp, const Instruction& instruction, int lane) {
  return cells<std::uint64_t>(warp.row(instruction.in[0]))[lane] + instruction.immediate;
}

}  // namespace lockstep::sim
