#include "checker/review/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "checker/commands/shared_options.hpp"
#include "checker/report/summary.hpp"
#include "checker/report/text.hpp"
#include "checker/report/wording.hpp"
#include "core/hash.hpp"

namespace lockstep::checker {
namespace {

std::string state_of(const BuildRecord& build) {
  if (build.flaky > 0) return "flaky";
  if (build.diverged > 0) return "bad";
  return build.is_good ? "good" : "not covered";
}

std::string mark_of(const Series& series, const BuildRecord& build) {
  if (&build == series.first_bad) return "first bad";
  if (&build == series.last_good) return "last good";
  return &build == series.first_fixed ? "fixed" : "";
}

// The first columns are those that a series has in common.
constexpr std::ptrdiff_t series_columns = 3;
const std::vector<std::string> columns{"target",     "toolchain", "device", "first_run", "runs",
                                       "started_at", "label",     "commit", "build_id",  "state",
                                       "verdicts",   "diverged",  "flaky",  "mark"};

db::Row row_of(const Series& series, const BuildRecord& record) {
  const db::Run& run = record.runs.front();
  const auto& [build, toolchain, device] = run.provenance;
  return {build.target,
          toolchain.text(),
          device.name,
          run.id,
          std::ssize(record.runs),
          run.started_at,
          run.label.empty() && toolchain.is_framework() ? toolchain.flags : run.label,
          build.commit.substr(0, 10) + (build.dirty ? "+" : ""),
          build.binary_hash,
          state_of(record),
          record.verdicts,
          record.diverged,
          record.flaky,
          mark_of(series, record)};
}

void print_series(const Series& series) {
  const auto& [build, toolchain, device] = series.builds.front().runs.front().provenance;
  fmt::print("{}\n",
             printable(fmt::format("{}{} on {}", build.target,
                                   toolchain.is_framework() ? "" : " with " + toolchain.text(),
                                   device_text(device))));
  std::vector<db::Row> rows;
  std::int64_t flaky = 0;
  for (const BuildRecord& record : series.builds) {
    const db::Row row = row_of(series, record);
    rows.emplace_back(row.begin() + series_columns, row.end());
    flaky += record.flaky > 0 ? 1 : 0;
  }
  print_table("table", {columns.begin() + series_columns, columns.end()}, rows);

  const auto describe = [](const BuildRecord* record) {
    if (record == nullptr) return std::string();
    return fmt::format("{}: {}", run_name(record->runs.front()),
                       build_text(record->runs.front().provenance.build));
  };
  if (series.first_bad == nullptr) fmt::print("  It has never diverged.\n");
  if (series.first_bad != nullptr && series.last_good == nullptr)
    print_field("last good", "none recorded");
  print_field("last good", describe(series.last_good));
  print_field("first bad", describe(series.first_bad));
  print_field("fixed in", describe(series.first_fixed));
  if (flaky > 0)
    print_field("flaky", fmt::format("the same case both passed and diverged in {}",
                                     counted(flaky, "build")));
}

class HistoryCommand : public Command {
 public:
  HistoryCommand()
      : Command("history", "Follow a case or an op through builds",
                "  lockstep history nonzero\n"
                "  lockstep history 'nonzero(f32[1,198])' --last 20") {}

  void declare(Options& options) override {
    options.text("what", what_, "OP_OR_CASE", "An op, or a case's ID or text");
    options.text("--op,--case", what_, "OP_OR_CASE", "The same");
    options.integer("--last", last_, 0, std::numeric_limits<int>::max(),
                    "Look at this many of the latest runs only; 0 for all");
    options.choice("--format", format_, table_formats(),
                   "Print one table of all builds in place of a summary");
  }

  int execute() override {
    if (what_.empty()) throw std::runtime_error("history needs an op or a case");
    const bool is_case = what_.find('(') != std::string::npos || parse_hash(what_);
    db::Database database(database_path, db::Database::Access::read);
    const std::vector<Series> all =
        follow(database, is_case ? Subject{"", case_id_of(what_)} : Subject{lower_case(what_)},
               db::all_runs(database, last_));
    if (all.empty())
      throw std::runtime_error(fmt::format("no run in {} has checked {}", database_path, what_));

    std::vector<db::Row> rows;
    for (const Series& series : all) {
      if (format_.empty() && &series != all.data()) fmt::print("\n");
      if (format_.empty()) print_series(series);
      for (const BuildRecord& record : series.builds) rows.push_back(row_of(series, record));
    }
    if (!format_.empty()) print_table(format_, columns, rows);
    return 0;
  }

 private:
  std::string what_;
  std::int64_t last_ = 0;
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> history_command() { return std::make_unique<HistoryCommand>(); }

}  // namespace lockstep::checker
