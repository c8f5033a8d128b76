#pragma once

#include "checker/shrink/complexity.hpp"
#include "checker/shrink/trials.hpp"

namespace lockstep::checker {

// The most elements for which the reference runs in this process, where no timeout watches it.
inline constexpr std::int64_t largest_replayed = 1 << 22;

// What must stay the same while a case shrinks.
struct Cause {
  std::string op;
  Verdict verdict;
  std::string words;   // the first finding's cause
  std::string reason;  // why the call is invalid, or why the target refused it, without numbers

  // The result must have a finding.
  static Cause of(const Result& result);

  auto operator<=>(const Cause&) const = default;
};

// From the least that a trial can tell to the most.
enum class Outcome : std::uint8_t {
  inapt,    // malformed, skipped, no simpler, or invalid where the failing call is valid
  differs,  // fails with another cause
  passes,
  fails,
};

// Holds the simplest case so far that was seen to fail with one cause.
class Search {
 public:
  using Candidate = std::optional<corpus::Case>;

  Search(Trials& trials, corpus::Case failing, Result result);

  [[nodiscard]] const corpus::Case& best() const { return best_; }
  [[nodiscard]] const Result& result() const { return result_; }
  [[nodiscard]] const Complexity& complexity() const { return complexity_; }

  // These throw Stopped. `attempt` runs only a simpler case, which becomes the best if it fails.
  Outcome observe(const Candidate& candidate);
  Outcome attempt(const Candidate& candidate);

  // Attempts the best case with an edit, and tells whether that is now the best.
  bool improves(const std::function<void(corpus::Case&)>& edit);

 private:
  [[nodiscard]] Candidate as_worker_reads(const Candidate& candidate) const;
  [[nodiscard]] Outcome outcome_of(const corpus::Case& tried, const Result& result) const;

  Trials& trials_;
  corpus::Case best_;
  Result result_;
  Cause cause_;
  bool is_invalid_;
  Complexity complexity_;
};

// From 0 to 8, then each power of two and the number after it, as far as they are below `end`.
std::vector<std::int64_t> ladder(std::int64_t end);

// Looks for the least number below `failing` for which the probe fails. It climbs from 0, since
// small trials are cheap and failing ones may crash or hang, and then bisects.
void find_least(std::int64_t failing, const std::function<Outcome(std::int64_t)>& probe);

}  // namespace lockstep::checker
