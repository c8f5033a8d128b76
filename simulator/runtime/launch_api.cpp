// The calls that nvcc generates to register and launch kernels, and queries about kernels.
#include <fmt/ranges.h>

#include <algorithm>

#include "simulator/runtime/lines.hpp"

using namespace lockstep::sim;

namespace {

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes;
  void* stream;
};

// A stack, since evaluating a launch's arguments may launch other kernels.
thread_local std::vector<Configuration> configurations;
thread_local bool has_chevrons = false;  // the next launch

bool fits(const Dim3& size, const Dim3& limit) {
  return std::ranges::equal(size, limit, [](auto a, auto most) { return a >= 1 && a <= most; });
}

std::uint64_t dynamic_shared_room(const Function& function) {
  const std::uint64_t fixed = function.launcher->program().shared_bytes;
  return function.max_dynamic_shared_bytes.value_or(
      default_shared_bytes - std::min<std::uint64_t>(fixed, default_shared_bytes));
}

void check_limits(const Function& function, const LaunchShape& shape) {
  const Program& program = function.launcher->program();
  const auto refuse = [&](cudaError_t error, const char* cause, const std::string& reason) {
    throw Refusal(error, cause,
                  fmt::format("the launch of {} failed: {}", readable_name(program.name), reason));
  };
  if (!fits(shape.grid, max_grid_size)) {
    refuse(cudaErrorInvalidConfiguration, "invalid grid size",
           fmt::format("the grid is ({}), but each size must be from 1 up to ({})",
                       fmt::join(shape.grid, ","), fmt::join(max_grid_size, ",")));
  }
  const std::uint64_t threads = std::uint64_t{shape.block[0]} * shape.block[1] * shape.block[2];
  if (!fits(shape.block, max_block_size) || threads > max_block_threads) {
    refuse(cudaErrorInvalidConfiguration, "invalid block size",
           fmt::format("the block is ({}), but must have 1 to {} threads, within ({})",
                       fmt::join(shape.block, ","), max_block_threads,
                       fmt::join(max_block_size, ",")));
  }
  if (threads > program.max_threads) {
    refuse(cudaErrorInvalidValue, "invalid block size",
           fmt::format("the block has {} threads, but the kernel's launch bounds allow {}", threads,
                       program.max_threads));
  }
  const std::uint64_t room = dynamic_shared_room(function);
  if (shape.dynamic_shared_bytes > room) {
    refuse(cudaErrorInvalidValue, "too much shared memory",
           fmt::format("it asks for {} bytes of dynamic shared memory, but may have {}",
                       shape.dynamic_shared_bytes, room));
  }
}

int resident_blocks(const Device& device, const Program& program, int threads,
                    std::uint64_t dynamic_shared) {
  const std::uint64_t available = std::uint64_t{1024} * device.architecture.shared_kib_per_block;
  return std::min({16, device.architecture.threads_per_multiprocessor / threads,
                   static_cast<int>(available / std::max<std::uint64_t>(
                                                    program.shared_bytes + dynamic_shared, 1))});
}

cudaError_t launch(const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                   bool is_cooperative) {
  const bool is_silent = std::exchange(has_chevrons, false);
  return api_call([&](Device& device) {
    if (device.log && is_silent) device.log->expect_silent_failure();
    Function& function = device.load(stub);
    LaunchShape shape{{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes};
    check_limits(function, shape);
    Region* workspace = nullptr;
    if (is_cooperative) {
      const int each = resident_blocks(device, function.launcher->program(),
                                       static_cast<int>(shape.threads()), shared_bytes);
      if (std::cmp_greater(shape.blocks(), each * multiprocessors))
        return cudaErrorCooperativeLaunchTooLarge;
      workspace = device.memory.allocate(256, "the grid's barrier");
      if (workspace == nullptr) return cudaErrorMemoryAllocation;
      workspace->shadow.define(0, workspace->size);
      shape.workspace = workspace->address;
    }
    function.launcher->run(device.machine, shape, arguments);
    if (workspace != nullptr) device.memory.release(*workspace);
    record_lines(device, function);
    return cudaSuccess;
  });
}

void register_variable(void** binary, const void* twin, const char* name, bool is_managed) {
  Device& device = Device::instance();
  const std::scoped_lock lock(device.mutex);
  device.variables[twin] = {reinterpret_cast<Binary*>(binary), name, is_managed};
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): these are the names that nvcc's code calls
extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  Device& device = Device::instance();
  const std::scoped_lock lock(device.mutex);
  return reinterpret_cast<void**>(&device.binaries.emplace_back(wrapper));
}

