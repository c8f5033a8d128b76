#include "simulator/runtime/device.hpp"

#include <algorithm>
#include <sstream>

namespace lockstep::sim {
namespace {

// Even a program that never takes its findings must not grow without bound.
constexpr std::size_t max_findings = 64;

void load_binary(Device& device, Binary& binary, const char* kernel) {
  const std::vector<Image> images = read_images(registered_fatbin(binary.wrapper));
  const int architecture = device.architecture.number;
  const Image* best = nullptr;
  bool runs = false;
  for (const Image& image : images) {
    if (!image.runs_on(architecture)) continue;
    runs = true;
    if (image.is_ptx && (best == nullptr || image.architecture > best->architecture)) best = &image;
  }
  if (!runs) {
    throw Refusal(cudaErrorNoKernelImageForDevice, "no code for the device",
                  fmt::format("the launch of {} failed: the device is sm_{}, but the binary holds "
                              "code only for {}",
                              readable_name(kernel), architecture, architecture_list(images)));
  }
  if (best == nullptr) {
    unsupported(
        "the simulator needs PTX, but {} has only machine code for sm_{}: compile it with "
        "-gencode arch=compute_75,code=compute_75 too",
        readable_name(kernel), architecture);
  }
  binary.module = std::make_unique<LoadedModule>(best->text(), device.memory);
  binary.architecture = best->architecture;
}

cudaError_t error_for(const Fault& fault) {
  if (fault.kind == LOCKSTEP_SIM_UNSUPPORTED) return cudaErrorNotSupported;
  if (fault.cause == "assertion") return cudaErrorAssert;
  if (fault.kind != LOCKSTEP_SIM_MEMORY) return cudaErrorLaunchFailure;
  return fault.cause.starts_with("misaligned") ? cudaErrorMisalignedAddress
                                               : cudaErrorIllegalAddress;
}

}  // namespace

Device& Device::instance() {
  // Never destroyed: libraries unregister their kernels after static destructors have run.
  static auto* const device = new Device;
  return *device;
}

Device::Device() {
  const char* given = std::getenv(LOCKSTEP_SIM_PROGRAM_VARIABLE);
  if (given == nullptr) return;
  Settings& settings = machine.settings;
  std::istringstream fields(given);
  int number = 0;
  std::string path;
  fields >> number >> settings.seed >> settings.threads >> settings.checks_races >>
      settings.race_memory;
  std::getline(fields >> std::ws, path);
  memory.starts_undefined = settings.checks_races;
  log.emplace(path);
  if (choose_architecture(number)) return;
  findings.emplace_back(LOCKSTEP_SIM_UNSUPPORTED, "not simulated",
                        fmt::format("the simulator does not know sm_{}", number));
  sticky_error = cudaErrorNotSupported;
}

bool Device::choose_architecture(int number) {
  const auto* found = std::ranges::find(architectures, number, &Architecture::number);
  if (found != architectures.end()) architecture = *found;
  return found != architectures.end();
}

void Device::settle_findings() {
  if (log) log->add(std::exchange(findings, {}));
  // The last may be the one that ended a launch.
  if (findings.size() > max_findings)
    findings.erase(findings.begin() + max_findings - 1, findings.end() - 1);
}

LoadedModule& Device::load(Binary& binary, const char* wanted) {
  if (!binary.module) load_binary(*this, binary, wanted);
  return *binary.module;
}

Function& Device::load(const void* stub) {
  const auto found = functions.find(stub);
  if (found == functions.end()) {
    throw Refusal(cudaErrorInvalidDeviceFunction, "not a kernel",
                  "a launch failed: the function is not a registered kernel");
  }
  Function& function = found->second;
  if (!function.launcher)
    function.launcher =
        std::make_unique<Launcher>(load(*function.binary, function.name).decode(function.name));
  return function;
}

cudaError_t Device::absorb_fault() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    findings.push_back(refusal);
    return refusal.error;
  } catch (const Fault& fault) {
    findings.push_back(fault);
  } catch (const std::exception& error) {
    findings.emplace_back(LOCKSTEP_SIM_UNSUPPORTED, "simulator failure",
                          fmt::format("the simulator failed: {}", error.what()));
  }
  return sticky_error = error_for(findings.back());
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

}  // namespace lockstep::sim
