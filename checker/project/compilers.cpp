#include "checker/project/compilers.hpp"

#include <fmt/format.h>

#include <sstream>

#include "checker/system/files.hpp"
#include "checker/system/installation.hpp"
#include "checker/system/interrupt.hpp"
#include "checker/system/process.hpp"

namespace lockstep::checker {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kept_log_bytes = 3000;

fs::path install(const std::string& version) {
  const fs::path folder = cache_folder() / "toolchains";
  fs::path prefix = folder / ("cuda-" + version);
  const FileLock lock(folder / "lock");
  if (fs::exists(prefix / ".ready")) return prefix;

  fmt::print(stderr, "Installing CUDA {} from conda-forge in {}\n", version, prefix.string());
  // Each nvcc package limits the host compiler to those that it supports.
  const fs::path spec = prefix.string() + ".yml";
  write_file(
      spec,
      fmt::format("name: toolchain\nchannels: [conda-forge, nodefaults]\n"
                  "dependencies: [cuda-nvcc={}, 'gxx_linux-64>=11,<15', sysroot_linux-64=2.28]\n",
                  version));
  run_build_step("installing CUDA " + version, folder,
                 {library_folder() / "scripts/create-environment", spec, prefix},
                 prefix.string() + ".log");
  write_file(prefix / ".ready", "");
  return prefix;
}

// Empty if there is none.
fs::path find_program(const char* name, const std::string& more_folders = "") {
  std::istringstream folders(variable("PATH") + more_folders);
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (fs::path path = fs::path(folder) / name; path.is_absolute() && fs::is_regular_file(path))
      return path;
  }
  return {};
}

// A build tree links to the compilers that built it.
std::string own_programs() {
  std::error_code none;
  return fs::read_symlink(library_folder() / "compilers", none);
}

// conda's nvcc comes with a host compiler of its own.
constexpr const char* conda_compiler = "x86_64-conda-linux-gnu-g++";

std::string find_nvcc() {
  if (std::string chosen = variable("CUDACXX"); !chosen.empty()) return chosen;
  std::string folders;
  for (const std::string& root :
       {variable("CUDA_HOME"), variable("CUDA_PATH"), std::string("/usr/local/cuda")}) {
    if (!root.empty()) folders += ":" + root + "/bin";
  }
  const fs::path found = find_program("nvcc", folders + ":" + own_programs());
  if (!found.empty()) return found;
  throw BuildFailure(
      "there is no nvcc on PATH, in $CUDA_HOME or in /usr/local/cuda: set $CUDACXX to it, or add "
      "--toolchain 13.0, which installs one without root");
}

}  // namespace

Compilers Compilers::for_host(const ToolchainSpec& spec) {
  std::string found = spec.host_compiler;
  if (found.empty() && !spec.conda.empty()) found = install(spec.conda) / "bin" / conda_compiler;
  if (found.empty()) found = variable("CXX");
  if (found.empty()) found = find_program("c++");
  if (found.empty()) found = find_program(conda_compiler, ":" + own_programs());
  if (found.empty())
    throw BuildFailure("there is no c++ on PATH: set $CXX, or add --toolchain 13.0");
  return {"", found};
}

Compilers Compilers::of(const ToolchainSpec& spec) {
  Compilers compilers{spec.nvcc, spec.host_compiler};
  if (spec.nvcc.empty())
    compilers.nvcc = spec.conda.empty() ? find_nvcc() : (install(spec.conda) / "bin/nvcc").string();
  const fs::path beside = fs::path(compilers.nvcc).replace_filename(conda_compiler);
  if (spec.host_compiler.empty() && beside.is_absolute() && fs::exists(beside))
    compilers.host_compiler = beside;
  const std::string banner = output_of({compilers.nvcc, "--version"}).value_or("");
  const std::size_t mark = banner.find(", V");
  if (mark == std::string::npos) {
    throw BuildFailure(
        fmt::format("{} does not run as nvcc; --toolchain 13.0 installs one", compilers.nvcc));
  }
  compilers.version = "nvcc " + banner.substr(mark + 3, banner.find('\n', mark) - mark - 3);
  return compilers;
}

void run_build_step(const std::string& what, const fs::path& folder, const CommandLine& command,
                    const fs::path& log) {
  const int status = run_in(folder, command, log);
  throw_if_interrupted();
  if (status == 0) return;
  std::string text = read_file(log);
  if (text.size() > kept_log_bytes)
    text.erase(0, text.find('\n', text.size() - kept_log_bytes) + 1);
  text.erase(0, text.size() - std::min(text.size(), kept_log_bytes));
  throw BuildFailure(
      fmt::format("{} ended with status {}; its log is {}\n{}", what, status, log.string(), text));
}

}  // namespace lockstep::checker
