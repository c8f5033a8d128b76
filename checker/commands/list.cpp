#include "checker/commands/shared_options.hpp"
#include "checker/report/table.hpp"
#include "checker/report/text.hpp"
#include "checker/run/stored_plan.hpp"
#include "checker/system/installation.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "corpus/inputs/fill.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/language/case_file.hpp"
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
                "  lockstep list cases --suite smoke --op nonzero\n"
                "  lockstep list lines --corpus paddle_configs.txt") {}

  void declare(Options& options) override {
    options.choice("what", what_, {"runs", "cases", "lines", "ops", "suites", "fills", "layouts"},
                   "What to list");
    declare_selection(options, selection_);
    declare_table_format(options, format_);
  }

  int execute() override {
    if (what_ == "cases") return list_cases();
    if (what_ == "lines") return list_lines();
    if (selection_ != Selection()) {
      throw std::runtime_error("options that select cases go with `list cases`");
    }
    if (what_ == "runs") {
      db::Database database(database_path, db::Database::Access::read);
      print_table(format_, db::UserQuery(database, runs_sql));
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
  [[nodiscard]] int list_cases() const {
    StoredPlan plan;
    set_thread_count(usable_cores());
    store_plan(selection_, corpus::Catalog::everything(), database_path, plan);
    std::int64_t unmapped = 0;
    bool is_damaged = false;
    Plan cases;
    std::size_t next = 0;
    print_table(format_, {"case_id", "case_text"}, [&](db::Row& row) {
      for (; next == cases.size(); next = 0) {
        std::optional<Slice> slice = plan.next_slice();
        if (!slice) return false;
        cases = std::move(slice->cases);
        for (const db::Entry& entry : slice->settled) {
          const Finding& finding = entry.result.findings.front();
          unmapped += finding.kind == Verdict::skipped ? 1 : 0;
          if (finding.kind == Verdict::skipped) continue;
          is_damaged = true;
          fmt::println(stderr, "{}", printable(finding.message));
        }
      }
      row = {hash_text(cases[next].id), cases[next].text};
      ++next;
      return true;
    });
    if (unmapped > 0) {
      fmt::println(stderr, "Left out: {} that no op can stand for; see `lockstep list lines`",
                   counted(unmapped, "line"));
    }
    return is_damaged ? could_not_check : 0;
  }

  // What each line of a corpus becomes.
  [[nodiscard]] int list_lines() const {
    if (selection_.files.size() != 1 ||
        selection_ != Selection{.files = selection_.files, .seed = selection_.seed})
      throw std::runtime_error("`list lines` takes one --corpus, and no other selection");
    corpus::CaseFile file(selection_.files.front(), selection_.seed);
    bool is_damaged = false;
    print_table(format_, {"line", "status", "meaning"}, [&](db::Row& row) {
      const std::optional<corpus::CaseLine> line = file.next();
      if (!line) return false;
      if (const auto* mapped = std::get_if<corpus::Case>(&line->meaning)) {
        row = {line->number, "case", mapped->text()};
      } else if (const auto* unmapped = std::get_if<corpus::Unmapped>(&line->meaning)) {
        row = {line->number, "skipped", unmapped->api + ": " + unmapped->reason};
      } else {
        row = {line->number, "damaged", file.describe_error(*line)};
        is_damaged = true;
      }
      return true;
    });
    return is_damaged ? could_not_check : 0;
  }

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
