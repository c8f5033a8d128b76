#pragma once

#include <functional>
#include <future>
#include <thread>
#include <variant>

#include "checker/run/plan.hpp"
#include "db/database.hpp"
#include "db/run.hpp"

namespace lockstep::checker {

// A plan in a temporary file, so that a corpus of any length takes the same memory.
class StoredPlan {
 public:
  // Some consecutive entries.
  struct Slice {
    Plan cases;
    std::vector<db::Entry> settled;  // unmapped and damaged lines, which need no target
  };

  StoredPlan();

  // An entry whose ID is there already is left out. Another thread stores them while the caller
  // parses on, so nothing else may be asked before `finish`.
  using Addition = std::variant<PlannedCase, db::Entry, db::Line>;
  void add(Addition addition);
  void finish();

  [[nodiscard]] std::int64_t size() const { return size_; }

  // Keeps the shard's share. Shares are even in cost, and the same on every machine.
  void keep_share(const Shard& shard);
  void remove_if(const std::function<bool(std::uint64_t id)>& is_unwanted);

  // These go in the order of adding. At the end, they give nothing.
  void for_each_id(const std::function<void(std::uint64_t id)>& visit);
  std::optional<Slice> next_slice();
  std::vector<db::Line> next_lines();  // of the entries that are kept

 private:
  void await_writer();
  void write(const std::vector<Addition>& additions);
  void write(const PlannedCase& planned);
  void write(const db::Entry& settled);
  void write(const db::Line& line);
  void keep_if(const char* order, const std::function<bool(SQLite::Statement& row)>& is_wanted);

  SQLite::Database store_;
  SQLite::Statement add_case_;
  SQLite::Statement add_entry_;
  SQLite::Statement add_line_;
  std::int64_t size_ = 0;
  std::int64_t entries_read_ = 0;
  std::int64_t lines_read_ = 0;
  std::vector<Addition> additions_;
  std::future<void> written_;
  std::jthread writer_;  // last, so that it ends first
};

// Adds each selected case once, and each of Paddle's lines. Throws if a case in the case language
// is malformed, or if the selection or any of its filters matches nothing.
void store_plan(const Selection& selection, const corpus::Catalog& catalog,
                const std::filesystem::path& database, StoredPlan& plan);

}  // namespace lockstep::checker
