#include "simulator/machine/site.hpp"

#include <cxxabi.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <memory>

#include "simulator/machine/program.hpp"

namespace lockstep::sim {

Dim3 unravel(std::uint64_t number, const Dim3& size) {
  return {static_cast<std::uint32_t>(number % size[0]),
          static_cast<std::uint32_t>(number / size[0] % size[1]),
          static_cast<std::uint32_t>(number / size[0] / size[1])};
}

std::string Site::source_line() const {
  const Program::Source& source = program->sources[statement];
  std::string outermost = program->module->describe(source.outermost);
  if (outermost.empty()) return "an unknown line (compile with -lineinfo)";
  if (source.line == source.outermost) return outermost;
  return fmt::format("{} (inlined from {})", outermost, program->module->describe(source.line));
}

std::string Site::describe() const {
  return fmt::format("in {} at {}, block ({}) thread ({})", readable_name(program->name),
                     source_line(), fmt::join(block, ","), fmt::join(thread, ","));
}

std::string readable_name(const std::string& mangled) {
  if (!mangled.starts_with("_Z")) return mangled;
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!demangled) return mangled;
  std::string name = demangled.get();
  for (const std::string_view noise : {"void ", "(anonymous namespace)::"}) {
    for (std::size_t at = 0; (at = name.find(noise)) != std::string::npos;) {
      name.erase(at, noise.size());
    }
  }
  return name.substr(0, name.find_first_of("<("));
}

}  // namespace lockstep::sim
