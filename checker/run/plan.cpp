#include "checker/run/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "checker/report/text.hpp"
#include "core/hash.hpp"
#include "corpus/language/case_file.hpp"
#include "corpus/language/parser.hpp"
#include "corpus/suites/suite.hpp"
#include "db/results.hpp"

namespace lockstep::checker {
namespace {

class Planner {
 public:
  Planner(const Selection& selection, const corpus::Catalog& catalog)
      : selection_(selection), catalog_(catalog) {}

  void add(const corpus::Case& test_case, int source) {
    if (!selection_.keeps(test_case)) return;
    if (!selection_.ops.empty())
      std::ranges::copy(ops_of(test_case), std::inserter(used_, used_.end()));
    if (!selection_.dtypes.empty())
      std::ranges::copy(dtypes_of(test_case), std::inserter(used_, used_.end()));
    std::string text = test_case.text();
    const std::uint64_t id = corpus::case_id(text);
    if (ids_.insert(id).second)
      plan_.push_back({id, std::move(text), test_case.element_count(), source});
  }

  void add_suite(const std::string& name, int source) {
    corpus::generate_suite(
        corpus::find_suite(name), catalog_, selection_.ops, [&](const std::string& text) {
          add(corpus::parse_case(text, selection_.seed, catalog_.own_ops()), source);
        });
  }

  Plan finish() {
    for (const auto& [option, names] :
         {std::pair("--op", selection_.ops), {"--dtype", selection_.dtypes}}) {
      for (const std::string& name : names) {
        if (!used_.contains(name))
          throw std::runtime_error(fmt::format("{} {} matches no case", option, name));
      }
    }
    if (plan_.empty()) throw std::runtime_error("there are no cases to run");
    return std::move(plan_);
  }

 private:
  const Selection& selection_;
  const corpus::Catalog& catalog_;
  std::set<std::string_view> used_;  // the ops and dtypes of kept cases
  std::unordered_set<std::uint64_t> ids_;
  Plan plan_;
};

[[noreturn]] void reject(const std::string& text, const corpus::SyntaxError& error) {
  throw std::runtime_error(
      fmt::format("the case '{}', column {}: {}", printable(text), error.column, error.what()));
}

corpus::Case parse_argument(const std::string& text, std::int64_t seed, corpus::OwnOps own) {
  try {
    return corpus::parse_case(text, seed, own);
  } catch (const corpus::SyntaxError& error) {
    reject(text, error);
  }
}

}  // namespace

std::uint64_t case_id_of(const std::string& given) {
  if (const auto id = parse_hash(given)) return *id;
  try {
    return corpus::case_id(corpus::parse_case(given).text());
  } catch (const corpus::UnknownOp&) {
    return corpus::case_id(given);  // a target may define it
  } catch (const corpus::SyntaxError& error) {
    reject(given, error);
  }
}

std::string case_text_of(const std::string& given, std::int64_t seed,
                         const corpus::Catalog& catalog, const std::filesystem::path& database) {
  const std::optional<std::uint64_t> id = parse_hash(given);
  if (!id) return given;
  if (std::filesystem::exists(database)) {
    db::Database open(database, db::Database::Access::read);
    if (const auto text = db::find_case_text(open, *id)) return *text;
  }
  for (const corpus::Suite& suite : corpus::suites()) {
    const Plan plan =
        make_plan({.suites = {std::string(suite.name)}, .seed = seed}, catalog, database);
    const auto found = std::ranges::find(plan, *id, &PlannedCase::id);
    if (found != plan.end()) return found->text;
  }
  throw std::runtime_error(
      fmt::format("no case in {} or the suites has the ID {}", database.string(), hash_text(*id)));
}

Plan make_plan(const Selection& selection, const corpus::Catalog& catalog,
               const std::filesystem::path& database) {
  using Kind = Selection::Source::Kind;
  Planner planner(selection, catalog);
  for (int source = 0; const auto& [kind, name] : selection.sources()) {
    if (kind == Kind::suite) {
      planner.add_suite(name, source);
    } else if (kind == Kind::file) {
      corpus::read_case_file(name, selection.seed, catalog.own_ops(),
                             [&](const corpus::Case& read) { planner.add(read, source); });
    } else {
      // An ID stands for a text whose seeds are settled.
      planner.add(parse_argument(case_text_of(name, selection.seed, catalog, database),
                                 parse_hash(name) ? 0 : selection.seed, catalog.own_ops()),
                  source);
    }
    ++source;
  }
  return planner.finish();
}

}  // namespace lockstep::checker
