#include "simulator/runtime/program_log.hpp"

#include <link.h>

#include <algorithm>
#include <utility>

namespace lockstep::sim {
namespace {

constexpr std::size_t max_lines = 100;

// These hold machine code only, and go to NVIDIA's driver without the runtime.
std::string find_closed_library() {
  std::string found;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* result) {
        const std::string_view path = library->dlpi_name;
        const std::string_view name = path.substr(path.rfind('/') + 1);
        for (const char* closed :
             {"libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse",
              "libcutensor", "libnccl", "libnpp", "libnvjpeg"}) {
          if (name.starts_with(closed)) return *static_cast<std::string*>(result) = name, 1;
        }
        return 0;
      },
      &found);
  return found;
}

}  // namespace

ProgramLog::ProgramLog(const std::string& path) : file_(path, std::ios::app) {
  const std::string closed = find_closed_library();
  if (!closed.empty())
    write(fmt::format("{} the program uses {}, a closed library that the simulator cannot run",
                      int{LOCKSTEP_SIM_UNSUPPORTED}, closed));
}

void ProgramLog::write(const std::string& line) { file_ << line + '\n' << std::flush; }

void ProgramLog::add(const std::vector<Fault>& findings) {
  if (!std::exchange(has_started_, true)) write("+");
  for (const Fault& finding : findings) {
    if (finding.kind == LOCKSTEP_SIM_LAUNCH && !is_silent_) continue;
    std::string line = fmt::format("{} {}", int{finding.kind}, finding.what());
    std::ranges::replace(line, '\n', ' ');
    const bool is_dispensable =
        finding.kind == LOCKSTEP_SIM_UNCHECKED || finding.kind == LOCKSTEP_SIM_SYNC;
    const auto earlier = [&] {
      return std::ranges::count(written_, line[0], [](const std::string& one) { return one[0]; });
    };
    if ((!is_dispensable || std::cmp_less(earlier(), max_lines)) && written_.insert(line).second)
      write(line);
  }
  is_silent_ = false;
}

void ProgramLog::note_error_seen() {
  if (std::erase_if(written_, [](const std::string& line) {
        return line[0] == '0' + LOCKSTEP_SIM_LAUNCH;
      }) > 0)
    write("-");
}

}  // namespace lockstep::sim
