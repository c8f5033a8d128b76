#include "simulator/machine/memory.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "simulator/machine/lanes.hpp"

namespace lockstep::sim {
namespace {

// An address stays unused for this many later frees, so that a stale pointer is seen as one.
constexpr std::size_t quarantine = 256;

constexpr std::uint64_t alignment = 256;

// An access this near past the end of host memory is blamed on it.
constexpr std::uint64_t overrun = 4096;

}  // namespace

std::string UndefinedStore::describe() const {
  return fmt::format("{} (the warp's first came from {})", site.describe(), origin.source_line());
}

bool Region::reset(std::uint64_t bytes, bool is_defined, Contents contents) {
  if (data != nullptr && bytes == size && bytes < 1 << 18) {
    std::memset(data, 0, bytes);
  } else {
    storage.reset(static_cast<std::byte*>(allocate_block(bytes + alignof(Row), contents)));
    data =
        storage ? &storage[-std::bit_cast<std::uint64_t>(storage.get()) % alignof(Row)] : nullptr;
  }
  size = high = data != nullptr ? bytes : 0;
  low = 0;
  read_only = false;
  shadow = Shadow(size);
  if (is_defined) shadow.define(0, size);
  undefined_store.reset();
  return data != nullptr;
}

Memory::Memory()
    : capacity_(static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE)) {
  // Each block has its own shared and local memory, so those two stay empty.
  for (const char* name : {"", "", "", "the kernel's parameters"}) add_region(name);
}

Region& Memory::add_region(std::string name) {
  const std::uint64_t address = address_of(regions_.size());
  return *regions_.emplace_back(std::make_unique<Region>(Region{std::move(name), address}));
}

Region& Memory::find_on_host(std::uint64_t address) {
  auto after = on_host_.upper_bound(address);
  if (after == on_host_.begin()) return *regions_[0];
  Region& region = (--after)->second;
  return address - region.address < region.size + overrun ? region : *regions_[0];
}

Region* Memory::find_allocation(std::uint64_t address, std::uint64_t bytes) {
  Region& region = find(address);
  const std::uint64_t offset = address - region.address;
  const bool is_live = region.data != nullptr && &region != &parameters();
  return is_live && offset <= region.size && bytes <= region.size - offset ? &region : nullptr;
}

Region* Memory::allocate(std::uint64_t bytes, std::string name, Contents contents) {
  if (bytes > capacity_ - used_) return nullptr;
  if (freed_.size() <= quarantine) freed_.push_front(&add_region({}));
  Region* region = freed_.front();
  if (!region->reset(bytes, !starts_undefined, contents)) return nullptr;
  freed_.pop_front();
  region->name = std::move(name);
  used_ += bytes;
  return live_.emplace_back(region);
}

Region* Memory::allocate_on_host(std::uint64_t bytes, std::string name, void* existing) {
  Region region{std::move(name), 0, static_cast<std::byte*>(existing), bytes, 0, bytes};
  if (existing == nullptr) {
    if (bytes > capacity_) return nullptr;
    region.storage.reset(static_cast<std::byte*>(allocate_block(bytes + alignment + overrun)));
    if (!region.storage) return nullptr;
    region.data = &region.storage[-std::bit_cast<std::uint64_t>(region.storage.get()) % alignment];
  }
  region.address = std::bit_cast<std::uint64_t>(region.data);
  region.shadow = Shadow(bytes);
  region.shadow.define(0, bytes);
  const std::uint64_t address = region.address;
  return live_.emplace_back(&(on_host_[address] = std::move(region)));
}

void Memory::release(Region& region) {
  *std::find(live_.rbegin(), live_.rend(), &region) = live_.back();
  live_.pop_back();
  if (region.is_on_host()) return void(on_host_.erase(std::uint64_t{region.address}));
  used_ -= region.size;
  region = Region{std::move(region.name), region.address};
  freed_.push_back(&region);
}

}  // namespace lockstep::sim
