#include "simulator/machine/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace lockstep::sim {
namespace {

// An address stays unused for this many later frees, so that a stale pointer is seen as one.
constexpr std::size_t quarantine = 256;

}  // namespace

bool Region::reset(std::uint64_t bytes) {
  data.reset(static_cast<std::byte*>(std::calloc(bytes + 1, 1)));
  constexpr std::uintptr_t huge_page = 2 << 20;
  if (data && bytes >= 4 * huge_page) {
    const std::uintptr_t lead = -reinterpret_cast<std::uintptr_t>(data.get()) % huge_page;
    madvise(&data[lead], bytes - lead, MADV_HUGEPAGE);
  }
  size = high = data ? bytes : 0;
  low = 0;
  read_only = false;
  shadow = Shadow(size);
  undefined_store.reset();
  return data != nullptr;
}

Memory::Memory()
    : capacity_(static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE)) {
  for (const char* name : {"", "shared memory", "local memory", "the kernel's parameters"}) {
    add_region(name);
  }
}

Region& Memory::add_region(std::string name) {
  const std::uint64_t address = address_of(regions_.size());
  return *regions_.emplace_back(std::make_unique<Region>(Region{std::move(name), address}));
}

Region* Memory::find_allocation(std::uint64_t address, std::uint64_t bytes) {
  Region& region = find(address);
  const std::uint64_t offset = address - region.address;
  const bool is_live = region.address >= address_of(first_allocation) && region.data;
  return is_live && offset <= region.size && bytes <= region.size - offset ? &region : nullptr;
}

Region* Memory::allocate(std::uint64_t bytes, std::string name) {
  if (bytes > capacity_ - used_) return nullptr;
  if (freed_.size() <= quarantine) freed_.push_front(&add_region({}));
  Region* region = freed_.front();
  if (!region->reset(bytes)) return nullptr;
  freed_.pop_front();
  region->name = std::move(name);
  used_ += bytes;
  return region;
}

void Memory::release(Region& region) {
  used_ -= region.size;
  region = Region{std::move(region.name), region.address};
  freed_.push_back(&region);
}

}  // namespace lockstep::sim
