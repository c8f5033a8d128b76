#include "checker/project/builder.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "checker/project/environment.hpp"
#include "checker/project/sources.hpp"
#include "checker/system/files.hpp"
#include "checker/system/git.hpp"
#include "checker/system/installation.hpp"
#include "core/hash.hpp"

namespace lockstep::checker {
namespace {

namespace fs = std::filesystem;

// nvcc reads its own two variables under any build system, so a project cannot miss the flags.
// A compiler cache does not read them, and so gets a namespace for each folder.
CommandLine build_command(const Project& project, const Compilers& compilers, const FlagSet& flags,
                          const fs::path& folder) {
  CommandLine command{"env",
                      "LOCKSTEP_BUILD_DIR=" + folder.string(),
                      "LOCKSTEP_INCLUDE=" + (library_folder() / "include").string(),
                      "CUDACXX=" + compilers.nvcc,
                      "NVCC_APPEND_FLAGS=" + flags.flags,
                      "CCACHE_NAMESPACE=" + folder.filename().string()};
  if (const char* path = std::getenv("PATH");
      path != nullptr && fs::path(compilers.nvcc).has_parent_path()) {
    command.push_back(
        fmt::format("PATH={}:{}", fs::path(compilers.nvcc).parent_path().string(), path));
  }
  if (const std::string& host = compilers.host_compiler; !host.empty()) {
    command.insert(command.end(),
                   {"CXX=" + host, "CUDAHOSTCXX=" + host, "NVCC_PREPEND_FLAGS=-ccbin=" + host});
  }
  command.insert(command.end(), {"sh", "-ec", project.command});
  return command;
}

TargetFile build(const Project& project, const Compilers& compilers, const FlagSet& flags,
                 const fs::path& folder) {
  const FileLock lock(folder / "lockstep.lock");
  const fs::path library = folder / project.library;
  if (project.command.empty()) {
    compile(project, compilers, flags, folder);
  } else {
    fmt::print(stderr, "Building {} with {}{}{}\n", project.name, compilers.version,
               flags.flags.empty() ? "" : " ", flags.flags);
    // An earlier build's library must not pass for this one's.
    fs::remove(library);
    run_build_step("the build", project.folder, build_command(project, compilers, flags, folder),
                   folder / "lockstep.log");
  }
  if (!fs::is_regular_file(library))
    throw BuildFailure("the build succeeded, but left no " + library.string());
  try {
    return TargetFile::inspect(library);
  } catch (const std::runtime_error& error) {
    throw BuildFailure(error.what());
  }
}

}  // namespace

fs::path kept_builds(const Config& config) {
  fs::path folder = fs::absolute(config.path).parent_path() / ".lockstep";
  if (fs::create_directory(folder)) write_file(folder / ".gitignore", "*\n");
  return folder;
}

PreparedTarget build_project(const Project& project, const ToolchainSpec& toolchain,
                             const FlagSet& flags, const fs::path& builds) {
  PreparedTarget prepared{
      .build = {project.name},
      .toolchain = {.name = toolchain.name, .flag_set = flags.name, .flags = flags.flags}};
  if (project.framework ? !flags.flags.empty()
                        : !toolchain.python.empty() || !toolchain.pip.empty()) {
    throw std::runtime_error(fmt::format("{} takes no {}", project.name,
                                         project.framework ? "nvcc flags" : "Python toolchain"));
  }
  if (project.framework) {
    try {
      prepared.source = in_environment(*project.framework, toolchain);
    } catch (const BuildFailure& failure) {
      prepared.build_error = failure.what();
    }
    return prepared;
  }
  const Sources& sources = project.sources;
  for (const std::string& flag : sources.flags)
    prepared.toolchain.flags += (prepared.toolchain.flags.empty() ? "" : " ") + flag;
  note_revision(sources.files.empty() ? project.folder
                                      : (project.folder / sources.files.front()).parent_path(),
                prepared.build);
  try {
    const bool is_host_only = project.command.empty() && !sources.uses_cuda();
    const Compilers compilers =
        is_host_only ? Compilers::for_host(toolchain) : Compilers::of(toolchain);
    prepared.toolchain.cuda_compiler = compilers.version;
    const std::uint64_t recipe = hash(fmt::format(
        "{}\n{}\n{}\n{}\n{}\n{}\n{}", project.name, project.folder.string(), project.command,
        compilers.nvcc, compilers.version, compilers.host_compiler, flags.flags));
    const std::string stem = project.command.empty() ? "sources" : project.name;
    prepared.source =
        build(project, compilers, flags, builds / fmt::format("{}-{}", stem, hash_text(recipe)));
  } catch (const BuildFailure& failure) {
    prepared.build_error = failure.what();
  }
  return prepared;
}

PreparedTarget prepare_target(const TargetRequest& request) {
  const std::optional<Sources> sources = parse_sources(request.target);
  for (const std::string& file : sources.value_or(Sources()).files) {
    if (!fs::is_regular_file(file)) throw std::runtime_error("there is no file " + file);
  }
  const bool is_file =
      !sources && request.target.find(",python=") == std::string::npos &&
      !FrameworkSpec::parse(request.target) &&
      (request.target.find('/') != std::string::npos || request.target.ends_with(".so"));
  const bool chooses_build = !request.toolchain.empty() || !request.flag_set.empty();
  if (is_file && chooses_build) {
    throw std::runtime_error(
        "--toolchain and --flags need a target that Lockstep builds, not a library");
  }
  if (is_file) {
    PreparedTarget prepared{.source = TargetFile::inspect(request.target),
                            .build = {request.target}};
    note_revision(fs::absolute(request.target).parent_path(), prepared.build);
    return prepared;
  }
  if (request.target == "builtin" && !chooses_build) {
    return {.source = TargetFile::inspect(library_folder() / "builtin.so"),
            .build = {request.target}};
  }
  const Config config = Config::read(request.config);
  const Project project = config.project(request.target);
  const ToolchainSpec toolchain = config.toolchain(request.toolchain);
  const FlagSet flags = config.flag_set(request.flag_set);
  return build_project(project, toolchain, flags, project.framework ? "" : kept_builds(config));
}

}  // namespace lockstep::checker
