#include "db/results.hpp"

#include <algorithm>

#include "core/hash.hpp"

namespace lockstep::db {
namespace {

Verdict verdict_of(const SQLite::Column& column) { return find_verdict(column.getText()).value(); }

std::uint64_t id_of(const Entry& entry) { return entry.result.case_id; }

const std::string not_passed = R"(
    outcomes INDEXED BY outcomes_not_passed CROSS JOIN cases ON number = case_number
    WHERE run = ? AND verdict <> 'pass')";

template <class... Arguments>
void read_entries(const std::function<void(Entry)>& visit, Database& database, std::int64_t run_id,
                  const std::string& clauses, const Arguments&... arguments) {
  auto finding = database.query(
      "SELECT kind, cause, message, picture FROM findings WHERE run = ? AND case_number = ? ORDER "
      "BY position");
  for (auto row = database.query(R"(
         SELECT number, verdict = 'pass', text, elements, source, id, step, op, dtype, invalid_call,
                worst_error, digest, exact, microseconds
         FROM )" + clauses,
                                 run_id, arguments...);
       row.executeStep();) {
    int column = 2;
    const auto next = [&] { return row.getColumn(column++); };
    Entry entry{next().getString(), next().getInt64(), next().getInt()};
    Result& result = entry.result;
    result.case_id = parse_hash(next().getText()).value();
    result.step = next().getInt();
    result.op = next().getString();
    result.dtype = next().getString();
    result.is_invalid_call = next().getInt() != 0;
    result.worst_error = next().getDouble();
    if (const SQLite::Column digest = next(); !digest.isNull()) result.digest = digest.getInt64();
    result.is_exact = next().getInt() != 0;
    result.microseconds = next().getInt64();
    const bool has_findings = row.getColumn(1).getInt() == 0;
    if (has_findings) rebind(finding, run_id, row.getColumn(0).getInt64());
    while (has_findings && finding.executeStep()) {
      result.findings.push_back({verdict_of(finding.getColumn(0)), finding.getColumn(1).getString(),
                                 finding.getColumn(2).getString(),
                                 finding.getColumn(3).getString()});
    }
    visit(std::move(entry));
  }
}

template <class... Arguments>
Entries select(Database& database, const Arguments&... arguments) {
  Entries entries;
  read_entries([&](Entry entry) { entries.push_back(std::move(entry)); }, database, arguments...);
  std::ranges::sort(entries, {}, id_of);
  return entries;
}

}  // namespace

Totals totals(Database& database, std::int64_t run_id, const std::string& op) {
  const std::string sql =
      "SELECT op, dtype, verdict, cases, invalid_calls, worst_error FROM totals WHERE run = ?";
  Totals all;
  for (auto row = op.empty() ? database.query(sql, run_id)
                             : database.query(sql + " AND op = ?", run_id, op);
       row.executeStep();) {
    all.push_back({row.getColumn(0).getString(), row.getColumn(1).getString(),
                   verdict_of(row.getColumn(2)), row.getColumn(3).getInt64(),
                   row.getColumn(4).getInt64(), row.getColumn(5).getDouble()});
  }
  return all;
}

void Tally::add(const Total& total) {
  if (total.verdict == Verdict::pass) {
    passed += total.cases;
    refused += total.invalid_calls;
  } else if (is_divergence(total.verdict)) {
    diverged += total.cases;
  } else {
    (total.verdict == Verdict::skipped ? skipped : errors) += total.cases;
  }
}

Tally tally(const Totals& totals, std::string_view op) {
  Tally sum;
  for (const Total& total : totals) {
    if (op.empty() || total.op == op) sum.add(total);
  }
  return sum;
}

Entries all_entries(Database& database, std::int64_t run_id) {
  return select(database, run_id,
                "outcomes CROSS JOIN cases ON number = case_number WHERE run = ?");
}

Entries entries_not_passed(Database& database, std::int64_t run_id, const std::string& op) {
  return op.empty() ? select(database, run_id, not_passed)
                    : select(database, run_id, not_passed + " AND op = ?", op);
}

void for_each_not_passed(Database& database, std::int64_t run_id,
                         const std::function<void(Entry)>& visit) {
  read_entries(visit, database, run_id, not_passed);
}

void for_each_line(Database& database, std::int64_t run_id,
                   const std::function<void(std::optional<Verdict>, const std::string&)>& visit) {
  for (const char* sql : {R"(
           SELECT o.verdict, l.text FROM lines AS l LEFT JOIN cases AS c ON c.id = l.case_id
           LEFT JOIN outcomes AS o ON (o.run, o.case_number) = (l.run, c.number)
           WHERE l.run = ? ORDER BY l.source, l.number)",
                          R"(
           SELECT verdict, text FROM outcomes CROSS JOIN cases ON number = case_number
           WHERE run = ?1 AND id NOT IN (SELECT case_id FROM lines WHERE run = ?1)
           ORDER BY case_number)"}) {
    for (auto row = database.query(sql, run_id); row.executeStep();)
      visit(find_verdict(row.getColumn(0).getText()), row.getColumn(1).getString());
  }
}

const Entry* find_entry(const Entries& entries, std::uint64_t case_id) {
  const auto found = std::ranges::lower_bound(entries, case_id, {}, id_of);
  return found != entries.end() && id_of(*found) == case_id ? &*found : nullptr;
}

std::unordered_set<std::uint64_t> case_ids(Database& database, std::int64_t run_id) {
  std::unordered_set<std::uint64_t> ids;
  for (auto row = database.query(
           "SELECT id FROM outcomes CROSS JOIN cases ON number = case_number WHERE run = ?",
           run_id);
       row.executeStep();) {
    ids.insert(parse_hash(row.getColumn(0).getText()).value());
  }
  return ids;
}

std::optional<Verdict> read_verdict(Database& database, std::int64_t run_id,
                                    std::uint64_t case_id) {
  auto row = database.query(
      "SELECT verdict FROM cases CROSS JOIN outcomes ON number = case_number WHERE run = ? AND id "
      "= ?",
      run_id, hash_text(case_id));
  if (!row.executeStep()) return std::nullopt;
  return verdict_of(row.getColumn(0));
}

std::optional<Entry> read_entry(Database& database, std::int64_t run_id, std::uint64_t case_id) {
  Entries entries =
      select(database, run_id,
             "cases CROSS JOIN outcomes ON number = case_number WHERE run = ? AND id = ?",
             hash_text(case_id));
  if (entries.empty()) return std::nullopt;
  return std::move(entries.front());
}

std::optional<std::string> find_case_text(Database& database, std::uint64_t case_id) {
  auto row = database.query("SELECT text FROM cases WHERE id = ?", hash_text(case_id));
  if (!row.executeStep()) return std::nullopt;
  return row.getColumn(0).getString();
}

}  // namespace lockstep::db
