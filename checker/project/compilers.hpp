#pragma once

#include <stdexcept>

#include "checker/project/config.hpp"

namespace lockstep::checker {

// A toolchain or a target could not be built. That is a result, and is recorded.
struct BuildFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Compilers {
  std::string nvcc;
  std::string host_compiler;  // nvcc's own choice, if empty
  std::string version;        // as in "nvcc 12.9.86"

  // Installs a conda-forge toolchain in the user's cache first, if it is not there.
  static Compilers of(const ToolchainSpec& spec);

  // Needs no nvcc.
  static Compilers for_host(const ToolchainSpec& spec);
};

// Runs a step of a build. If it fails, throws a BuildFailure with the end of its log.
void run_build_step(const std::string& what, const std::filesystem::path& folder,
                    const std::vector<std::string>& command, const std::filesystem::path& log);

}  // namespace lockstep::checker
