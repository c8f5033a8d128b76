#include "checker/report/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "checker/system/installation.hpp"

namespace lockstep::checker {
namespace {

using namespace std::chrono_literals;

constexpr const char* clear_line = "\r\x1b[K";

}  // namespace

Progress::Progress(std::int64_t total)
    : total_(total),
      is_terminal_(isatty(STDERR_FILENO) != 0 && variable("CI").empty() &&
                   variable("TERM") != "dumb") {}

Progress::~Progress() {
  if (is_terminal_) std::fputs(clear_line, stderr);
}

void Progress::count(Verdict verdict) {
  ++done_;
  if (is_divergence(verdict)) ++diverged_;
}

void Progress::show() {
  if (Clock::now() - last_shown_ < (is_terminal_ ? 100ms : 5000ms)) return;
  last_shown_ = Clock::now();
  fmt::print(stderr, "{}{} of {} cases, {} diverged, {} s{}", is_terminal_ ? clear_line : "", done_,
             total_, diverged_, (last_shown_ - start_) / 1s, is_terminal_ ? "" : "\n");
}

}  // namespace lockstep::checker
