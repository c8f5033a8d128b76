#include <fmt/format.h>

#include <pugixml.hpp>
#include <sstream>

#include "checker/report/formats.hpp"
#include "checker/report/text.hpp"
#include "checker/report/wording.hpp"

namespace lockstep::checker {
namespace {

// XML has no way to write most control characters.
void set(pugi::xml_node node, const char* attribute, std::string_view text) {
  node.append_attribute(attribute) = printable(text).c_str();
}

pugi::xml_node add_case(pugi::xml_node suite, const std::string& group, const std::string& name) {
  pugi::xml_node test = suite.append_child("testcase");
  set(test, "classname", group);
  set(test, "name", name);
  return test;
}

void add_outcome(pugi::xml_node test, const Group& group, const db::Run& run,
                 const db::Entry& entry) {
  const Verdict verdict = entry.result.verdict();
  const char* kind = verdict == Verdict::error ? "error" : "failure";
  pugi::xml_node outcome = test.append_child(group.fails_gate() ? kind : "skipped");
  std::string message = fmt::format("{}: {}", name(verdict), detail_of(entry.result));
  if (group.standing != Standing::fresh) {
    message += fmt::format(" ({}{})", standing_names[static_cast<std::size_t>(group.standing)],
                           group.excuse != nullptr ? ": " + group.excuse->reason : "");
  }
  set(outcome, "message", message);
  if (!group.fails_gate()) return;
  set(outcome, "type", name(verdict));
  outcome.text() =
      (printable(message) + "\n" + printable(repeat_command(run, entry.case_text))).c_str();
}

void add_run(pugi::xml_node suite, const Review& review, std::size_t position) {
  const db::Run& run = review.set.runs[position];
  set(suite, "name",
      fmt::format("{} on {}", run.cell.name.empty() ? run.provenance.build.target : run.cell.name,
                  device_text(run.provenance.device)));
  const auto add_entry = [&](const db::Entry& entry) {
    const pugi::xml_node test =
        add_case(suite, (run.cell.name.empty() ? "" : run.cell.name + ".") + entry.result.op,
                 entry.case_text);
    set(test, "time", fmt::format("{:.6f}", static_cast<double>(entry.result.microseconds) / 1e6));
    return test;
  };
  for (const Group& group : review.groups) {
    for (const Group::Item& item : group.items) {
      if (item.run == position) add_outcome(add_entry(item.entry), group, run, item.entry);
    }
  }
  db::Database database = review.set.open();
  for (const db::Entry& entry : db::all_entries(database, run.id)) {
    if (entry.result.verdict() == Verdict::pass) add_entry(entry);
  }
}

void add_counts(pugi::xml_node root) {
  for (const auto& [attribute, child] : {std::pair<const char*, const char*>("tests", nullptr),
                                         {"failures", "failure"},
                                         {"errors", "error"},
                                         {"skipped", "skipped"}}) {
    long long total = 0;
    for (pugi::xml_node suite : root) {
      long long count = 0;
      for (const pugi::xml_node test : suite)
        count += child == nullptr || !test.child(child).empty() ? 1 : 0;
      suite.append_attribute(attribute) = count;
      total += count;
    }
    root.append_attribute(attribute) = total;
  }
}

}  // namespace

std::string junit_report(const Review& review) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("testsuites");
  set(root, "name", "lockstep");
  for (std::size_t i = 0; i < review.set.runs.size(); ++i)
    add_run(root.append_child("testsuite"), review, i);
  if (!review.gaps.empty()) {
    const pugi::xml_node suite = root.append_child("testsuite");
    set(suite, "name", "completeness");
    for (const std::string& gap : review.gaps) {
      set(add_case(suite, "completeness", gap.substr(0, gap.find('\n'))).append_child("error"),
          "message", gap);
    }
  }
  add_counts(root);
  std::ostringstream out;
  document.save(out, " ");
  return std::move(out).str();
}

}  // namespace lockstep::checker
