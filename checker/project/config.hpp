#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "checker/framework/spec.hpp"

namespace lockstep::checker {

// Files that Lockstep compiles itself. Objects and libraries among them are only linked.
struct Sources {
  std::vector<std::string> files;
  std::vector<std::string> includes;
  std::vector<std::string> flags;

  static bool is_source(const std::filesystem::path& file);
  [[nodiscard]] bool uses_cuda() const;
};

// A target that Lockstep can build, with a command or from sources, or a framework.
struct Project {
  std::string name;
  std::filesystem::path folder;   // where the command runs
  std::string command;            // for `sh -c`
  std::filesystem::path library;  // that it leaves in the build folder
  Sources sources;
  std::optional<FrameworkSpec> framework;
};

// A conda-forge version, or installed compilers. With neither, the nvcc of the environment.
struct ToolchainSpec {
  std::string name;
  std::string conda;
  std::string nvcc;
  std::string host_compiler;

  // For a framework: an interpreter, and packages to install in a new environment made from it.
  std::string python;
  std::vector<std::string> pip;
};

struct FlagSet {
  std::string name;
  std::string flags;
  std::vector<std::string> toolchains;  // that a matrix uses it with; all, if empty
};

// The contents of lockstep.toml. Each lookup throws for a name that it does not know.
struct Config {
  std::filesystem::path path;
  std::vector<Project> projects;
  std::vector<ToolchainSpec> toolchains;
  std::vector<FlagSet> flag_sets;
  std::string matrix_target = "builtin";
  std::vector<std::string> devices;

  // An empty path stands for lockstep.toml, which need not exist.
  static Config read(const std::filesystem::path& path);

  // These also know `builtin` and source files; a version such as 12.9 or an empty name; and an
  // empty name.
  [[nodiscard]] Project project(const std::string& name) const;
  [[nodiscard]] ToolchainSpec toolchain(const std::string& name) const;
  [[nodiscard]] FlagSet flag_set(const std::string& name) const;
};

}  // namespace lockstep::checker
