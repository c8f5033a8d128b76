#include "checker/report/colour.hpp"

#include <fmt/color.h>
#include <unistd.h>

#include "checker/system/installation.hpp"

namespace lockstep::checker {

std::string coloured(Verdict verdict, const std::string& text) {
  if (isatty(STDOUT_FILENO) == 0 || !variable("NO_COLOR").empty() || variable("TERM") == "dumb")
    return text;
  using enum fmt::terminal_color;
  const auto colour = verdict == Verdict::pass ? green : is_divergence(verdict) ? red : yellow;
  return fmt::format(fmt::fg(colour), "{}", text);
}

}  // namespace lockstep::checker
