#include "checker/framework/spec.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "checker/report/text.hpp"

namespace lockstep::checker {
namespace {

auto find_framework(std::string_view name) {
  return std::ranges::find_if(frameworks, [&](const auto& entry) { return entry.first == name; });
}

}  // namespace

std::optional<FrameworkSpec> FrameworkSpec::parse(const std::string& target) {
  FrameworkSpec spec;
  std::istringstream parts(target);
  std::getline(parts, spec.name, ',');
  spec.name = lower_case(spec.name);
  if (find_framework(spec.name) == frameworks.end()) return std::nullopt;
  for (std::string part; std::getline(parts >> std::ws, part, ',');) {
    const std::size_t start = part.find('=') + 1;
    const std::string key = lower_case(part.substr(0, start));
    if (key == "python=") {
      spec.python = part.substr(start);
    } else if (key == "mode=") {
      spec.mode = lower_case(part.substr(start));
    } else {
      throw std::runtime_error(
          fmt::format("the target has '{}' where python= or mode= belongs", part));
    }
  }
  return spec;
}

std::string FrameworkSpec::package() const { return std::string(find_framework(name)->second); }

}  // namespace lockstep::checker
