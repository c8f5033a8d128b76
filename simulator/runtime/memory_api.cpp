// Allocation. Streams are ignored: every call has finished when it returns.
#include "simulator/runtime/device.hpp"

using namespace lockstep::sim;

namespace {

constexpr std::string_view pinned = "pinned memory";
constexpr std::string_view registered = "registered memory";
constexpr std::string_view managed = "managed memory";
constexpr std::string_view plain = "an allocation";

cudaError_t allocate(void** pointer, size_t bytes, std::string_view kind) {
  return api_call([&](Device& device) {
    if (pointer == nullptr) return cudaErrorInvalidValue;
    *pointer = nullptr;
    if (bytes == 0) return cudaSuccess;
    const Region* region = kind == plain ? device.memory.allocate(bytes, std::string(kind))
                                         : device.memory.allocate_on_host(bytes, std::string(kind));
    if (region == nullptr) return cudaErrorMemoryAllocation;
    *pointer = std::bit_cast<void*>(region->address);
    return cudaSuccess;
  });
}

template <class Suits>
cudaError_t release(void* pointer, cudaError_t otherwise, const Suits& suits) {
  return api_call([&](Device& device) {
    if (pointer == nullptr) return cudaSuccess;
    const auto address = reinterpret_cast<std::uint64_t>(pointer);
    Region* region = device.memory.find_allocation(address, 0);
    if (region == nullptr || region->address != address || !suits(*region)) return otherwise;
    device.memory.release(*region);
    return cudaSuccess;
  });
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** pointer, size_t bytes) { return allocate(pointer, bytes, plain); }
cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, pinned);
}
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  return allocate(pointer, bytes, pinned);
}
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned /*flags*/) {
  return allocate(pointer, bytes, managed);
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  *pitch = (width + 511) / 512 * 512;
  size_t bytes = 0;
  return allocate(pointer, __builtin_mul_overflow(*pitch, height, &bytes) ? SIZE_MAX : bytes,
                  plain);
}

cudaError_t cudaFree(void* pointer) {
  return release(pointer, cudaErrorInvalidValue, [](const Region& region) {
    return !region.is_on_host() || region.name == managed;
  });
}

cudaError_t cudaFreeHost(void* pointer) {
  return release(pointer, cudaErrorInvalidValue,
                 [](const Region& region) { return region.name == pinned; });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned /*flags*/) {
  return api_call([&](Device& device) {
    if (pointer == nullptr || bytes == 0) return cudaErrorInvalidValue;
    if (device.memory.find_allocation(reinterpret_cast<std::uint64_t>(pointer), 1) != nullptr)
      return cudaErrorHostMemoryAlreadyRegistered;
    device.memory.allocate_on_host(bytes, std::string(registered), pointer);
    return cudaSuccess;
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return release(pointer, cudaErrorHostMemoryNotRegistered,
                 [](const Region& region) { return region.name == registered; });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* pointer, unsigned /*flags*/) {
  return api_call([&](Device& device) {
    const Region* region =
        device.memory.find_allocation(reinterpret_cast<std::uint64_t>(pointer), 1);
    if (region == nullptr || !region->is_on_host()) return cudaErrorInvalidValue;
    *on_device = pointer;
    return cudaSuccess;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api_call([&](Device& device) {
    const Region* region =
        device.memory.find_allocation(reinterpret_cast<std::uint64_t>(pointer), 1);
    const bool is_known = region != nullptr;
    attributes->type = !is_known               ? cudaMemoryTypeUnregistered
                       : !region->is_on_host() ? cudaMemoryTypeDevice
                       : region->name == pinned || region->name == registered
                           ? cudaMemoryTypeHost
                           : cudaMemoryTypeManaged;
    attributes->device = is_known ? 0 : cudaInvalidDeviceId;
    attributes->devicePointer = is_known ? const_cast<void*>(pointer) : nullptr;
    attributes->hostPointer =
        is_known && !region->is_on_host() ? nullptr : const_cast<void*>(pointer);
    return cudaSuccess;
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return api_call([&](Device& device) {
    *total = device.memory.capacity();
    *free = *total - device.memory.used();
    return cudaSuccess;
  });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t /*stream*/) {
  return cudaMalloc(pointer, bytes);
}
cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t /*pool*/,
                                    cudaStream_t /*stream*/) {
  return cudaMalloc(pointer, bytes);
}
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t /*stream*/) { return cudaFree(pointer); }

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int /*ordinal*/) {
  *pool = std::bit_cast<cudaMemPool_t>(std::uint64_t{1});
  return no_effect();
}

}  // extern "C"
