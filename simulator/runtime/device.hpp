#pragma once

#include <cuda_runtime_api.h>

#include <deque>
#include <list>
#include <mutex>

#include "simulator/binary/fatbin.hpp"
#include "simulator/decode/loaded_module.hpp"
#include "simulator/fault.hpp"
#include "simulator/machine/launcher.hpp"
#include "simulator/runtime/program_log.hpp"

namespace lockstep::sim {

// The limits that differ between compute capabilities.
struct Architecture {
  int number;
  int threads_per_multiprocessor;
  int shared_kib_per_block;  // for a kernel that opts in to more than the default
};

inline constexpr std::array<Architecture, 7> architectures{{
    {75, 1024, 64},
    {80, 2048, 163},
    {86, 1536, 99},
    {89, 1536, 99},
    {90, 2048, 227},
    {100, 2048, 227},
    {120, 1536, 99},
}};

inline constexpr int max_block_threads = 1024;
inline constexpr Dim3 max_block_size{1024, 1024, 64};
inline constexpr Dim3 max_grid_size{0x7fffffff, 65535, 65535};
inline constexpr int default_shared_bytes = 48 * 1024;

// One translation unit's device code, loaded when a kernel of it is first needed.
struct Binary {
  const void* wrapper;
  std::unique_ptr<LoadedModule> module;
  int architecture = 0;  // of the PTX in use
};

struct Function {
  Binary* binary;
  const char* name;
  std::unique_ptr<Launcher> launcher;
  std::optional<std::uint64_t> max_dynamic_shared_bytes;
};

struct Variable {
  Binary* binary;
  const char* name;
  bool is_managed;  // its twin is then a pointer to it
};

// Fails an API call with an error that does not outlast it.
struct Refusal : Fault {
  cudaError_t error;

  Refusal(cudaError_t error, std::string cause, const std::string& message)
      : Fault(LOCKSTEP_SIM_LAUNCH, std::move(cause), message), error(error) {}
};

// All that the stand-in runtime keeps.
struct Device {
  static Device& instance();
  Device();

  std::mutex mutex;
  Architecture architecture = architectures[4];
  Machine machine;
  Memory& memory = machine.memory;
  std::list<Binary> binaries;
  std::unordered_map<const void*, Function> functions;  // by the address of the host stub
  std::unordered_map<const void*, Variable> variables;  // by the address of the host's twin
  std::vector<Fault>& findings = machine.findings;
  std::optional<ProgramLog> log;  // where a whole program is being checked
  cudaError_t sticky_error = cudaSuccess;

  // False if the simulator does not know it.
  bool choose_architecture(int number);

  LoadedModule& load(Binary& binary, const char* wanted);

  // Decodes the kernel on first use.
  Function& load(const void* stub);

  // Turns the exception being handled into a finding and an error.
  cudaError_t absorb_fault();

  // Hands the findings to the log, or drops those past a limit.
  void settle_findings();
};

cudaError_t& last_error();

// Runs the body of an API function, with CUDA's rules for errors: one from a running kernel is
// sticky, and fails every later call.
template <class Body>
cudaError_t api_call(const Body& body) {
  Device& device = Device::instance();
  const std::scoped_lock lock(device.mutex);
  cudaError_t error = device.sticky_error;
  try {
    if (error == cudaSuccess) error = body(device);
  } catch (...) {
    error = device.absorb_fault();
  }
  if (device.log || !device.findings.empty()) device.settle_findings();
  if (error != cudaSuccess) last_error() = error;
  return error;
}

// For calls that have nothing to do here but report a sticky error.
inline cudaError_t no_effect() {
  return api_call([](Device& /*device*/) { return cudaSuccess; });
}

}  // namespace lockstep::sim
