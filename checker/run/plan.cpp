#include "checker/run/plan.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "checker/report/text.hpp"
#include "checker/run/stored_plan.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "corpus/language/case_file.hpp"
#include "corpus/language/parser.hpp"
#include "corpus/paddle/import.hpp"
#include "corpus/suites/suite.hpp"
#include "db/results.hpp"

namespace lockstep::checker {
namespace {

constexpr std::size_t most_errors = 10;

// A file that starts with so many is no corpus, and may be endless.
constexpr int most_malformed = 1000;

// Lines are parsed on several threads, so many at a time.
constexpr std::size_t lines_together = 8192;
constexpr std::size_t bytes_together = 2 << 20;
constexpr std::int64_t lines_for_a_thread = 256;

// What the plan needs of a line. Its case is not kept, since that may hold a file's contents.
struct Parsed {
  corpus::CaseLine line;
  std::optional<PlannedCase> planned;   // unless the line is no case, or the filters leave it out
  std::vector<std::string_view> names;  // of its ops and dtypes, if there are filters
};

class Planner {
 public:
  Planner(const Selection& selection, const corpus::Catalog& catalog, StoredPlan& plan,
          std::function<void()> if_long)
      : selection_(selection), catalog_(catalog), plan_(plan), if_long_(std::move(if_long)) {}

  [[nodiscard]] Parsed digest(corpus::CaseLine line, int source) const {
    Parsed parsed{std::move(line)};
    auto* const held = std::get_if<corpus::Case>(&parsed.line.meaning);
    if (held == nullptr) return parsed;
    const corpus::Case test_case = std::move(*held);
    if (!selection_.keeps(test_case)) return parsed;
    if (!selection_.ops.empty()) parsed.names = ops_of(test_case);
    if (!selection_.dtypes.empty())
      std::ranges::copy(dtypes_of(test_case), std::back_inserter(parsed.names));
    std::string text = test_case.text();
    const std::uint64_t id = corpus::case_id(text);
    parsed.planned = {id, std::move(text), test_case.element_count(), source};
    return parsed;
  }

  void add(Parsed parsed, int source) {
    const corpus::CaseLine& line = parsed.line;
    std::optional<std::uint64_t> id;
    if (parsed.planned) {
      id = parsed.planned->id;
      used_.insert(parsed.names.begin(), parsed.names.end());
      plan_.add(std::move(*parsed.planned));
    } else if (const auto* unmapped = std::get_if<corpus::Unmapped>(&line.meaning);
               unmapped != nullptr && selection_.ops.empty() && selection_.dtypes.empty()) {
      const auto& [api, reason] = *unmapped;
      id = settle(corpus::paddle::compact_line(line.text), source, api,
                  {Verdict::skipped, reason, fmt::format("{}: {}", api, reason)});
    }
    if (id && line.is_paddle) plan_.add(db::Line{*id, source, line.number, line.text});
  }

  void add_suite(const std::string& name, int source) {
    const auto take = [&](Parsed parsed) {
      if (const auto* error = std::get_if<corpus::SyntaxError>(&parsed.line.meaning)) throw *error;
      add(std::move(parsed), source);
    };
    corpus::generate_suite(corpus::find_suite(name), catalog_, selection_.ops,
                           [&](const std::string& text) {
                             if (hold({.text = text})) parse_held(source, take);
                           });
    parse_held(source, take);
  }

  // Paddle's files are written by programs, and some of their lines come damaged. In a file without
  // any of Paddle's lines, a malformed one is a mistake to mend before the run.
  void add_file(const std::string& name, int source) {
    corpus::CaseFile file(name);
    std::vector<std::string> errors;
    bool has_paddle = false;
    int malformed = 0;
    const auto take = [&](Parsed parsed) {
      const corpus::CaseLine& line = parsed.line;
      if (malformed == most_malformed) return;
      has_paddle = has_paddle || line.is_paddle;
      if (!std::holds_alternative<corpus::SyntaxError>(line.meaning))
        return add(std::move(parsed), source);
      const std::string error = file.describe_error(line);
      if (errors.size() < most_errors) errors.push_back(error);
      if (!has_paddle) ++malformed;
      // With its place, so that equal lines are each reported.
      const std::string text =
          fmt::format("{}  # line {} of source {}", line.text, line.number, source + 1);
      const std::uint64_t id =
          settle(text, source, "corpus", {Verdict::error, std::string(damaged_line), error});
      plan_.add(db::Line{id, source, line.number, line.text});
    };
    while (malformed < most_malformed) {
      std::optional<corpus::CaseLine> line = file.next_unparsed();
      if (!line) break;
      if (hold(std::move(*line))) parse_held(source, take);
    }
    parse_held(source, take);
    if (!has_paddle && !errors.empty())
      throw std::runtime_error(fmt::to_string(fmt::join(errors, "\n")));
  }

