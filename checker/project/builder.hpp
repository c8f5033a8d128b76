#pragma once

#include <optional>

#include "checker/device/target.hpp"
#include "checker/project/config.hpp"
#include "core/provenance.hpp"

namespace lockstep::checker {

// The options that say what to check.
struct TargetRequest {
  std::string target = "builtin";
  std::string toolchain;
  std::string flag_set;
  std::string config;

  bool operator==(const TargetRequest&) const = default;
};

struct PreparedTarget {
  std::optional<TargetSource> source;  // none if the build failed
  std::string build_error;

  // What Lockstep knows of the build, beyond what the library says of itself.
  Build build;
  Toolchain toolchain;
};

// Builds the target if it is a project, or if a toolchain or flags are asked for.
PreparedTarget prepare_target(const TargetRequest& request);

// Each toolchain and flag set has its own folder under `builds`.
PreparedTarget build_project(const Project& project, const ToolchainSpec& toolchain,
                             const FlagSet& flags, const std::filesystem::path& builds);

// Where builds are kept between runs: .lockstep, beside the configuration.
std::filesystem::path kept_builds(const Config& config);

}  // namespace lockstep::checker
