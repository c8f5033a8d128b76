#include "checker/run/stored_plan.hpp"

#include <lockstep/threads.hpp>
#include <queue>
#include <utility>

namespace lockstep::checker {
namespace {

// Workers wait for each other at the end of a slice, so slices are long.
constexpr std::size_t slice_entries = 1 << 15;
constexpr std::size_t slice_bytes = 8 << 20;

constexpr std::size_t additions_together = 1024;

// Without a name, SQLite keeps a database in a file that it deletes. Nothing is ever committed.
SQLite::Database open_store() {
  SQLite::Database store("", SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_NOMUTEX);
  store.exec(R"(
      PRAGMA journal_mode = OFF;
      PRAGMA cache_size = -8192;
      BEGIN;
      CREATE TABLE entries (position INTEGER PRIMARY KEY, id INTEGER UNIQUE, text, elements, source,
                            cost, op, verdict, cause, message);
      CREATE TABLE lines (position INTEGER PRIMARY KEY, id, source, number, text);
      CREATE TABLE unwanted (position INTEGER PRIMARY KEY);
      CREATE VIEW kept AS SELECT * FROM entries WHERE position NOT IN unwanted)");
  return store;
}

std::int64_t stored(std::uint64_t id) { return static_cast<std::int64_t>(id); }
std::uint64_t id_in(SQLite::Statement& row) { return row.getColumn(1).getInt64(); }

// Passes on the rows after `position` until they fill a slice. The third column is their text.
void read_slice(SQLite::Statement rows, std::int64_t& position,
                const std::function<void(SQLite::Statement& row)>& take) {
  rows.bind(1, position);
  for (std::size_t count = 0, bytes = 0;
       count < slice_entries && bytes < slice_bytes && rows.executeStep(); ++count) {
    position = rows.getColumn(0).getInt64();
    bytes += rows.getColumn(2).getBytes();
    take(rows);
  }
}

}  // namespace

StoredPlan::StoredPlan()
    : store_(open_store()),
      add_case_(store_,
                "INSERT OR IGNORE INTO entries (id, text, elements, source, cost) VALUES (?, ?, ?, "
                "?, ?)"),
      add_entry_(store_, "INSERT OR IGNORE INTO entries VALUES (NULL, ?, ?, 0, ?, 1, ?, ?, ?, ?)"),
      add_line_(store_, "INSERT INTO lines VALUES (NULL, ?, ?, ?, ?)") {}

void StoredPlan::add(Addition addition) {
  additions_.push_back(std::move(addition));
  if (additions_.size() < additions_together) return;
  await_writer();
  std::packaged_task task([this, all = std::exchange(additions_, {})] { write(all); });
  written_ = task.get_future();
  move_off_this_core(writer_ = std::jthread(std::move(task)));
}

void StoredPlan::finish() {
  await_writer();
  write(std::exchange(additions_, {}));
}

void StoredPlan::await_writer() {
  writer_ = {};
  if (written_.valid()) written_.get();
}

void StoredPlan::write(const std::vector<Addition>& additions) {
  for (const Addition& addition : additions)
    std::visit([&](const auto& one) { write(one); }, addition);
}

void StoredPlan::write(const PlannedCase& planned) {
  db::rebind(add_case_, stored(planned.id), planned.text, planned.elements, planned.source,
             planned.cost());
  size_ += add_case_.exec();
}

void StoredPlan::write(const db::Entry& settled) {
  const Finding& finding = settled.result.findings.at(0);
  db::rebind(add_entry_, stored(settled.result.case_id), settled.case_text, settled.source,
             settled.result.op, static_cast<int>(finding.kind), finding.cause, finding.message);
  size_ += add_entry_.exec();
}

void StoredPlan::write(const db::Line& line) {
  db::rebind(add_line_, stored(line.case_id), line.source, line.number, line.text);
  add_line_.exec();
}

void StoredPlan::keep_if(const char* order,
                         const std::function<bool(SQLite::Statement& row)>& is_wanted) {
  SQLite::Statement mark(store_, "INSERT INTO unwanted VALUES (?)");
  for (SQLite::Statement row(store_,
                             fmt::format("SELECT position, id, cost FROM kept ORDER BY {}", order));
       row.executeStep();) {
    if (is_wanted(row)) continue;
    db::rebind(mark, row.getColumn(0).getInt64());
    size_ -= mark.exec();
  }
}

void StoredPlan::keep_share(const Shard& shard) {
  if (shard.count == 1) return;
  if (shard.count > size_)
    throw std::runtime_error(fmt::format("{} cases cannot fill {} shards", size_, shard.count));
  // Each case, dearest first, goes to the shard that has least so far.
  using Load = std::pair<double, int>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (int number = 1; number <= shard.count; ++number) loads.emplace(0, number);
  keep_if("cost DESC, id", [&](SQLite::Statement& row) {
    const auto [load, number] = loads.top();
    loads.pop();
    loads.emplace(load + row.getColumn(2).getDouble(), number);
    return number == shard.number;
  });
}

void StoredPlan::remove_if(const std::function<bool(std::uint64_t id)>& is_unwanted) {
  keep_if("position", [&](SQLite::Statement& row) { return !is_unwanted(id_in(row)); });
}

void StoredPlan::for_each_id(const std::function<void(std::uint64_t id)>& visit) {
  for (SQLite::Statement row(store_, "SELECT position, id FROM kept ORDER BY position");
       row.executeStep();)
    visit(id_in(row));
}

std::optional<StoredPlan::Slice> StoredPlan::next_slice() {
  Slice slice;
  read_slice(
      {store_, "SELECT * FROM kept WHERE position > ? ORDER BY position"}, entries_read_,
      [&](SQLite::Statement& row) {
        PlannedCase planned{id_in(row), row.getColumn(2).getString(), row.getColumn(3).getInt64(),
                            row.getColumn(4).getInt()};
        if (row.isColumnNull(7)) return slice.cases.push_back(std::move(planned));
        const Finding finding{static_cast<Verdict>(row.getColumn(7).getInt()),
                              row.getColumn(8).getString(), row.getColumn(9).getString()};
        slice.settled.push_back(
            {std::move(planned.text),
             0,
             planned.source,
             {.case_id = planned.id, .op = row.getColumn(6).getString(), .findings = {finding}}});
      });
  if (slice.cases.empty() && slice.settled.empty()) return std::nullopt;
  return slice;
}

std::vector<db::Line> StoredPlan::next_lines() {
  std::vector<db::Line> lines;
  read_slice({store_, R"(
      SELECT l.position, l.id, l.text, l.source, l.number FROM lines AS l CROSS JOIN kept USING (id)
      WHERE l.position > ? ORDER BY l.position)"},
             lines_read_, [&](SQLite::Statement& row) {
               lines.push_back({id_in(row), row.getColumn(3).getInt(), row.getColumn(4).getInt64(),
                                row.getColumn(2).getString()});
             });
  return lines;
}

}  // namespace lockstep::checker
