#include "checker/report/line_lists.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>

#include "checker/report/text.hpp"
#include "db/results.hpp"

namespace lockstep::checker {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view not_run = "not_run";

struct List {
  std::ofstream file;
  std::int64_t lines = 0;
};

void write_lists(db::Database& database, const db::Run& run, const fs::path& folder) {
  const auto path_of = [&](std::string_view list) { return folder / fmt::format("{}.txt", list); };
  fs::create_directories(folder);
  // A list from an earlier export would otherwise pass for one of this run.
  std::vector<std::string_view> names(verdict_names.begin(), verdict_names.end());
  names.push_back(not_run);
  for (const std::string_view list : names) {
    if (!exists(path_of(list))) continue;
    if (equivalent(path_of(list), database.path()))
      throw std::runtime_error(path_of(list).string() + " is the database itself");
    fs::resize_file(path_of(list), 0);
  }

  std::map<std::string_view, List> lists;
  db::for_each_line(database, run.id, [&](std::optional<Verdict> verdict, const std::string& text) {
    const std::string_view list_name = verdict ? name(*verdict) : not_run;
    List& list = lists[list_name];
    if (list.lines++ == 0) list.file.open(path_of(list_name), std::ios::binary);
    list.file << text << '\n';
  });
  for (auto& [list_name, list] : lists) {
    if (!list.file.flush())
      throw std::runtime_error(fmt::format("cannot write {}", path_of(list_name).string()));
    fmt::println("{}: {}", printable(path_of(list_name).string()), counted(list.lines, "line"));
  }
}

}  // namespace

void write_line_lists(const RunSet& set, const fs::path& folder) {
  db::Database database = set.open();
  for (const db::Run& run : set.runs)
    write_lists(database, run, set.is_matrix ? folder / fmt::format("run_{}", run.id) : folder);
}

}  // namespace lockstep::checker
