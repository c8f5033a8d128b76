#include "checker/device/runtime.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "checker/report/text.hpp"

namespace lockstep::checker {
namespace {

// From CUDA's driver_types.h, which the checker builds without.
constexpr int host_to_device = 1;
constexpr int device_to_host = 2;
constexpr Runtime::Error error_memory_allocation = 2;
constexpr Runtime::Error error_insufficient_driver = 35;

constexpr std::size_t largest_mirrored_block = 8 << 20;
constexpr std::int64_t most_mirrored_bytes = 128 << 20;
constexpr std::size_t most_spare_bytes = 32 << 20;  // in blocks of each size

}  // namespace

OutOfMemory::OutOfMemory(std::int64_t needed, std::int64_t available, const char* place)
    : std::runtime_error(fmt::format("it needs at least {} of {} memory, and may have {}",
                                     size_text(needed), place, size_text(available))),
      needed(needed) {}

Runtime::Runtime(const SharedLibrary& target, int ordinal) : ordinal_(ordinal) {
  malloc_ = target.find<Error(std::byte**, std::size_t)>("cudaMalloc");
  free_ = target.find<Error(void*)>("cudaFree");
  target.bind(memset_, "cudaMemset");
  target.bind(memcpy_, "cudaMemcpy");
  target.bind(memcpy_async_, "cudaMemcpyAsync");
  target.bind(malloc_host_, "cudaMallocHost");
  target.bind(free_host_, "cudaFreeHost");
  target.bind(synchronize_, "cudaDeviceSynchronize");
  target.bind(last_error_, "cudaGetLastError");
  target.bind(error_name_, "cudaGetErrorName");
  target.bind(error_text_, "cudaGetErrorString");
  if (auto* get = target.find<decltype(lockstep_simulator)>("lockstep_simulator")) {
    simulator = get();
    malloc_ = [allocate = simulator->allocate_unset](std::byte** address, std::size_t bytes) {
      *address = static_cast<std::byte*>(allocate(bytes));
      return *address != nullptr ? 0 : error_memory_allocation;
    };
  }
  target.bind(set_device_, "cudaSetDevice");
  target.bind(memory_info_, "cudaMemGetInfo");
  const Error error = set_device_(ordinal);
  if (error == error_insufficient_driver) {
    throw std::runtime_error(
        "the driver is too old for the target's CUDA runtime: for a driver of CUDA 12, build the "
        "target with --toolchain 12.9");
  }
  check(error, "using the device");
}

Runtime Runtime::on_cpu() {
  return on_cpu(
      [](std::size_t bytes) {
        return static_cast<std::byte*>(std::aligned_alloc(256, (bytes + 255) / 256 * 256));
      },
      std::free);
}

Runtime Runtime::on_cpu(std::byte* (*allocate)(std::size_t), void (*release)(void*)) {
  Runtime runtime;
  runtime.is_cpu = true;
  runtime.malloc_ = [=](std::byte** address, std::size_t bytes) {
    *address = allocate(bytes);
    return *address != nullptr ? 0 : error_memory_allocation;
  };
  runtime.free_ = release;
  runtime.memset_ = [](void* to, int value, std::size_t bytes) {
    return std::memset(to, value, bytes), 0;
  };
  runtime.memcpy_ = [](void* to, const void* from, std::size_t bytes, int /*direction*/) {
    return std::memmove(to, from, bytes), 0;
  };
  runtime.synchronize_ = runtime.last_error_ = [] { return 0; };
  return runtime;
}

void Runtime::check(Error error, const char* action) const {
  if (error != 0) throw std::runtime_error(fmt::format("{} failed: {}", action, error_text(error)));
}

// CUDA keeps a current device for each thread.
void Runtime::join_device() const {
  thread_local bool has_joined = false;
  if (!is_cpu && !std::exchange(has_joined, true)) check(set_device_(ordinal_), "using the device");
}

std::int64_t Runtime::free_on_device() const {
  std::size_t free = 0;
  std::size_t total = 0;
  if (!is_cpu) check(memory_info_(&free, &total), "measuring the device's memory");
  return static_cast<std::int64_t>(free);
}

void Runtime::require_room(std::int64_t bytes) const {
  if (!is_gpu()) {
    if (allowance != nullptr && held_ + bytes > allowance->share)
      throw OutOfMemory(held_ + bytes, allowance->whole, "host");
  } else if (bytes > 64 << 20 && bytes > free_on_device()) {  // asking costs more than a small case
    throw OutOfMemory(held_ + bytes, held_ + free_on_device(), "device");
  }
}

Runtime::Block Runtime::allocate(std::size_t bytes) const {
  const auto size = static_cast<std::int64_t>(bytes);
  require_room(size);
  const bool is_mirrored =
      is_gpu() && bytes <= largest_mirrored_block && held_ < most_mirrored_bytes;
  const std::size_t room = is_mirrored ? std::bit_ceil(bytes) : bytes;
  Block block;
  if (is_mirrored && !spare_blocks_[room].empty()) {
    block = spare_blocks_[room].back();
    spare_blocks_[room].pop_back();
  } else {
    const Error error = malloc_(&block.device, room);
    if (error == error_memory_allocation) {
      last_error_();
      throw OutOfMemory(held_ + size, held_ + free_on_device(), "device");
    }
    check(error, "an allocation");
    if (is_mirrored) check(malloc_host_(&block.mirror, room), "an allocation of pinned memory");
  }
  block.bytes = bytes;
  held_ += size;
  return block;
}

void Runtime::release(const Block& block) const {
  held_ -= static_cast<std::int64_t>(block.bytes);
  if (block.mirror != nullptr) {
    const std::size_t room = std::bit_ceil(block.bytes);
    std::vector<Block>& spare = spare_blocks_[room];
    if (spare.size() < most_spare_bytes / room) return spare.push_back(block);
    free_host_(block.mirror);
  }
  free_(block.device);
}

void Runtime::fill(std::byte* device, std::byte value, std::size_t bytes) const {
  check(memset_(device, static_cast<int>(value), bytes), "filling device memory");
}

void Runtime::upload(std::byte* device, std::span<const std::byte> host) const {
  join_device();
  check(memcpy_(device, host.data(), host.size(), host_to_device), "a copy to the device");
}

const std::byte* Runtime::readable(const Block& block) const {
  if (simulator != nullptr)
    return static_cast<const std::byte*>(simulator->contents(block.device, block.bytes));
  return is_cpu ? block.device : block.mirror;
}

void Runtime::download(std::span<std::byte> host, const std::byte* device) const {
  join_device();
  check(memcpy_(host.data(), device, host.size(), device_to_host), "a copy from the device");
}

void Runtime::queue_from_mirror(const Block& block) const {
  check(memcpy_async_(block.device, block.mirror, block.bytes, host_to_device, nullptr),
        "a copy to the device");
}

void Runtime::queue_to_mirror(const Block& block) const {
  check(memcpy_async_(block.mirror, block.device, block.bytes, device_to_host, nullptr),
        "a copy from the device");
}

void Runtime::finish_queued() const {
  if (is_gpu()) check(synchronize(), "waiting for the device");
}

}  // namespace lockstep::checker
