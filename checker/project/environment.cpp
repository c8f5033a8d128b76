#include "checker/project/environment.hpp"

#include <fmt/ranges.h>

#include "checker/project/compilers.hpp"
#include "checker/system/files.hpp"
#include "checker/system/installation.hpp"
#include "checker/system/process.hpp"
#include "core/hash.hpp"

namespace lockstep::checker {

namespace fs = std::filesystem;

FrameworkSpec in_environment(FrameworkSpec framework, const ToolchainSpec& toolchain) {
  if (!toolchain.python.empty()) framework.python = toolchain.python;
  std::vector<std::string> packages = toolchain.pip;
  if (!toolchain.conda.empty() && toolchain.conda == toolchain.name)
    packages = {framework.package() + "==" + toolchain.name};
  if (packages.empty()) {
    if (toolchain.name.empty() || !toolchain.python.empty()) return framework;
    throw std::runtime_error(fmt::format(
        "the toolchain {} has neither pip nor python, which a framework needs", toolchain.name));
  }

  std::string recipe =
      output_of({framework.python, "-c", "import sys; print(sys.executable, sys.version)"})
          .value_or("");
  for (const std::string& package : packages)
    recipe += "\n" + (package.ends_with(".whl") ? hash_files({package}) : package);
  const fs::path folder = cache_folder() / "environments";
  const fs::path prefix = folder / fmt::format("{}-{}", framework.name, hash_text(hash(recipe)));
  const FileLock lock(folder / "lock");
  const std::string python = prefix / "bin/python";
  if (!fs::exists(prefix / ".ready")) {
    fmt::print(stderr, "Installing {} in {}\n", fmt::join(packages, " "), prefix.string());
    run_build_step("making an environment", fs::current_path(),
                   {framework.python, "-m", "venv", "--clear", prefix}, prefix.string() + ".log");
    CommandLine install{python, "-m", "pip", "install", "--quiet", "--no-compile", "--", "numpy"};
    install.insert(install.end(), packages.begin(), packages.end());
    run_build_step("pip", fs::current_path(), install, prefix.string() + ".log");
    write_file(prefix / ".ready", "");
  }
  framework.python = python;
  return framework;
}

}  // namespace lockstep::checker
