#include <algorithm>
#include <cstring>

#include "simulator/runtime/device.hpp"

using namespace lockstep::sim;

namespace {

constexpr std::size_t absent = 0;

// An attribute, and where cudaDeviceProp has it in CUDA 12 and in CUDA 13.
struct Property {
  cudaDeviceAttr attribute;
  std::int64_t value;
  std::array<std::size_t, 2> offsets{};
  std::size_t bytes = sizeof(int);
};

#if CUDART_VERSION >= 13000
#define FIELD(old_offset, name) \
  {old_offset, offsetof(cudaDeviceProp, name)}, sizeof(cudaDeviceProp{}.name)
#else
#define FIELD(old_offset, name) {old_offset, absent}, sizeof(cudaDeviceProp{}.name)
#endif

std::vector<Property> properties_of(const Architecture& architecture) {
  const std::int64_t shared_bytes = std::int64_t{architecture.shared_kib_per_block} * 1024;
  return {
      {cudaDevAttrMaxSharedMemoryPerBlock, default_shared_bytes, FIELD(296, sharedMemPerBlock)},
      {cudaDevAttrMaxRegistersPerBlock, 65536, FIELD(304, regsPerBlock)},
      {cudaDevAttrWarpSize, warp_size, FIELD(308, warpSize)},
      {cudaDevAttrMaxPitch, INT32_MAX, FIELD(312, memPitch)},
      {cudaDevAttrMaxThreadsPerBlock, max_block_threads, FIELD(320, maxThreadsPerBlock)},
      {cudaDevAttrMaxBlockDimX, max_block_size[0], FIELD(324, maxThreadsDim[0])},
      {cudaDevAttrMaxBlockDimY, max_block_size[1], FIELD(328, maxThreadsDim[1])},
      {cudaDevAttrMaxBlockDimZ, max_block_size[2], FIELD(332, maxThreadsDim[2])},
      {cudaDevAttrMaxGridDimX, max_grid_size[0], FIELD(336, maxGridSize[0])},
      {cudaDevAttrMaxGridDimY, max_grid_size[1], FIELD(340, maxGridSize[1])},
      {cudaDevAttrMaxGridDimZ, max_grid_size[2], FIELD(344, maxGridSize[2])},
      {cudaDevAttrClockRate, 1'000'000, {348, absent}},
      {cudaDevAttrTotalConstantMemory, 65536, FIELD(352, totalConstMem)},
      {cudaDevAttrComputeCapabilityMajor, architecture.number / 10, FIELD(360, major)},
      {cudaDevAttrComputeCapabilityMinor, architecture.number % 10, FIELD(364, minor)},
      {cudaDevAttrTextureAlignment, 512, FIELD(368, textureAlignment)},
      {cudaDevAttrMultiProcessorCount, multiprocessors, FIELD(388, multiProcessorCount)},
      {cudaDevAttrCanMapHostMemory, 1, FIELD(400, canMapHostMemory)},
      {cudaDevAttrAsyncEngineCount, 1, FIELD(600, asyncEngineCount)},
      {cudaDevAttrUnifiedAddressing, 1, FIELD(604, unifiedAddressing)},
      {cudaDevAttrMemoryClockRate, 1'000'000, {608, absent}},
      {cudaDevAttrGlobalMemoryBusWidth, 128, FIELD(612, memoryBusWidth)},
      {cudaDevAttrL2CacheSize, 4 << 20, FIELD(616, l2CacheSize)},
      {cudaDevAttrMaxThreadsPerMultiProcessor, architecture.threads_per_multiprocessor,
       FIELD(624, maxThreadsPerMultiProcessor)},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, shared_bytes,
       FIELD(640, sharedMemPerMultiprocessor)},
      {cudaDevAttrMaxRegistersPerMultiprocessor, 65536, FIELD(648, regsPerMultiprocessor)},
      {cudaDevAttrManagedMemory, 1, FIELD(652, managedMemory)},
      {cudaDevAttrCooperativeLaunch, 1, FIELD(688, cooperativeLaunch)},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, shared_bytes, FIELD(696, sharedMemPerBlockOptin)},
      {cudaDevAttrMaxBlocksPerMultiprocessor, 16, FIELD(712, maxBlocksPerMultiProcessor)},
      {cudaDevAttrMemoryPoolsSupported, 1, FIELD(744, memoryPoolsSupported)},
      {cudaDevAttrHostRegisterSupported, 1},
  };
}

// Both layouts start alike.
cudaError_t describe(void* properties, int ordinal, bool is_old) {
  constexpr std::size_t old_size = 1032;
  return api_call([&](Device& device) {
    if (ordinal != 0) return cudaErrorInvalidDevice;
    std::memset(properties, 0, is_old ? old_size : sizeof(cudaDeviceProp));
    auto& start = *static_cast<cudaDeviceProp*>(properties);
    std::ranges::copy(std::string_view("Lockstep simulator"), start.name);
    start.totalGlobalMem = device.memory.capacity();
    for (const Property& property : properties_of(device.architecture)) {
      const std::size_t offset = property.offsets[is_old ? 0 : 1];
      if (offset != absent)
        std::memcpy(static_cast<char*>(properties) + offset, &property.value, property.bytes);
    }
    return cudaSuccess;
  });
}

}  // namespace

extern "C" {

cudaError_t cudaDeviceSynchronize() { return no_effect(); }

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* ordinal) {
  *ordinal = 0;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int ordinal) {
  return api_call(
      [&](Device& /*device*/) { return ordinal == 0 ? cudaSuccess : cudaErrorInvalidDevice; });
}

// Whatever else a device may have or do, this one does not.
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int ordinal) {
  return api_call([&](Device& device) {
    if (ordinal != 0) return cudaErrorInvalidDevice;
    if (attribute <= 0 || attribute >= cudaDevAttrMax) return cudaErrorInvalidValue;
    const std::vector<Property> all = properties_of(device.architecture);
    const auto found = std::ranges::find(all, attribute, &Property::attribute);
    *value = found != all.end() ? static_cast<int>(found->value) : 0;
    return cudaSuccess;
  });
}

// CUDA 12's headers call this one.
cudaError_t cudaGetDeviceProperties_v2(cudaDeviceProp* properties,
                                       int ordinal) {  // NOLINT(readability-identifier-naming)
  return describe(properties, ordinal, true);
}

#if CUDART_VERSION >= 13000
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
  return describe(properties, ordinal, false);
}
#endif

// The stack stays at least as large as it starts, since frames are larger here than in machine
// code.
cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return api_call([&](Device& device) {
    constexpr size_t largest_stack = 512 << 10;
    if (limit != cudaLimitStackSize) return cudaSuccess;
    if (value > largest_stack) return cudaErrorInvalidValue;
    device.machine.settings.stack_bytes = std::max(Settings().stack_bytes, (value + 15) / 16 * 16);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return api_call([&](Device& device) {
    *value = limit == cudaLimitStackSize ? device.machine.settings.stack_bytes
                                         : device.memory.capacity();
    return cudaSuccess;
  });
}

// Frees the program's allocations, and lets go of a sticky error.
cudaError_t cudaDeviceReset() {
  Device& device = Device::instance();
  const std::scoped_lock lock(device.mutex);
  std::vector<Region*> all;
  device.memory.for_each_allocation([&](Region& region) {
    if (!region.is_on_host()) all.push_back(&region);
  });
  for (Region* region : all) device.memory.release(*region);
  for (auto& [stub, function] : device.functions) function.launcher.reset();
  for (Binary& binary : device.binaries) binary.module.reset();
  return last_error() = device.sticky_error = cudaSuccess;
}

}  // extern "C"
