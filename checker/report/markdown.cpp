#include <fmt/ranges.h>

#include <algorithm>

#include "checker/report/formats.hpp"
#include "checker/report/text.hpp"
#include "checker/report/wording.hpp"

namespace lockstep::checker {
namespace {

// A comment on GitHub holds 65,536 characters.
constexpr std::size_t max_bytes = 60000;
constexpr std::size_t max_field_bytes = 2000;

std::string shortened(const std::string& text) {
  return text.size() > max_field_bytes ? text.substr(0, max_field_bytes) + "..." : text;
}

std::string table_text(const Table& table) {
  std::string text = markdown_heading(table.columns);
  for (const db::Row& row : table.rows) text += markdown_row(row);
  return text + "\n";
}

Table runs_table(const Review& review) {
  Table table{{"Run", "Target", "Commit", "Toolchain", "Device", "Results"}};
  for (std::size_t i = 0; i < review.set.runs.size(); ++i) {
    const db::Run& run = review.set.runs[i];
    const auto& [build, toolchain, device] = run.provenance;
    table.rows.push_back(
        {run_name(run) + (run.label.empty() ? "" : ", " + shortened(run.label)), build.target,
         build.commit.substr(0, 10) + (build.dirty ? " (changed)" : ""), toolchain.text(),
         device_text(device),
         run.build_error.empty() ? tally_text(db::tally(review.totals[i])) : "no build"});
  }
  return table;
}

// An indented block, unlike a fenced one, cannot be ended by what it holds.
std::string group_text(const Review& review, const Group& group) {
  const auto& [entry, run] = group.items.front();
  return fmt::format(
      "#### {}{}\n\n{}{}\n\n    {}\n\n", markdown_text(group_title(group)),
      group.standing == Standing::lost ? " that the baseline checked" : "",
      markdown_text(shortened(detail_of(entry.result))),
      group.follows.empty() ? "" : "\n\nIn the matrix: " + markdown_text(group.follows),
      printable(shortened(repeat_command(review.set.runs[run], entry.case_text))));
}

}  // namespace

std::string markdown_report(const Review& review) {
  std::vector<std::string> parts{fmt::format("## Lockstep\n\n**{}**\n\n", conclusion(review))};
  for (const auto* lines : {&review.gaps, &review.notes}) {
    for (const std::string& line : *lines)
      parts.push_back(markdown_text(shortened(line.substr(0, line.find('\n')))) + "\n\n");
  }
  parts.push_back(table_text(runs_table(review)));
  if (review.set.is_matrix) {
    // Only the ops that some cell did not pass.
    Table table = op_by_cell(review);
    std::erase_if(table.rows, [](const db::Row& row) {
      return std::ranges::count(row, db::Cell("pass")) + 1 == std::ssize(row);
    });
    if (!table.rows.empty()) parts.push_back(table_text(table));
  }
  Table excused{{"Let through", "Why"}};
  for (const Group& group : review.groups) {
    if (group.fails_gate()) {
      parts.push_back(group_text(review, group));
    } else if (group.result().verdict() != Verdict::skipped) {
      excused.rows.push_back({group_title(group), group.excuse != nullptr
                                                      ? shortened(group.excuse->reason)
                                                      : "in the baseline"});
    }
  }
  if (!excused.rows.empty()) parts.push_back(table_text(excused));

  std::string text;
  std::int64_t left_out = 0;
  for (const std::string& part : parts)
    text.size() + part.size() <= max_bytes ? void(text += part) : void(++left_out);
  return left_out == 0
             ? text
             : text + fmt::format("The HTML report has {} more.\n", counted(left_out, "section"));
}

}  // namespace lockstep::checker
