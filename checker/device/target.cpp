#include "checker/device/target.hpp"

#include <fmt/format.h>

#include <optional>

#include "checker/device/driver.hpp"
#include "checker/system/installation.hpp"

namespace lockstep::checker {
namespace {

using Kind = DeviceChoice::Kind;

std::optional<DeviceInfo> choose_gpu(const DeviceChoice& choice) {
  if (choice.kind == Kind::simulator) return std::nullopt;
  try {
    return find_gpu(choice.ordinal);
  } catch (const NoGpu&) {
    if (choice.kind == Kind::gpu) throw;
    return std::nullopt;
  }
}

// The loader gives a target whichever library of the right name it already has.
SharedLibrary load_on_simulator(const TargetFile& file) {
  for (const auto& stand_in : std::filesystem::directory_iterator(library_folder() / "simulator")) {
    [[maybe_unused]] const SharedLibrary loaded(stand_in.path());
  }
  try {
    return SharedLibrary(file.path);
  } catch (const std::runtime_error& error) {
    if (std::string_view(error.what()).find("libcudart") == std::string_view::npos) throw;
    throw std::runtime_error(fmt::format(
        "the simulator lacks part of the CUDA runtime that the target needs: {}", error.what()));
  }
}

const LockstepTarget* description_of(const SharedLibrary& library) {
  decltype(lockstep_target)* describe = nullptr;
  library.bind(describe, "lockstep_target");
  const LockstepTarget* description = describe();
  if (description == nullptr) throw std::runtime_error("lockstep_target() returned NULL");
  if (description->abi_version != LOCKSTEP_ABI_VERSION) {
    throw std::runtime_error(fmt::format(
        "the target has ABI version {}: rebuild it with this release's target.h, version {}",
        description->abi_version, LOCKSTEP_ABI_VERSION));
  }
  return description;
}

DeviceInfo start_simulator(const Runtime& runtime, int architecture) {
  if (runtime.simulator == nullptr) {
    throw std::runtime_error(
        "the target is bound to a CUDA runtime that the simulator does not stand in for");
  }
  const std::string name = fmt::format("sm_{}", architecture);
  if (runtime.simulator->set_architecture(architecture) == 0) {
    throw std::runtime_error(fmt::format("the simulator does not know {}", name));
  }
  return {"sim:" + name, "simulator", name, fmt::format("Lockstep {}", version())};
}

}  // namespace

Target Target::load(const TargetFile& file, const DeviceChoice& choice) {
  const std::optional<DeviceInfo> gpu = choose_gpu(choice);
  const SharedLibrary library = gpu ? SharedLibrary(file.path) : load_on_simulator(file);
  const LockstepTarget* description = description_of(library);
  const Runtime runtime(library, gpu ? choice.ordinal : 0);
  if (gpu && runtime.simulator != nullptr) {
    throw std::runtime_error("the target is bound to the simulator, so it cannot run on a GPU");
  }

  const auto text = [](const char* given) { return given != nullptr ? given : ""; };
  const LockstepBuild& build = description->build;
  return {description,
          runtime,
          {{"", file.binary_hash, text(build.commit), build.dirty != 0},
           {"", "", text(build.cuda_compiler), text(build.host_compiler), text(build.flags),
            file.architectures},
           gpu ? *gpu : start_simulator(runtime, choice.architecture)}};
}

const LockstepOp* Target::find_op(std::string_view name) const {
  for (const LockstepOp& op : std::span(description->ops, description->op_count)) {
    if (op.name == name) return &op;
  }
  return nullptr;
}

}  // namespace lockstep::checker