  void finish() {
    plan_.finish();
    for (const auto& [option, names] :
         {std::pair("--op", selection_.ops), {"--dtype", selection_.dtypes}}) {
      for (const std::string& name : names) {
        if (!used_.contains(name))
          throw std::runtime_error(fmt::format("{} {} matches no case", option, name));
      }
    }
    if (plan_.size() == 0) throw std::runtime_error("there are no cases to run");
  }

 private:
  // Gives whether it is time to parse them.
  bool hold(corpus::CaseLine line) {
    held_bytes_ += line.text.size();
    held_.push_back(std::move(line));
    return held_.size() == lines_together || held_bytes_ >= bytes_together;
  }

  void parse_held(int source, const std::function<void(Parsed)>& take) {
    if (std::ssize(held_) > lines_for_a_thread && if_long_) std::exchange(if_long_, nullptr)();
    const auto parse = [&](Range piece) -> InOrder {
      const auto all = std::make_shared<std::vector<Parsed>>();
      all->reserve(piece.count);
      for (corpus::CaseLine& written : std::span(held_).subspan(piece.first, piece.count)) {
        all->push_back(
            digest(corpus::parse_line(std::move(written.text), selection_.seed, catalog_.own_ops()),
                   source));
        all->back().line.number = written.number;
      }
      return [&take, all] {
        for (Parsed& parsed : *all) take(std::move(parsed));
      };
    };
    for_each_piece({0, std::ssize(held_)}, parse, lines_for_a_thread);
    held_.clear();
    held_bytes_ = 0;
  }

  std::uint64_t settle(const std::string& text, int source, const std::string& op,
                       const Finding& finding) {
    const std::uint64_t id = corpus::case_id(text);
    plan_.add(db::Entry{text, 0, source, {.case_id = id, .op = op, .findings = {finding}}});
    return id;
  }

  const Selection& selection_;
  const corpus::Catalog& catalog_;
  StoredPlan& plan_;
  std::function<void()> if_long_;
  std::vector<corpus::CaseLine> held_;
  std::size_t held_bytes_ = 0;
  std::set<std::string_view> used_;  // the ops and dtypes of kept cases
};

[[noreturn]] void reject(const std::string& text, const corpus::SyntaxError& error) {
  throw std::runtime_error(
      fmt::format("the case '{}', column {}: {}", printable(text), error.column, error.what()));
}

corpus::CaseLine parse_argument(const std::string& text, std::int64_t seed, corpus::OwnOps own) {
  corpus::CaseLine line = corpus::parse_line(text, seed, own);
  if (const auto* error = std::get_if<corpus::SyntaxError>(&line.meaning)) reject(text, *error);
  return line;
}

}  // namespace

std::uint64_t case_id_of(const std::string& given) {
  if (const auto id = parse_hash(given)) return *id;
  if (corpus::paddle::is_line(given)) {
    const corpus::CaseLine line = parse_argument(given, 0, {});
    const auto* mapped = std::get_if<corpus::Case>(&line.meaning);
    return corpus::case_id(mapped != nullptr ? mapped->text()
                                             : corpus::paddle::compact_line(given));
  }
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

void store_plan(const Selection& selection, const corpus::Catalog& catalog,
                const std::filesystem::path& database, StoredPlan& plan,
                const std::function<void()>& if_long) {
  using Kind = Selection::Source::Kind;
  Planner planner(selection, catalog, plan, if_long);
  for (int source = 0; const auto& [kind, name] : selection.sources()) {
    if (kind == Kind::suite) {
      planner.add_suite(name, source);
    } else if (kind == Kind::file) {
      planner.add_file(name, source);
    } else {
      // An ID stands for a text whose seeds are settled.
      corpus::CaseLine line =
          parse_argument(case_text_of(name, selection.seed, catalog, database),
                         parse_hash(name) ? 0 : selection.seed, catalog.own_ops());
      planner.add(planner.digest(std::move(line), source), source);
    }
    ++source;
  }
  planner.finish();
}

Plan make_plan(const Selection& selection, const corpus::Catalog& catalog,
               const std::filesystem::path& database) {
  StoredPlan stored;
  store_plan(selection, catalog, database, stored);
  Plan plan;
  while (std::optional<Slice> slice = stored.next_slice()) {
    std::ranges::move(slice->cases, std::back_inserter(plan));
    for (const db::Entry& entry : slice->settled) {
      if (entry.result.verdict() == Verdict::error)
        throw std::runtime_error(entry.result.findings.front().message);
    }
  }
  return plan;
}

}  // namespace lockstep::checker
