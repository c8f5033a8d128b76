#pragma once

#include <string>

// What a run's results are results of. Text that is not known is empty.
namespace lockstep {

struct Build {
  std::string target;  // as --target takes it
  std::string binary_hash;
  std::string commit;
  bool dirty = false;
};

struct Toolchain {
  std::string name;  // these two as --toolchain and --flags take them
  std::string flag_set;
  std::string cuda_compiler;
  std::string host_compiler;
  std::string flags;
  std::string architectures;

  // Its flags are then its name, version and mode.
  [[nodiscard]] bool is_framework() const { return host_compiler.starts_with("Python "); }

  // As the database's column `toolchain` has it.
  [[nodiscard]] std::string text() const {
    const std::string& compiler = cuda_compiler.empty() ? name : cuda_compiler;
    return compiler + (compiler.empty() || flags.empty() ? "" : " ") + flags;
  }
};

struct DeviceInfo {
  std::string name;  // as --device takes it, such as "gpu:0" or "sim:sm_90"
  std::string model;
  std::string architecture;
  std::string driver;
};

struct Provenance {
  Build build;
  Toolchain toolchain;
  DeviceInfo device;

  // Equal for the builds of one target with one toolchain on one kind of device. A framework's
  // versions are its builds.
  [[nodiscard]] std::string series() const {
    return build.target + '\n' + (toolchain.is_framework() ? "" : toolchain.text()) + '\n' +
           device.model + '\n' + device.architecture;
  }
};

}  // namespace lockstep