// Called before the host first uses a managed variable.
char __cudaInitModule(void** binary) {
  api_call([&](Device& device) {
    for (const auto& [twin, variable] : device.variables) {
      if (!variable.is_managed || variable.binary != reinterpret_cast<Binary*>(binary)) continue;
      const Region* region =
          device.load(*variable.binary, variable.name).find_global(variable.name);
      if (region != nullptr) *static_cast<void**>(const_cast<void*>(twin)) = region->data;
    }
    return cudaSuccess;
  });
  return 1;
}

void __cudaRegisterFatBinaryEnd(void** /*binary*/) {}

void __cudaUnregisterFatBinary(void** binary) {
  Device& device = Device::instance();
  const std::scoped_lock lock(device.mutex);
  const auto is_its = [&](const auto& entry) {
    return entry.second.binary == reinterpret_cast<Binary*>(binary);
  };
  std::erase_if(device.functions, is_its);
  std::erase_if(device.variables, is_its);
}

void __cudaRegisterFunction(void** binary, const char* stub, char* /*device_function*/,
                            const char* name) {
  Device& device = Device::instance();
  const std::scoped_lock lock(device.mutex);
  device.functions.try_emplace(stub, reinterpret_cast<Binary*>(binary), name);
}

// Variables get their memory when they are first used.
void __cudaRegisterVar(void** binary, const char* twin, char* /*address*/, const char* name) {
  register_variable(binary, twin, name, false);
}

void __cudaRegisterManagedVar(void** binary, void** pointer, char* /*address*/, const char* name) {
  register_variable(binary, static_cast<const void*>(pointer), name, true);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, void* stream) {
  configurations.push_back({grid, block, shared_bytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       void** stream) {
  if (configurations.empty()) return cudaErrorMissingConfiguration;
  const Configuration& top = configurations.back();
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *stream = top.stream;
  configurations.pop_back();
  has_chevrons = true;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
  *kernel = stub;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t /*stream*/) {
  return launch(stub, grid, block, arguments, shared_bytes, false);
}

cudaError_t cudaLaunchCooperativeKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t /*stream*/) {
  return launch(stub, grid, block, arguments, shared_bytes, true);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub,
                                void** arguments) {
  bool is_cooperative = false;
  const cudaError_t error = api_call([&](Device& /*device*/) {
    for (const cudaLaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
      if (attribute.id == cudaLaunchAttributeCooperative)
        is_cooperative = attribute.val.cooperative != 0;
      // The others only tune speed, or let launches overlap.
      if (attribute.id == cudaLaunchAttributeClusterDimension)
        unsupported("the simulator lacks clusters");
    }
    return cudaSuccess;
  });
  if (error != cudaSuccess) return error;
  return launch(stub, config->gridDim, config->blockDim, arguments, config->dynamicSmemBytes,
                is_cooperative);
}

cudaError_t cudaFuncSetCacheConfig(const void* /*stub*/, cudaFuncCache /*config*/) {
  return no_effect();
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* stub) {
  return api_call([&](Device& device) {
    const Function& function = device.load(stub);
    const Program& program = function.launcher->program();
    // Only the fields that every CUDA version has, since the caller's struct may be shorter.
    attributes->sharedSizeBytes = program.shared_bytes;
    attributes->constSizeBytes = 0;
    attributes->localSizeBytes = program.local_bytes;
    attributes->maxThreadsPerBlock = static_cast<int>(program.max_threads);
    attributes->numRegs = 32;
    attributes->ptxVersion = function.binary->architecture;
    attributes->binaryVersion = device.architecture.number;
    attributes->cacheModeCA = 0;
    attributes->maxDynamicSharedSizeBytes = static_cast<int>(dynamic_shared_room(function));
    attributes->preferredShmemCarveout = -1;
    return cudaSuccess;
  });
}

cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
  return api_call([&](Device& device) {
    Function& function = device.load(stub);
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) return cudaSuccess;
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) {
      unsupported("the simulator lacks function attribute {}", static_cast<int>(attribute));
    }
    const auto total = static_cast<std::int64_t>(function.launcher->program().shared_bytes) + value;
    if (value < 0 || total > std::int64_t{device.architecture.shared_kib_per_block} * 1024) {
      return cudaErrorInvalidValue;
    }
    function.max_dynamic_shared_bytes = value;
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stub,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned /*flags*/) {
  return api_call([&](Device& device) {
    if (threads <= 0) return cudaErrorInvalidValue;
    *blocks = resident_blocks(device, device.load(stub).launcher->program(), threads, shared_bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub,
                                                          int threads, size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, stub, threads, shared_bytes,
                                                                0);
}

}  // extern "C"
