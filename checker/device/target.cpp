#include "checker/device/target.hpp"

#include <fmt/format.h>

#include <optional>

#include "checker/device/driver.hpp"
#include "checker/system/installation.hpp"

namespace lockstep::checker {
namespace {

using Kind = DeviceChoice::Kind;

const char* text_of(const char* given) { return given != nullptr ? given : ""; }

std::optional<DeviceInfo> choose_gpu(const DeviceChoice& choice) {
  if (choice.kind == Kind::simulator || choice.kind == Kind::cpu) return std::nullopt;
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

// Kernels for the CPU may share a library with ones for CUDA, which need not be installed.
SharedLibrary load_on_cpu(const TargetFile& file) {
  try {
    return SharedLibrary(file.path);
  } catch (const std::runtime_error&) {
    return load_on_simulator(file);
  }
}

const LockstepTarget& description_of(const SharedLibrary& library) {
  auto* describe = library.find<decltype(lockstep_target)>("lockstep_target");
  if (describe == nullptr) {
    throw std::runtime_error(
        "the library has no function lockstep_target: include <lockstep/lockstep.hpp>, and declare "
        "an op with LOCKSTEP_OP");
  }
  const LockstepTarget* description = describe();
  if (description == nullptr) throw std::runtime_error("lockstep_target() returned NULL");
  if (description->abi_version != LOCKSTEP_ABI_VERSION) {
    throw std::runtime_error(fmt::format(
        "the target has ABI version {}, not {}: rebuild it with the headers in {}",
        description->abi_version, LOCKSTEP_ABI_VERSION, (library_folder() / "include").string()));
  }
  if (description->op_count == 0)
    throw std::runtime_error("the target declares no op: declare one with LOCKSTEP_OP");
  return *description;
}

// A device that the user did not choose must not be one that the target cannot run on.
int architecture_for(const TargetFile& file, const DeviceChoice& choice) {
  if (choice.architecture != 0) return choice.architecture;
  if (file.oldest_ptx == 0 && !file.architectures.empty()) {
    throw std::runtime_error(fmt::format(
        "the simulator needs PTX, but the target has only machine code, for {}: compile it with "
        "-gencode arch=compute_75,code=compute_75 too, or in CMake drop -real from its "
        "architectures",
        file.architectures));
  }
  return std::max(file.oldest_ptx, 90);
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

bool chooses_cpu(const corpus::Catalog& catalog, const DeviceChoice& choice) {
  const bool is_cpu =
      choice.kind == Kind::cpu || (choice.kind == Kind::automatic && !catalog.serves(false));
  if (!catalog.serves(is_cpu)) {
    throw std::runtime_error(
        is_cpu ? "the target has no op for the device cpu: use sim or gpu, or add devices=cpu to "
                 "the declaration of one that takes host memory"
               : "the target has no op for CUDA: use --device cpu");
  }
  return is_cpu;
}

// A linker that drops all of a target's kernels may drop the runtime too. Its ops are still called,
// so that they show as missing.
SharedLibrary spare_runtime() { return SharedLibrary(library_folder() / "builtin.so"); }

}  // namespace

Target Target::load(const FrameworkSpec& spec, const DeviceChoice& choice) {
  const auto framework = std::make_shared<Framework>(spec);
  const Provenance provenance = framework->use_device(choice);
  const bool is_cpu = provenance.device.name == "cpu";
  corpus::Catalog catalog(framework->declarations, !is_cpu);
  catalog.use_device(is_cpu);
  return {{},       framework->declarations, std::move(catalog),
          !is_cpu,  Framework::runtime(),    provenance,
          framework};
}

Target Target::load(const TargetFile& file, const DeviceChoice& choice) {
  // A worker that replaces another must not load a library that was rebuilt in the meantime.
  if (std::filesystem::last_write_time(file.path) != file.written)
    throw std::runtime_error("the target's library changed during the run");
  const std::optional<DeviceInfo> gpu = choose_gpu(choice);
  const SharedLibrary library = gpu                        ? SharedLibrary(file.path)
                                : choice.kind == Kind::cpu ? load_on_cpu(file)
                                                           : load_on_simulator(file);
  const LockstepTarget& description = description_of(library);
  const bool uses_cuda = library.find<void()>("cudaMalloc") != nullptr;
  if (!uses_cuda && !file.architectures.empty()) {
    throw std::runtime_error(
        "the target has the static CUDA runtime: link it with -cudart shared, or in CMake set "
        "CUDA_RUNTIME_LIBRARY to Shared");
  }
  const std::span ops(description.ops, description.op_count);
  std::vector<std::string> declarations;
  for (const LockstepOp& op : ops) declarations.emplace_back(text_of(op.declaration));
  corpus::Catalog catalog(declarations, uses_cuda);
  const bool is_cpu = chooses_cpu(catalog, choice);
  catalog.use_device(is_cpu);

  const Runtime runtime =
      is_cpu ? Runtime::on_cpu()
             : Runtime(uses_cuda ? library : spare_runtime(), gpu ? choice.ordinal : 0);
  if (gpu && runtime.simulator != nullptr) {
    throw std::runtime_error("the target is bound to the simulator, so it cannot run on a GPU");
  }
  const DeviceInfo device = is_cpu ? DeviceInfo{"cpu"}
                            : gpu  ? *gpu
                                   : start_simulator(runtime, architecture_for(file, choice));
  const LockstepBuild& build = description.build;
  return {ops,
          declarations,
          std::move(catalog),
          uses_cuda,
          runtime,
          {{"", file.binary_hash, text_of(build.commit), build.dirty != 0},
           {"", "", text_of(build.cuda_compiler), text_of(build.host_compiler),
            text_of(build.flags), file.architectures},
           device}};
}

}  // namespace lockstep::checker
