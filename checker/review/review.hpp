#pragma once

#include <map>

#include "checker/review/known.hpp"
#include "checker/review/run_set.hpp"
#include "db/results.hpp"

namespace lockstep::checker {

enum ExitStatus : std::uint8_t {
  nothing_diverged = 0,
  something_diverged = 1,
  could_not_check = 2
};

// What may excuse a divergence. With neither part, nothing does.
struct Policy {
  std::optional<RunSet> baseline;
  std::optional<std::vector<Known>> known;
  int own_shard = 0;  // if not 0, the only shard that must have finished

  // Else a group of skips that fail nothing keeps one item, since there may be millions.
  bool lists_skips = false;
};

enum class Standing : std::uint8_t { fresh, lost, in_baseline, known };

inline constexpr std::array<std::string_view, 4> standing_names{"new", "no longer checked",
                                                                "in the baseline", "known"};

// Cases of one op that did not pass, with the same verdict, cause and standing.
struct Group {
  struct Item {
    db::Entry entry;
    std::size_t run;  // its position in the set
  };

  Standing standing;
  const Known* excuse;
  std::vector<Item> items;  // the smallest first
  std::string follows;      // in a matrix: what decides whether it shows
  std::int64_t unlisted = 0;

  [[nodiscard]] std::int64_t size() const { return std::ssize(items) + unlisted; }
  [[nodiscard]] const Result& result() const { return items.front().entry.result; }
  [[nodiscard]] const std::string& cause() const { return result().findings.front().cause; }
  [[nodiscard]] bool fails_gate() const;
};

// A set of runs, judged. Every summary, gate and report is a view of one of these.
struct Review {
  RunSet set;
  Policy policy;
  std::vector<db::Totals> totals;  // for each run
  std::vector<Group> groups;       // by standing, op, verdict and cause
  std::vector<std::string> gaps;
  std::vector<std::string> notes;  // that decide nothing, such as known entries that now pass

  Review(RunSet runs, Policy rules);
  Review(const Review&) = delete;
  Review& operator=(const Review&) = delete;

  [[nodiscard]] bool is_gated() const { return policy.baseline || policy.known; }
  [[nodiscard]] db::Tally tally() const;
  [[nodiscard]] std::vector<std::string> ops() const;
  [[nodiscard]] ExitStatus status() const;
};

// For a group of a matrix, as in "follows the flags: fast-math".
std::string what_it_follows(const Review& review, const Group& group);

}  // namespace lockstep::checker
