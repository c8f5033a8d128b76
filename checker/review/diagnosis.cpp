#include "checker/review/diagnosis.hpp"

#include <fmt/format.h>

#include <sstream>

#include "simulator/binary/fatbin.hpp"

namespace lockstep::checker {
namespace {

// The first number in a text such as "sm_90a" or "CUDA 12.4"; 0 if it has none.
int number_in(const std::string& text) {
  const std::size_t start = text.find_first_of("0123456789");
  return start == std::string::npos ? 0 : std::stoi(text.substr(start));
}

bool has_code_for(const std::string& architectures, int card) {
  std::istringstream names(architectures);
  for (std::string name; names >> name;) {
    if (sim::Image{name.starts_with("compute"), number_in(name)}.runs_on(card)) return true;
  }
  return false;
}

// The CUDA releases that can compile for a card.
const char* releases_for(int card) {
  if (card >= 100) return "12.8 or later";
  if (card >= 89) return "11.8 or later";
  return card >= 75 ? "11.1 or later" : "12 or earlier";
}

}  // namespace

std::vector<std::string> mismatches_of(const Provenance& provenance, const std::string& package) {
  const auto& [build, toolchain, device] = provenance;
  std::vector<std::string> problems;
  if (device.architecture.empty()) return problems;
  const int card = number_in(device.architecture);
  if (!toolchain.architectures.empty() && !has_code_for(toolchain.architectures, card)) {
    problems.push_back(
        fmt::format("The card is {}, but the build has code only for {}. Install a build of {} for "
                    "CUDA {} that lists {}.",
                    device.architecture, toolchain.architectures, package, releases_for(card),
                    device.architecture));
  }
  // A driver runs every release of its own major version.
  if (number_in(toolchain.cuda_compiler) > number_in(device.driver)) {
    problems.push_back(
        fmt::format("The build needs {}, but the driver has {}. Install a build of {} for CUDA {}, "
                    "or a newer driver.",
                    toolchain.cuda_compiler, device.driver, package, number_in(device.driver)));
  }
  return problems;
}

}  // namespace lockstep::checker
