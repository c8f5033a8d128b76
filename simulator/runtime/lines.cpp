#include "simulator/runtime/lines.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace lockstep::sim {
namespace {

using Lines = std::set<std::string>;

constexpr std::uint8_t recorded = 2;

void add_lines(const Program& program, const Instruction& instruction, int hits, Lines& lines) {
  const Program::Source& source = program.sources[instruction.statement];
  for (const ptx::SourceLine& place : {source.line, source.outermost}) {
    const std::string_view path = program.module->path_of(place);
    if (!path.empty() && place.line != 0)
      lines.insert(fmt::format("{} {} {}\n", hits, place.line, path));
  }
}

void add_reached(const Program& program, Lines& lines) {
  for (std::size_t start = 0; start < program.code.size(); ++start) {
    if (program.reached[start] != 1) continue;
    program.reached[start] = recorded;
    for (std::size_t at = start; at == start || !program.code[at - 1].ends_block(); ++at)
      add_lines(program, program.code[at], 1, lines);
  }
}

void add_all(Device& device, Lines& lines) {
  for (const auto& [stub, function] : device.functions) {
    try {
      const Program program = device.load(*function.binary, function.name).decode(function.name);
      for (const Instruction& instruction : program.code) add_lines(program, instruction, 0, lines);
    } catch (const Fault&) {  // NOLINT(bugprone-empty-catch): a launch of it will say why
    }
  }
}

}  // namespace

void record_lines(Device& device, const Function& function) {
  static const char* const path = std::getenv(LOCKSTEP_SIM_LINES_VARIABLE);
  if (path == nullptr) return;
  Lines lines;
  static const bool is_first = std::filesystem::create_directory(std::string(path) + ".listed");
  static bool has_listed = false;
  if (is_first && !std::exchange(has_listed, true)) add_all(device, lines);
  add_reached(function.launcher->program(), lines);
  for (const Program& called : function.binary->module->functions()) add_reached(called, lines);
  if (lines.empty()) return;
  std::string text;
  for (const std::string& line : lines) text += line;
  // One write, so that the lines of several processes do not mix.
  const int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  const bool is_written = write(file, text.data(), text.size()) == std::ssize(text);
  close(file);
  if (!is_written) unsupported("cannot write {}", path);
}

}  // namespace lockstep::sim
