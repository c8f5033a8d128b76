#include "checker/report/wording.hpp"

#include <fmt/ranges.h>

#include "checker/report/text.hpp"
#include "checker/run/selection.hpp"

namespace lockstep::checker {
namespace {

std::string joined(std::vector<std::string> parts) {
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string cell_text(const db::Run& run, const db::Tally& tally) {
  if (!run.build_error.empty()) return "no build";
  if (tally.diverged > 0) return fmt::format("{} diverged", tally.diverged);
  if (tally.errors > 0) return counted(tally.errors, "error");
  if (!run.unfinished_shards.empty()) return "unfinished";
  return tally.passed > 0 ? "pass" : "skipped";
}

}  // namespace

std::string device_text(const DeviceInfo& device) {
  if (device.name.starts_with("sim"))
    return fmt::format("{} (the simulator, not a GPU)", device.name);
  if (device.model.empty()) return device.name;
  return fmt::format("{} ({})", device.name,
                     joined({device.model, device.architecture, device.driver}));
}

std::string build_text(const Build& build) {
  return joined({build.binary_hash, build.commit.empty() ? "" : "commit " + build.commit,
                 build.dirty ? "with uncommitted changes" : ""});
}

std::string toolchain_text(const Toolchain& toolchain) {
  return joined({toolchain.text(), toolchain.host_compiler, toolchain.architectures});
}

std::string tally_text(const db::Tally& tally) {
  return fmt::format(
      "{} passed{}, {} diverged, {} skipped, {}", tally.passed,
      tally.refused == 0 ? "" : fmt::format(" ({} by refusing an invalid call)", tally.refused),
      tally.diverged, tally.skipped, counted(tally.errors, "error"));
}

std::string group_title(const Group& group) {
  return fmt::format("{}: {} ({}) in {}", group.result().op, name(group.result().verdict()),
                     group.cause(), counted(std::ssize(group.items), "case"));
}

std::string conclusion(const Review& review) {
  std::int64_t fresh = 0;
  std::int64_t lost = 0;
  std::int64_t excused = 0;
  for (const Group& group : review.groups) {
    if (group.standing == Standing::lost) lost += std::ssize(group.items);
    if (is_divergence(group.result().verdict()))
      (group.fails_gate() ? fresh : excused) += std::ssize(group.items);
  }
  constexpr std::array openings{"The gate passes", "The gate fails", "The gate cannot decide"};
  return fmt::format(
      "{}: {}.", openings[review.status()],
      joined({counted(fresh, "new divergence"),
              lost == 0 ? "" : counted(lost, "case") + " no longer checked",
              excused == 0 ? "" : fmt::format("{} known or in the baseline", excused)}));
}

std::string repeat_command(const db::Run& run, const std::string& case_text) {
  const auto& [build, toolchain, device] = run.provenance;
  std::string command = "lockstep run";
  for (const auto& [option, value] :
       {std::pair("--target", build.target == "builtin" ? "" : build.target),
        {"--toolchain", toolchain.name},
        {"--flags", toolchain.flag_set},
        {"--device", device.name},
        {"--case", case_text}}) {
    if (!value.empty()) command += fmt::format(" {} {}", option, shell_word(value));
  }
  const Selection selection = Selection::from_json(run.selection);
  if (selection.repeat > 1) command += fmt::format(" --repeat {}", selection.repeat);
  for (const std::string& text : selection.accuracies) command += " --accuracy " + shell_word(text);
  return command;
}

std::string detail_of(const Result& result) {
  std::string detail;
  for (const Finding& finding : result.findings)
    detail += (detail.empty() ? "" : "; ") + finding.message;
  return detail;
}

Table op_by_cell(const Review& review) {
  const RunSet& set = review.set;
  Table table{{"op"}};
  for (const db::Run& run : set.runs) table.columns.push_back(run.cell.name);
  table.columns.insert(table.columns.end(), set.missing_cells.begin(), set.missing_cells.end());
  for (const std::string& op : review.ops()) {
    db::Row& row = table.rows.emplace_back(db::Row{op});
    for (std::size_t i = 0; i < set.runs.size(); ++i)
      row.emplace_back(cell_text(set.runs[i], db::tally(review.totals[i], op)));
    row.resize(table.columns.size(), "missing");
  }
  return table;
}

}  // namespace lockstep::checker
