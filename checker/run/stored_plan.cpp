#include "checker/run/stored_plan.hpp"

#include <algorithm>
#include <queue>
#include <utility>

#include "checker/run/messages.hpp"

namespace lockstep::checker {
namespace {

// Workers wait for each other at the end of a slice, so slices are long.
constexpr std::size_t slice_bytes = 8 << 20;

// A row for each entry would cost a tenth of a small case's time, so entries are stored in blocks.
constexpr std::size_t block_bytes = 256 << 10;
constexpr std::size_t bytes_beside_text = 128;

constexpr std::int64_t most_recent_ids = 1 << 17;

// Without a name, SQLite keeps a database in a file that it deletes. Nothing is ever committed.
SQLite::Database open_store() {
  SQLite::Database store("", SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_NOMUTEX);
  store.exec(R"(
      PRAGMA journal_mode = OFF;
      PRAGMA cache_size = -8192;
      BEGIN;
      CREATE TABLE blocks (number INTEGER PRIMARY KEY, bytes);
      CREATE TABLE older (id INTEGER PRIMARY KEY);
      CREATE TABLE removed (id INTEGER PRIMARY KEY);
      CREATE TABLE costs (id, cost);
      CREATE TABLE lines (position INTEGER PRIMARY KEY, id, source, number, text))");
  return store;
}

std::int64_t stored(std::uint64_t id) { return static_cast<std::int64_t>(id); }

bool run_on(SQLite::Statement& statement, std::uint64_t id) {
  db::rebind(statement, stored(id));
  return statement.executeStep();
}

}  // namespace

StoredPlan::StoredPlan()
    : store_(open_store()),
      find_older_(store_, "SELECT 1 FROM older WHERE id = ?"),
      add_older_(store_, "INSERT INTO older VALUES (?)"),
      find_removed_(store_, "SELECT 1 FROM removed WHERE id = ?"),
      add_removed_(store_, "INSERT INTO removed VALUES (?)"),
      add_line_(store_, "INSERT INTO lines VALUES (NULL, ?, ?, ?, ?)"),
      recent_(2 * most_recent_ids) {}

// IDs are hashes, so each is its own place in a table that stays half empty.
bool StoredPlan::is_new(std::uint64_t id) {
  if ((added_ >= most_recent_ids || id == 0) && run_on(find_older_, id)) return false;
  std::size_t place = id % recent_.size();
  for (; recent_[place] != 0; place = (place + 1) % recent_.size()) {
    if (recent_[place] == id) return false;
  }
  recent_[place] = id;
  if (id == 0) run_on(add_older_, id);
  if (++added_ % most_recent_ids != 0) return true;
  std::ranges::sort(recent_);
  for (std::uint64_t& one : recent_) {
    if (one != 0) run_on(add_older_, std::exchange(one, 0));
  }
  return true;
}

bool StoredPlan::admit(std::uint64_t id, std::size_t bytes) {
  if (!is_new(id)) return false;
  ++size_;
  ids_.add(std::as_bytes(std::span(&id, 1)));
  if (block_bytes_ >= block_bytes) store_block();
  block_bytes_ += bytes + bytes_beside_text;
  return true;
}

void StoredPlan::add(PlannedCase planned) {
  if (admit(planned.id, planned.text.size())) block_.cases.push_back(std::move(planned));
}

void StoredPlan::add(db::Entry settled) {
  if (admit(settled.result.case_id, settled.case_text.size()))
    block_.settled.push_back(std::move(settled));
}

void StoredPlan::add(const db::Line& line) {
  db::rebind(add_line_, stored(line.case_id), line.source, line.number, line.text);
  add_line_.exec();
}

void StoredPlan::finish() {
  store_block();
  recent_ = std::vector<std::uint64_t>();
}

void StoredPlan::store_block() {
  const std::string bytes = encode(std::exchange(block_, {}));
  SQLite::Statement insert(store_, "INSERT INTO blocks VALUES (NULL, ?)");
  insert.bindNoCopy(1, bytes.data(), static_cast<int>(bytes.size()));
  insert.exec();
  block_bytes_ = 0;
}

// Without the entries that are removed.
std::optional<Slice> StoredPlan::read_block(std::int64_t number) {
  SQLite::Statement row(store_, "SELECT bytes FROM blocks WHERE number = ?");
  if (!run_on(row, number)) return std::nullopt;
  Slice block;
  decode(row.getColumn(0).getString(), block);
  if (size_ == added_) return block;
  std::erase_if(block.cases, [&](const PlannedCase& one) { return run_on(find_removed_, one.id); });
  std::erase_if(block.settled,
                [&](const db::Entry& one) { return run_on(find_removed_, one.result.case_id); });
  return block;
}

void StoredPlan::for_each_kept(
    const std::function<void(std::uint64_t id, std::int64_t cost)>& visit) {
  for (std::int64_t number = 1; const std::optional<Slice> block = read_block(number); ++number) {
    for (const PlannedCase& planned : block->cases) visit(planned.id, planned.cost());
    for (const db::Entry& settled : block->settled) visit(settled.result.case_id, 1);
  }
}

void StoredPlan::remove(std::uint64_t id) {
  run_on(add_removed_, id);
  --size_;
}

void StoredPlan::keep_share(const Shard& shard) {
  if (shard.count == 1) return;
  if (shard.count > size_)
    throw std::runtime_error(fmt::format("{} cases cannot fill {} shards", size_, shard.count));
  SQLite::Statement add_cost(store_, "INSERT INTO costs VALUES (?, ?)");
  for_each_kept([&](std::uint64_t id, std::int64_t cost) {
    db::rebind(add_cost, stored(id), cost);
    add_cost.exec();
  });
  // Each case, dearest first, goes to the shard that has least so far.
  using Load = std::pair<double, int>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (int number = 1; number <= shard.count; ++number) loads.emplace(0, number);
  for (SQLite::Statement row(store_, "SELECT id, cost FROM costs ORDER BY cost DESC, id");
       row.executeStep();) {
    const auto [load, number] = loads.top();
    loads.pop();
    loads.emplace(load + row.getColumn(1).getDouble(), number);
    if (number != shard.number) remove(row.getColumn(0).getInt64());
  }
}

void StoredPlan::remove_if(const std::function<bool(std::uint64_t id)>& is_unwanted) {
  for_each_kept([&](std::uint64_t id, std::int64_t /*cost*/) {
    if (is_unwanted(id)) remove(id);
  });
}

std::optional<Slice> StoredPlan::next_slice() {
  Slice slice;
  for (std::size_t bytes = 0; bytes < slice_bytes;) {
    std::optional<Slice> block = read_block(++blocks_read_);
    if (!block) break;
    for (PlannedCase& planned : block->cases)
      bytes += slice.cases.emplace_back(std::move(planned)).text.size() + bytes_beside_text;
    for (db::Entry& settled : block->settled)
      bytes +=
          slice.settled.emplace_back(std::move(settled)).case_text.size() + 4 * bytes_beside_text;
  }
  if (slice.cases.empty() && slice.settled.empty()) return std::nullopt;
  return slice;
}

std::vector<db::Line> StoredPlan::next_lines() {
  std::vector<db::Line> lines;
  SQLite::Statement row(
      store_, "SELECT * FROM lines WHERE position > ? AND id NOT IN removed ORDER BY position");
  row.bind(1, lines_read_);
  for (std::size_t bytes = 0; bytes < slice_bytes && row.executeStep();) {
    lines_read_ = row.getColumn(0).getInt64();
    lines.push_back({static_cast<std::uint64_t>(row.getColumn(1).getInt64()),
                     row.getColumn(2).getInt(), row.getColumn(3).getInt64(),
                     row.getColumn(4).getString()});
    bytes += lines.back().text.size() + bytes_beside_text;
  }
  return lines;
}

}  // namespace lockstep::checker
