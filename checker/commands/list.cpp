#include "checker/commands/shared_options.hpp"
#include "checker/report/table.hpp"
#include "core/hash.hpp"
#include "corpus/inputs/fill.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/suites/suite.hpp"

namespace lockstep::checker {
namespace {

constexpr const char* runs_sql = R"(
  SELECT run_id, started_at, label, target, substr(git_commit, 1, 10) AS "commit", toolchain, device,
         CASE WHEN build_error <> '' THEN 'no build'
              WHEN finished_at IS NULL THEN 'unfinished' ELSE 'finished' END AS status,
         planned AS cases,
         (SELECT coalesce(sum(cases), 0) FROM totals
          WHERE run = run_id AND verdict NOT IN ('pass', 'skipped', 'error')) AS diverged
  FROM runs ORDER BY started_at, run_id)";

class ListCommand : public Command {
 public:
  ListCommand()
      : Command("list", "List recorded runs, or the cases, ops, suites, fills or layouts on offer",
                "  lockstep list\n"
                "  lockstep list ops\n"
                "  lockstep list cases --suite smoke --op nonzero") {}

  void declare(Options& options) override {
    options.choice("what", what_, {"runs", "cases", "ops", "suites", "fills", "layouts"},
                   "What to list");
    declare_selection(options, selection_);
    declare_table_format(options, format_);
  }

  int execute() override {
    if (what_ != "cases" && selection_ != Selection()) {
      throw std::runtime_error("options that select cases go with `list cases`");
    }
    if (what_ == "runs") {
      db::Database database(database_path, db::Database::Access::read);
      print_table(format_, db::UserQuery(database, runs_sql));
    } else if (what_ == "cases") {
      list(make_plan(selection_, corpus::Catalog::everything(), database_path), "case_id",
           "case_text",
           [](const PlannedCase& planned) { return db::Row{hash_text(planned.id), planned.text}; });
    } else if (what_ == "ops") {
      list(reference::all_ops(), "op", "meaning", [](const reference::Op& op) {
        return db::Row{corpus::signature(op), std::string(op.summary)};
      });
    } else if (what_ == "suites") {
      list(corpus::suites(), "suite", "cases", described<&corpus::Suite::name>);
    } else if (what_ == "fills") {
      list(corpus::fill_kinds(), "fill", "values", described<&corpus::FillKind::usage>);
    } else {
      list(corpus::layout_kinds(), "layout", "memory", described<&corpus::LayoutKind::name>);
    }
    return 0;
  }

 private:
  template <auto key>
  static constexpr auto described = [](const auto& entry) {
    return db::Row{std::string(entry.*key), std::string(entry.summary)};
  };

  void list(const auto& entries, const char* first, const char* second, const auto& row_of) const {
    std::vector<db::Row> rows;
    rows.reserve(entries.size());
    for (const auto& entry : entries) rows.push_back(row_of(entry));
    print_table(format_, {first, second}, rows);
  }

  std::string what_ = "runs";
  Selection selection_;
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> list_command() { return std::make_unique<ListCommand>(); }

}  // namespace lockstep::checker
