#include "checker/report/lcov.hpp"

#include <fmt/format.h>
#include <lockstep/simulator.h>

#include <algorithm>
#include <fstream>
#include <map>

namespace lockstep::checker {
namespace {

using std::filesystem::path;

bool is_toolkit_file(const path& file) {
  for (path folder = file.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (folder.filename() == "c++" || std::filesystem::exists(folder / "cuda_runtime.h"))
      return true;
  }
  return false;
}

}  // namespace

LineRecorder::LineRecorder() {
  setenv(LOCKSTEP_SIM_LINES_VARIABLE, (folder_.path() / "lines").c_str(), 1);
}

LineRecorder::~LineRecorder() { unsetenv(LOCKSTEP_SIM_LINES_VARIABLE); }

std::string LineRecorder::write(const path& path) const {
  std::map<std::string, std::string> real_names;
  std::map<std::string, std::map<int, int>> files;
  std::ifstream recorded(folder_.path() / "lines");
  std::string name;
  for (int hits = 0, line = 0; std::getline(recorded >> hits >> line >> std::ws, name);) {
    const auto [known, is_new] = real_names.try_emplace(name);
    if (is_new && !is_toolkit_file(name)) known->second = std::filesystem::weakly_canonical(name);
    if (!known->second.empty()) files[known->second][line] |= hits;
  }
  if (files.empty())
    throw std::runtime_error(
        "no lines were recorded: that needs the simulator, and kernels built with -lineinfo");
  std::string text;
  std::size_t all = 0;
  std::size_t executed = 0;
  for (const auto& [file, lines] : files) {
    text += fmt::format("SF:{}\n", file);
    for (const auto& [line, hits] : lines) text += fmt::format("DA:{},{}\n", line, hits);
    const auto own =
        std::ranges::count_if(lines, [](const auto& line) { return line.second != 0; });
    text += fmt::format("LF:{}\nLH:{}\nend_of_record\n", lines.size(), own);
    all += lines.size();
    executed += own;
  }
  write_file(path, text);
  return fmt::format("Executed {} of {} kernel lines ({:.1f}%)", executed, all,
                     100.0 * static_cast<double>(executed) / static_cast<double>(all));
}

}  // namespace lockstep::checker
