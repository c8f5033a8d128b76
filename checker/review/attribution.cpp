#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <set>

#include "checker/review/review.hpp"

namespace lockstep::checker {
namespace {

struct Cell {
  std::string toolchain;
  std::string flag_set;
  std::string device;
  bool fails;
};

// The values that fail, if a cell's value alone tells whether it does.
template <class ValueOf>
std::optional<std::string> deciding_values(const std::vector<Cell>& cells,
                                           const ValueOf& value_of) {
  std::set<std::string> failing;
  for (const Cell& cell : cells) {
    if (cell.fails) failing.insert(std::invoke(value_of, cell));
  }
  for (const Cell& cell : cells) {
    if (!cell.fails && failing.contains(std::invoke(value_of, cell))) return std::nullopt;
  }
  return fmt::to_string(fmt::join(failing, ", "));
}

// Only cells that checked the case count. Empty if it fails in all of several.
std::string explanation(const Review& review, db::Database& database, const Result& result) {
  std::vector<Cell> cells;
  std::vector<std::string> failing;
  for (const db::Run& run : review.set.runs) {
    const auto entry = db::read_entry(database, run.id, result.case_id);
    if (!entry || !is_checked(entry->result.verdict())) continue;
    const Toolchain& toolchain = run.provenance.toolchain;
    cells.push_back({toolchain.name, toolchain.flag_set,
                     run.cell.name.substr(run.cell.name.rfind('/') + 1),
                     entry->result.verdict() == result.verdict()});
    if (cells.back().fails) failing.push_back(run.cell.name);
  }
  if (cells.size() < 2) return "only one cell checked it";
  if (failing.size() == cells.size()) return "";

  std::vector<std::string> explanations;
  if (const auto values = deciding_values(cells, &Cell::toolchain))
    explanations.push_back("the toolchain " + *values);
  if (const auto values = deciding_values(cells, &Cell::flag_set))
    explanations.push_back("the toolchain's flags " + *values);
  if (explanations.empty()) {
    const auto values = deciding_values(
        cells, [](const Cell& cell) { return cell.toolchain + "/" + cell.flag_set; });
    if (values) explanations.push_back("the toolchain and flags " + *values);
  }
  if (const auto values = deciding_values(cells, &Cell::device))
    explanations.push_back("the device " + *values);
  if (explanations.empty())
    return fmt::format("follows toolchain and device together: {}", fmt::join(failing, ", "));
  return fmt::format("follows {}", fmt::join(explanations, ", or else "));
}

}  // namespace

// The smallest case that tells cells apart stands for the group.
std::string what_it_follows(const Review& review, const Group& group) {
  constexpr std::size_t most_tried = 1000;
  db::Database database = review.set.open();
  std::set<std::uint64_t> tried;
  for (const Group::Item& item : group.items) {
    if (tried.size() == most_tried) break;
    if (!tried.insert(item.entry.result.case_id).second) continue;
    const std::string text = explanation(review, database, item.entry.result);
    if (!text.empty())
      return tried.size() == 1 ? text
                               : fmt::format("in part {}, as in {}", text, item.entry.case_text);
  }
  return "follows neither the toolchain nor the device: every cell that checked it has it";
}

}  // namespace lockstep::checker
