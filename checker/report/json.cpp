#include <cmath>
#include <nlohmann/json.hpp>

#include "checker/report/formats.hpp"
#include "checker/report/wording.hpp"
#include "core/hash.hpp"

namespace lockstep::checker {
namespace {

using Json = nlohmann::ordered_json;

constexpr int earlier_runs_shown = 15;

Json error_json(double error) { return std::isinf(error) ? Json("inf") : Json(error); }

Json run_json(const db::Run& run, const db::Totals& totals) {
  std::map<std::string, std::pair<db::Tally, double>> by_op;
  for (const db::Total& total : totals) {
    auto& [tally, worst_pass] = by_op[total.op];
    tally.add(total);
    if (total.verdict == Verdict::pass) worst_pass = std::max(worst_pass, total.worst_error);
  }
  Json ops = Json::object();
  for (const auto& [op, found] : by_op) {
    const auto& [tally, worst_pass] = found;
    ops[op] = {{"passed", tally.passed},
               {"diverged", tally.diverged},
               {"skipped", tally.skipped},
               {"errors", tally.errors},
               {"worst_passing_error", worst_pass}};
  }
  const auto& [build, toolchain, device] = run.provenance;
  return {{"run_id", run.id},
          {"label", run.label},
          {"cell", run.cell.name},
          {"started_at", run.started_at},
          {"finished", run.unfinished_shards.empty()},
          {"build_error", run.build_error},
          {"target", build.target},
          {"build_id", build.binary_hash},
          {"git_commit", build.commit},
          {"git_dirty", build.dirty},
          {"toolchain", toolchain.text()},
          {"device", device.name},
          {"device_model", device.model},
          {"ops", ops}};
}

Json case_json(const db::Run& run, const db::Entry& entry) {
  const Result& result = entry.result;
  const auto pictured = std::ranges::find_if(
      result.findings, [](const Finding& one) { return !one.picture.empty(); });
  return {{"run_id", run.id},
          {"case_id", hash_text(result.case_id)},
          {"case_text", entry.case_text},
          {"step", result.step},
          {"dtype", result.dtype},
          {"detail", detail_of(result)},
          {"worst_error", error_json(result.worst_error)},
          {"picture", pictured != result.findings.end() ? pictured->picture : ""},
          {"repeat", repeat_command(run, entry.case_text)}};
}

}  // namespace

std::string json_report(const Review& review) {
  const RunSet& set = review.set;
  Json report{{"format", 1},
              {"status", review.status()},
              {"conclusion", conclusion(review)},
              {"totals", tally_text(review.tally())},
              {"gaps", review.gaps},
              {"notes", review.notes},
              {"missing_cells", set.missing_cells},
              {"runs", Json::array()},
              {"earlier_runs", Json::array()},
              {"groups", Json::array()}};
  for (std::size_t i = 0; i < set.runs.size(); ++i)
    report["runs"].push_back(run_json(set.runs[i], review.totals[i]));
  if (!set.is_matrix) {
    db::Database database = set.open();
    for (const db::Run& run : db::runs_before(database, set.runs.front(), earlier_runs_shown)) {
      report["earlier_runs"].push_back(run_json(run, db::totals(database, run.id)));
    }
  }
  for (const Group& group : review.groups) {
    if (group.result().verdict() == Verdict::skipped && !group.fails_gate()) continue;
    Json cases = Json::array();
    for (const auto& [entry, run] : group.items) cases.push_back(case_json(set.runs[run], entry));
    report["groups"].push_back(
        {{"op", group.result().op},
         {"verdict", name(group.result().verdict())},
         {"cause", group.cause()},
         {"standing", standing_names[static_cast<std::size_t>(group.standing)]},
         {"reason", group.excuse != nullptr ? group.excuse->reason : ""},
         {"follows", group.follows},
         {"cases", std::move(cases)}});
  }
  return report.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace lockstep::checker
