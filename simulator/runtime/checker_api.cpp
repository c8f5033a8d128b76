// The functions of lockstep/simulator.h.
#include <algorithm>

#include "simulator/runtime/device.hpp"

namespace lockstep::sim {
namespace {

// Calls action(device, region, offset) if the bytes lie in an allocation.
template <class Action>
void with_allocation(const void* first, size_t bytes, const Action& action) {
  Device& device = Device::instance();
  const std::scoped_lock lock(device.mutex);
  const auto address = reinterpret_cast<std::uint64_t>(first);
  if (Region* region = device.memory.find_allocation(address, bytes)) {
    action(device, *region, address - region->address);
  }
}

int set_architecture(int number) {
  Device& device = Device::instance();
  const std::scoped_lock lock(device.mutex);
  return device.choose_architecture(number) ? 1 : 0;
}

void schedule(std::uint64_t seed, int threads, std::uint64_t* progress) {
  Device& device = Device::instance();
  const std::scoped_lock lock(device.mutex);
  device.machine.settings.seed = seed;
  device.machine.settings.progress = progress;
  device.machine.settings.threads = std::max(threads, 1);
}

void confine(const void* first, size_t bytes, const char* name, int read_only) {
  with_allocation(first, bytes, [&](Device& /*device*/, Region& region, std::uint64_t offset) {
    region.low = offset;
    region.high = offset + bytes;
    region.name = name;
    region.read_only = read_only != 0;
  });
}

void mark_undefined(const void* first, size_t bytes) {
  with_allocation(first, bytes, [&](Device& /*device*/, Region& region, std::uint64_t offset) {
    region.shadow.undefine(offset, bytes);
  });
}

void require_defined(const void* first, size_t elements, size_t element_bytes) {
  const size_t bytes = elements * element_bytes;
  with_allocation(first, bytes, [&](Device& device, const Region& region, std::uint64_t offset) {
    const std::uint64_t undefined = region.shadow.find(offset, offset + bytes, false) - offset;
    if (undefined == bytes) return;
    const std::string element =
        fmt::format("element {} of {}", undefined / element_bytes, region.name);
    if (region.undefined_store) {
      device.findings.emplace_back(
          LOCKSTEP_SIM_MEMORY, "uninitialised value",
          fmt::format("{} is uninitialised; the first such value was stored {}", element,
                      region.undefined_store->describe()));
    } else {
      device.findings.emplace_back(LOCKSTEP_SIM_MEMORY, "unwritten output",
                                   element + " was never written");
    }
  });
}

void* allocate_unset(size_t bytes) {
  Device& device = Device::instance();
  const std::scoped_lock lock(device.mutex);
  const Region* region = device.memory.allocate(bytes, "a buffer", Contents::any);
  return region != nullptr ? std::bit_cast<void*>(region->address) : nullptr;
}

const void* contents(const void* first, size_t bytes) {
  const void* found = nullptr;
  with_allocation(first, bytes,
                  [&](Device& /*device*/, const Region& region, std::uint64_t offset) {
                    found = region.data + offset;
                  });
  return found;
}

int take_finding(LockstepSimFinding* finding) {
  static std::optional<Fault> taken;
  Device& device = Device::instance();
  const std::scoped_lock lock(device.mutex);
  if (device.findings.empty()) return 0;
  taken = std::move(device.findings.front());
  device.findings.erase(device.findings.begin());
  *finding = {taken->kind, taken->cause.c_str(), taken->what()};
  return 1;
}

}  // namespace
}  // namespace lockstep::sim

const LockstepSimulator* lockstep_simulator() {
  using namespace lockstep::sim;
  static constexpr LockstepSimulator simulator{set_architecture, confine,      mark_undefined,
                                               require_defined,  take_finding, schedule,
                                               allocate_unset,   contents};
  return &simulator;
}
