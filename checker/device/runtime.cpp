#include "checker/device/runtime.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <cstring>

namespace lockstep::checker {
namespace {

// From CUDA's driver_types.h, which the checker builds without.
constexpr int host_to_device = 1;
constexpr int device_to_host = 2;
constexpr Runtime::Error error_memory_allocation = 2;

}  // namespace

Runtime::Runtime(const SharedLibrary& target, int ordinal) {
  malloc_ = target.find<Error(std::byte**, std::size_t)>("cudaMalloc");
  free_ = target.find<Error(void*)>("cudaFree");
  target.bind(memset_, "cudaMemset");
  target.bind(memcpy_, "cudaMemcpy");
  target.bind(synchronize_, "cudaDeviceSynchronize");
  target.bind(last_error_, "cudaGetLastError");
  target.bind(error_name_, "cudaGetErrorName");
  target.bind(error_text_, "cudaGetErrorString");
  if (auto* get = target.find<decltype(lockstep_simulator)>("lockstep_simulator")) {
    simulator = get();
  }

  Error (*set_device)(int) = nullptr;
  target.bind(set_device, "cudaSetDevice");
  check(set_device(ordinal), "using the device");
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

std::byte* Runtime::allocate(std::size_t bytes) const {
  std::byte* device = nullptr;
  const Error error = malloc_(&device, bytes);
  if (error == error_memory_allocation) {
    last_error_();
    throw OutOfMemory(fmt::format("the device has no room for {} more bytes", bytes));
  }
  check(error, "an allocation");
  return device;
}

void Runtime::fill(std::byte* device, std::byte value, std::size_t bytes) const {
  check(memset_(device, static_cast<int>(value), bytes), "filling device memory");
}

void Runtime::upload(std::byte* device, std::span<const std::byte> host) const {
  check(memcpy_(device, host.data(), host.size(), host_to_device), "a copy to the device");
}

void Runtime::download(std::span<std::byte> host, const std::byte* device) const {
  check(memcpy_(host.data(), device, host.size(), device_to_host), "a copy from the device");
}

}  // namespace lockstep::checker
