#include "checker/shrink/after_run.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "checker/report/summary.hpp"
#include "checker/report/text.hpp"
#include "checker/shrink/shrink.hpp"
#include "checker/system/interrupt.hpp"
#include "corpus/language/parser.hpp"

namespace lockstep::checker {
namespace {

using namespace std::chrono_literals;
using Clock = Trials::Clock;
using Entries = std::vector<const db::Entry*>;

// A pool looks at the clock this often, and the last case must still be printed.
constexpr auto winding_up = 250ms;

// Tells whether every group had its turn.
bool shrink_each(const Entries& entries, const Bench& bench, Clock::time_point deadline) {
  Trials trials(bench);
  for (std::size_t left = entries.size(); const db::Entry* entry : entries) {
    if (Clock::now() >= deadline) return false;
    // No one group can take all the time.
    trials.allow((deadline - Clock::now()) / std::min<std::size_t>(left--, 3));
    const Shrunk shrunk = shrink(
        trials, corpus::parse_case(entry->case_text, 0, trials.catalog().own_ops()), entry->result);
    const bool is_smaller = shrunk.entry.case_text != entry->case_text;
    if (!is_smaller && shrunk.notes.empty() && shrunk.is_complete) continue;
    fmt::print("\n{} {}\n", printable(cause_title(entry->result)),
               is_smaller ? "shrinks to" : "stays at");
    print_field("case", shrunk.entry.case_text);
    print_notes(shrunk);
    std::fflush(stdout);
  }
  return true;
}

[[noreturn]] void become_shrinker(pid_t parent, const Entries& entries, const Bench& bench,
                                  Clock::time_point deadline) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  // The run has shown what the target prints.
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  try {
    _exit(shrink_each(entries, bench, deadline) ? 0 : 1);
  } catch (const std::exception&) {
    _exit(1);
  }
}

// Tells whether the process ended by itself, and well.
bool await(pid_t child, Clock::time_point deadline) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (was_interrupted() || Clock::now() >= deadline) kill(child, SIGKILL);
    std::this_thread::sleep_for(5ms);
  }
  return status == 0;
}

}  // namespace

// The work is done in a process of its own, since only a kill can cut short the loading of a
// framework, or the reference's replay of a program.
void print_shrunk_groups(const Review& review, const Bench& bench, Pool::Seconds budget) {
  Entries entries;
  for (const Group& group : review.groups) {
    if (group.standing == Standing::fresh && is_failure(group.result()))
      entries.push_back(&group.items.front().entry);
  }
  if (entries.empty() || was_interrupted() || std::fflush(stdout) != 0) return;
  // Each failing trial of these takes a whole timeout.
  std::ranges::stable_partition(
      entries, [](const db::Entry* entry) { return entry->result.verdict() != Verdict::timeout; });

  const auto deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(budget);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) become_shrinker(parent, entries, bench, deadline - winding_up);
  if (child < 0 || !await(child, deadline))
    std::puts("\nShrinking stopped early: `lockstep shrink` takes up every group.");
}

}  // namespace lockstep::checker
