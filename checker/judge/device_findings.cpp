#include "checker/judge/device_findings.hpp"

#include <fmt/format.h>

namespace lockstep::checker {
namespace {

// From CUDA's driver_types.h, which the checker builds without.
enum CudaError : std::uint16_t {
  no_kernel_image = 209,
  illegal_address = 700,
  launch_timeout = 702,
  misaligned_address = 716,
  invalid_address_space = 717,
};

Verdict kind_of(LockstepSimKind kind) {
  switch (kind) {
    case LOCKSTEP_SIM_LAUNCH: return Verdict::launch;
    case LOCKSTEP_SIM_MEMORY: return Verdict::memory;
    case LOCKSTEP_SIM_SYNC: return Verdict::race;
    case LOCKSTEP_SIM_TRAP: return Verdict::crash;
    case LOCKSTEP_SIM_UNCHECKED: return Verdict::pass;
    default: return Verdict::error;
  }
}

Finding kernel_fault(const Runtime& runtime, Runtime::Error error) {
  Verdict kind = error == launch_timeout ? Verdict::timeout : Verdict::crash;
  if (error == illegal_address || error == misaligned_address || error == invalid_address_space) {
    kind = Verdict::memory;
  }
  return {kind, runtime.error_name(error), "a kernel failed: " + runtime.error_text(error)};
}

Finding ignored_error(const Target& target, Runtime::Error error) {
  if (error == no_kernel_image) {
    return {Verdict::launch, "no code for the device",
            fmt::format(
                "the launch failed: the device is {}, but the binary holds code only for {}",
                target.provenance.device.architecture, target.provenance.toolchain.architectures)};
  }
  return {Verdict::launch, target.runtime.error_name(error),
          "a launch or another CUDA call failed unchecked: " + target.runtime.error_text(error)};
}

}  // namespace

std::vector<Finding> take_simulator_findings(const Runtime& runtime) {
  std::vector<Finding> findings;
  if (runtime.simulator == nullptr) return findings;
  for (LockstepSimFinding finding{}; runtime.simulator->take_finding(&finding) != 0;) {
    findings.push_back({kind_of(finding.kind), finding.cause, finding.message});
  }
  return findings;
}

DeviceReport question_device(const Target& target) {
  const Runtime& runtime = target.runtime;
  const Runtime::Error sticky = runtime.synchronize();
  const Runtime::Error pending = runtime.take_last_error();
  DeviceReport report{.is_sound = sticky == 0};
  for (Finding& finding : take_simulator_findings(runtime)) {
    const bool is_handled = finding.kind == Verdict::launch && pending == 0;
    std::vector<Finding>& list = finding.kind == Verdict::pass ? report.notes
                                 : is_handled                  ? report.handled_launches
                                                               : report.findings;
    // Later launches fail for the same reason as the first.
    if (list.empty() || list.back().cause != finding.cause) list.push_back(std::move(finding));
  }
  if (report.findings.empty() && pending != 0) {
    report.findings.push_back(sticky != 0 ? kernel_fault(runtime, sticky)
                                          : ignored_error(target, pending));
  }
  return report;
}

}  // namespace lockstep::checker
