#pragma once

#include <functional>
#include <unordered_set>

#include "db/database.hpp"
#include "db/run.hpp"

// Reading back what a run recorded. Nothing here reads the rows of other runs.
namespace lockstep::db {

struct Total {
  std::string op;
  std::string dtype;
  Verdict verdict;
  std::int64_t cases;
  std::int64_t invalid_calls;
  double worst_error;
};

using Totals = std::vector<Total>;

// Of one op, or of all for an empty name.
Totals totals(Database& database, std::int64_t run_id, const std::string& op = {});

// Counts by kind of verdict.
struct Tally {
  std::int64_t passed = 0;
  std::int64_t refused = 0;  // of those that passed, invalid calls
  std::int64_t diverged = 0;
  std::int64_t skipped = 0;
  std::int64_t errors = 0;

  void add(const Total& total);
  [[nodiscard]] std::int64_t checked() const { return passed + diverged; }
  [[nodiscard]] std::int64_t all() const { return checked() + skipped + errors; }
};

Tally tally(const Totals& totals, std::string_view op = {});

using Entries = std::vector<Entry>;

// These are in order of case ID.
Entries all_entries(Database& database, std::int64_t run_id);
Entries entries_not_passed(Database& database, std::int64_t run_id, const std::string& op = {});

// These hold one row in memory at a time.
void for_each_not_passed(Database& database, std::int64_t run_id,
                         const std::function<void(Entry)>& visit);

// Paddle's lines in the order of their files, then the texts of the cases that came from none.
void for_each_line(Database& database, std::int64_t run_id,
                   const std::function<void(std::optional<Verdict>, const std::string&)>& visit);

// Null if the entries lack the case.
const Entry* find_entry(const Entries& entries, std::uint64_t case_id);

std::unordered_set<std::uint64_t> case_ids(Database& database, std::int64_t run_id);

std::optional<Verdict> read_verdict(Database& database, std::int64_t run_id, std::uint64_t case_id);
std::optional<Entry> read_entry(Database& database, std::int64_t run_id, std::uint64_t case_id);
std::optional<std::string> find_case_text(Database& database, std::uint64_t case_id);

}  // namespace lockstep::db
