#include "checker/system/installation.hpp"

#include <sched.h>

#include <cstdlib>

namespace lockstep::checker {

std::string_view version() { return LOCKSTEP_VERSION; }

std::filesystem::path program_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::filesystem::path library_folder() {
  return program_path().parent_path().parent_path() / "lib/lockstep";
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::filesystem::path cache_folder() {
  if (const std::filesystem::path cache = variable("XDG_CACHE_HOME"); cache.is_absolute())
    return cache / "lockstep";
  const std::string home = variable("HOME");
  if (home.empty()) throw std::runtime_error("there is no place to install to: set XDG_CACHE_HOME");
  return std::filesystem::path(home) / ".cache/lockstep";
}

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace lockstep::checker
