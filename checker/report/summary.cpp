#include "checker/report/summary.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <ranges>
#include <set>
#include <sstream>

#include "checker/report/colour.hpp"
#include "checker/report/hint.hpp"
#include "checker/report/text.hpp"
#include "checker/report/wording.hpp"
#include "checker/run/plan.hpp"
#include "core/hash.hpp"
#include "corpus/paddle/import.hpp"

namespace lockstep::checker {
namespace {

void print_lines(const std::string& text) {
  std::istringstream lines(text);
  const char* indent = "";
  for (std::string line; std::getline(lines, line); indent = "  ")
    fmt::print("{}{}\n", indent, printable(line));
}

// Such a result has the name of Paddle's API in place of an op.
bool is_unmapped(const Group& group) { return corpus::paddle::is_line(group.result().op); }

bool is_damaged(const Group& group) { return group.cause() == damaged_line; }

constexpr std::size_t most_listed = 20;

void print_unmapped(const Review& review) {
  std::vector<const Group*> ranked;
  std::int64_t total = 0;
  for (const Group& group : review.groups) {
    if (!is_unmapped(group)) continue;
    ranked.push_back(&group);
    total += group.size();
  }
  if (ranked.empty()) return;
  std::ranges::stable_sort(ranked, std::greater(), &Group::size);
  fmt::println("Skipped {} that no op can stand for:", counted(total, "line"));
  for (const Group* group : ranked | std::views::take(most_listed)) {
    fmt::println("{:>8}  {}", group->size(), printable(group->result().findings.front().message));
    total -= group->size();
  }
  if (total > 0) fmt::println("{:>8}  for {} other reasons", total, ranked.size() - most_listed);
}

void print_damaged(const Review& review) {
  for (const Group& group : review.groups) {
    if (!is_damaged(group)) continue;
    std::vector<std::string> places;
    for (const Group::Item& item : group.items)
      places.push_back(item.entry.result.findings.front().message);
    // So that line 9 comes before line 10.
    std::ranges::sort(places, [](const std::string& a, const std::string& b) {
      return strverscmp(a.c_str(), b.c_str()) < 0;
    });
    fmt::println("{}:", counted(group.size(), "damaged line"));
    for (const std::string& place : places | std::views::take(most_listed))
      fmt::println("  {}", printable(place));
    if (places.size() > most_listed) fmt::println("  and {} more", places.size() - most_listed);
  }
}

// Groups that fail nothing get one line for each reason.
void print_others(const Review& review) {
  std::map<std::pair<std::string, std::string>, std::pair<std::int64_t, std::set<std::string>>>
      by_reason;
  for (const Group& group : review.groups) {
    if (group.fails_gate() || is_unmapped(group) || is_damaged(group)) continue;
    std::pair<std::string, std::string> key{"Skipped", group.cause()};
    if (group.excuse != nullptr) {
      key = {"Let through", fmt::format("known at {}", group.excuse->place)};
    } else if (group.result().verdict() != Verdict::skipped) {
      key = {"Let through", "in the baseline"};
    }
    by_reason[key].first += group.size();
    by_reason[key].second.insert(group.result().op);
  }
  for (const auto& [key, found] : by_reason) {
    constexpr std::size_t most_named = 6;
    std::vector<std::string> ops(found.second.begin(), found.second.end());
    if (ops.size() > most_named) {
      ops[most_named - 1] = fmt::format("{} more", ops.size() - most_named + 1);
      ops.resize(most_named);
    }
    print_lines(fmt::format("{} {}: {} ({})", key.first, counted(found.first, "case"), key.second,
                            fmt::join(ops, ", ")));
  }
}

}  // namespace

void print_field(std::string_view label, std::string_view value) {
  if (!value.empty()) fmt::print("  {:<10}{}\n", label, printable(value));
}

void print_heading(const Provenance& provenance, std::int64_t cases) {
  fmt::print("{}\n", printable(fmt::format("On {}: {} of {}", device_text(provenance.device),
                                           counted(cases, "case"), provenance.build.target)));
  std::fflush(stdout);
}

void print_provenance(const db::Run& run) {
  print_field("label", run.label);
  print_field("cell", run.cell.name);
  print_field("started", run.started_at);
  print_field("build", build_text(run.provenance.build));
  print_field("toolchain", toolchain_text(run.provenance.toolchain));
}

void print_result(const db::Run& run, const db::Entry& entry) {
  const Result& result = entry.result;
  print_field("case", entry.case_text);
  print_field("id", hash_text(result.case_id));
  if (entry.case_text.find(';') != std::string::npos)
    print_field("step", fmt::format("{}: {}", result.step, result.op));
  for (const Finding& finding : result.findings)
    print_field(finding.kind == Verdict::pass ? "note" : name(finding.kind), finding.message);
  print_field("repeat", repeat_command(run, entry.case_text));
}

void print_summary(const Review& review) {
  if (review.set.is_matrix) {
    const Table table = op_by_cell(review);
    fmt::print("\n");
    print_table("table", table.columns, table.rows);
  }
  print_findings(review, review.set.is_matrix);
}

void print_findings(const Review& review, bool needs_space) {
  const RunSet& set = review.set;
  for (const Group& group : review.groups) {
    if (!group.fails_gate() || is_damaged(group)) continue;
    needs_space = true;
    fmt::print("\n{}{}\n", coloured(group.result().verdict(), printable(group_title(group))),
               group.standing == Standing::lost ? " that the baseline checked" : "");
    print_field("matrix", group.follows);
    print_result(set.runs[group.items.front().run], group.items.front().entry);
    const Provenance& provenance = set.runs[group.items.front().run].provenance;
    if (provenance.build.target != "builtin" && !provenance.toolchain.is_framework())
      print_field("hint", hint_for(group));
  }
  if (needs_space) fmt::print("\n");
  print_unmapped(review);
  print_damaged(review);
  print_others(review);
  const int status = review.status();
  for (std::size_t i = 0; i < set.runs.size(); ++i) {
    if (!set.runs[i].build_error.empty()) continue;
    constexpr std::array by_status{Verdict::pass, Verdict::value, Verdict::error};
    fmt::println("R{} in {}: {}", printable(run_name(set.runs[i]).substr(1)),
                 printable(set.path.string()),
                 coloured(by_status.at(status), tally_text(db::tally(review.totals[i]))));
  }
  std::ranges::for_each(review.notes, print_lines);
  std::ranges::for_each(review.gaps, print_lines);
  if (review.is_gated()) print_lines(conclusion(review));
}

}  // namespace lockstep::checker
