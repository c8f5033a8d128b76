#pragma once

#include <bit>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "simulator/machine/shadow.hpp"
#include "simulator/machine/site.hpp"
#include "simulator/ptx/syntax.hpp"
#include "simulator/races/history.hpp"

namespace lockstep::sim {

struct UndefinedStore {
  Site site;
  Site origin;  // where the warp first loaded an undefined value
  std::uint64_t offset;

  // As in "in scan at scan.cu:12, block (1,0,0) thread (3,0,0)", and the origin.
  [[nodiscard]] std::string describe() const;
};

// An allocation, or the shared, local or parameter memory of a launch.
struct Region {
  std::string name;
  std::uint64_t address = 0;
  std::byte* data = nullptr;  // null once freed
  std::uint64_t size = 0;
  std::uint64_t low = 0;  // kernels may touch the offsets from low up to high
  std::uint64_t high = 0;
  std::uint64_t thread_stride = 0;  // local memory has a copy for each thread
  bool read_only = false;
  bool is_block_own = false;
  Shadow shadow;
  History history;
  std::optional<UndefinedStore> undefined_store;  // the first
  Zeroed<std::byte> storage;

  [[nodiscard]] bool holds(std::uint64_t offset, std::uint64_t bytes) const {
    return offset >= low && offset <= high && bytes <= high - offset;
  }

  [[nodiscard]] bool is_on_host() const { return std::bit_cast<std::byte*>(address) == data; }

  // Gives the region new contents, all open to kernels. False if memory is short.
  bool reset(std::uint64_t bytes, bool is_defined, Contents contents = Contents::zeros);
};

// The device's address space. Each region sits in the middle of its own terabyte, so an address
// finds its region with a shift, and an overrun of any likely size is blamed on the right one.
// The addresses are not valid on the host, where using one crashes as it does with a real GPU.
// Pinned and managed memory keep the host's addresses.
class Memory {
 public:
  Memory();

  // What turns an address within a state space into a generic one.
  static constexpr std::uint64_t base_of(ptx::Space space) {
    return space == ptx::Space::global ? 0 : address_of(static_cast<std::uint64_t>(space));
  }

  static constexpr bool is_in(ptx::Space space, std::uint64_t address) {
    return address >> span_bits == base_of(space) >> span_bits;
  }

  Region& parameters() { return *regions_[static_cast<std::size_t>(ptx::Space::parameter)]; }

  // Never null: an address outside all regions finds an empty one.
  Region& find(std::uint64_t address) {
    const std::uint64_t number = (address >> span_bits) - first_span;
    return number < regions_.size() ? *regions_[number] : find_on_host(address);
  }

  // The live allocation that holds all of these bytes, if any.
  Region* find_allocation(std::uint64_t address, std::uint64_t bytes);

  // Null if the device is out of memory.
  Region* allocate(std::uint64_t bytes, std::string name, Contents contents = Contents::zeros);

  // Memory that the host uses too: new, or the program's own. Its writes there cannot be seen, so
  // all of it counts as defined.
  Region* allocate_on_host(std::uint64_t bytes, std::string name, void* existing = nullptr);

  void release(Region& region);

  template <class Visit>
  void for_each_allocation(const Visit& visit) {
    for (Region* region : live_) visit(*region);
  }

  [[nodiscard]] std::uint64_t capacity() const { return capacity_; }
  [[nodiscard]] std::uint64_t used() const { return used_; }

  bool starts_undefined = true;

 private:
  static constexpr int span_bits = 40;
  static constexpr std::uint64_t first_span = 0x1000;
  static constexpr std::size_t first_allocation = 4;

  static constexpr std::uint64_t address_of(std::uint64_t number) {
    return (2 * (first_span + number) + 1) << (span_bits - 1);
  }

  Region& add_region(std::string name);
  Region& find_on_host(std::uint64_t address);

  std::vector<std::unique_ptr<Region>> regions_;
  std::map<std::uint64_t, Region> on_host_;
  std::vector<Region*> live_;
  std::deque<Region*> freed_;
  std::uint64_t capacity_;
  std::uint64_t used_ = 0;
};

}  // namespace lockstep::sim
