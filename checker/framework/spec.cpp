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
  FrameworkSpec spec{lower_case(target.substr(0, target.find(',')))};
  if (find_framework(spec.name) == frameworks.end()) return std::nullopt;
  spec.apply_options(target);
  return spec;
}

void FrameworkSpec::apply_options(const std::string& target) {
  std::istringstream parts(target);
  std::string part;
  std::getline(parts, part, ',');
  while (std::getline(parts >> std::ws, part, ',')) {
    const std::size_t start = part.find('=') + 1;
    const std::string key = lower_case(part.substr(0, start));
    if (key == "python=") {
      python = part.substr(start);
    } else if (key == "mode=") {
      mode = lower_case(part.substr(start));
    } else {
      throw std::runtime_error(
          fmt::format("the target has '{}' where python= or mode= belongs", part));
    }
  }
}

std::string FrameworkSpec::package() const { return std::string(find_framework(name)->second); }

}  // namespace lockstep::checker
