#include "checker/review/known.hpp"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>

#include "checker/project/toml_table.hpp"
#include "checker/system/files.hpp"
#include "reference/op.hpp"

namespace lockstep::checker {
namespace {

using Names = std::vector<std::string>;

bool any_match(const Known::Patterns& patterns, const Names& names) {
  return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return std::ranges::any_of(names, [&](const std::string& name) {
             return fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
           });
         });
}

std::string as_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

std::string kind_of(const DeviceInfo& device) {
  return device.name.substr(0, device.name.find(':'));
}

std::string build_name(const Toolchain& toolchain) {
  return toolchain.name.empty() || toolchain.flag_set.empty()
             ? ""
             : toolchain.name + "/" + toolchain.flag_set;
}

// A pattern that can match nothing is a slip of the pen.
Known::Patterns read_patterns(const TomlTable& table, const char* key, const Names& names) {
  Known::Patterns patterns = table.texts(key);
  for (const std::string& pattern : patterns) {
    if (!any_match({pattern}, names))
      table.fail(key, fmt::format("no {} matches '{}'", key, pattern));
  }
  return patterns;
}

}  // namespace

bool Known::covers(const Provenance& provenance) const {
  const auto& [build, toolchain, device] = provenance;
  return any_match(toolchains,
                   {toolchain.text(), toolchain.name, toolchain.flag_set, build_name(toolchain)}) &&
         any_match(devices, {device.name, kind_of(device), device.architecture, device.model});
}

bool Known::covers(const std::string& op, const std::string& dtype) const {
  return any_match(ops, {op}) && any_match(dtypes, {dtype});
}

bool Known::covers(Verdict verdict) const {
  // A wildcard is for divergences. Going unchecked is excused by name only.
  const std::string text(name(verdict));
  return is_checked(verdict) ? any_match(verdicts, {text}) : std::ranges::count(verdicts, text) > 0;
}

std::optional<std::string> Known::stray_op(Names checked) const {
  for (const reference::Op& op : reference::all_ops()) checked.emplace_back(op.name);
  for (const std::string& pattern : ops) {
    if (!any_match({pattern}, checked)) return pattern;
  }
  return std::nullopt;
}

Known Known::of(const Provenance& provenance, const db::Entry& entry) {
  const Result& result = entry.result;
  const std::string build = build_name(provenance.toolchain);
  return {fmt::format("Failed when the gate was adopted, as in {}", entry.case_text),
          {result.op},
          {std::string(name(result.verdict()))},
          {result.dtype.empty() ? "*" : result.dtype},
          {as_pattern(build.empty() ? provenance.toolchain.text() : build)},
          {kind_of(provenance.device)}};
}

std::vector<Known> read_known(const std::filesystem::path& path) {
  Names dtype_names;
  for (const DtypeInfo& dtype : dtypes) dtype_names.emplace_back(dtype.name);
  const Names verdicts(verdict_names.begin(), verdict_names.end() - 1);

  const TomlTable root = TomlTable::read(path);
  root.allow_only({"known"});
  std::vector<Known> entries;
  for (const TomlTable& table : root.listed_tables("known")) {
    table.allow_only({"reason", "op", "verdict", "dtype", "toolchain", "device"});
    entries.push_back({table.required_text("reason"), table.texts("op"),
                       read_patterns(table, "verdict", verdicts),
                       read_patterns(table, "dtype", dtype_names), table.texts("toolchain"),
                       table.texts("device"), table.place()});
    if (entries.back().ops.empty()) table.fail({}, "op is missing; \"*\" stands for all");
  }
  return entries;
}

void append_known(const std::filesystem::path& path, const std::vector<Known>& entries) {
  std::string text = std::filesystem::exists(path)
                         ? read_file(path)
                         : "# Divergences that `lockstep gate --known` lets through.\n";
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  for (const Known& entry : entries) {
    text += fmt::format("\n[[known]]\nreason = {}\n", toml_text(entry.reason));
    for (const auto& [key, patterns] : {std::pair("op", entry.ops),
                                        {"verdict", entry.verdicts},
                                        {"dtype", entry.dtypes},
                                        {"toolchain", entry.toolchains},
                                        {"device", entry.devices}}) {
      Names quoted;
      std::ranges::transform(patterns, std::back_inserter(quoted), toml_text);
      text += fmt::format(
          "{} = {}\n", key,
          quoted.size() == 1 ? quoted[0] : fmt::format("[{}]", fmt::join(quoted, ", ")));
    }
  }
  write_file(path, text);
}

}  // namespace lockstep::checker
