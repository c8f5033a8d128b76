#pragma once

#include <functional>

#include "checker/run/plan.hpp"
#include "core/hash.hpp"
#include "db/database.hpp"

namespace lockstep::checker {

// A plan in a temporary file, so that a corpus of any length takes the same memory.
class StoredPlan {
 public:
  StoredPlan();

  // An entry whose ID is there already is left out. Nothing else may be asked before `finish`.
  void add(PlannedCase planned);
  void add(db::Entry settled);
  void add(const db::Line& line);
  void finish();

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::uint64_t hash_of_added_ids() const { return ids_.value(); }

  // Keeps the shard's share. Shares are even in cost, and the same on every machine.
  void keep_share(const Shard& shard);
  void remove_if(const std::function<bool(std::uint64_t id)>& is_unwanted);

  // These go in the order of adding. At the end, they give nothing.
  std::optional<Slice> next_slice();
  std::vector<db::Line> next_lines();  // of the entries that are kept

 private:
  bool is_new(std::uint64_t id);
  bool admit(std::uint64_t id, std::size_t bytes);
  void store_block();
  std::optional<Slice> read_block(std::int64_t number);
  void for_each_kept(const std::function<void(std::uint64_t id, std::int64_t cost)>& visit);
  void remove(std::uint64_t id);

  SQLite::Database store_;
  SQLite::Statement find_older_;
  SQLite::Statement add_older_;
  SQLite::Statement find_removed_;
  SQLite::Statement add_removed_;
  SQLite::Statement add_line_;
  std::vector<std::uint64_t> recent_;  // IDs that are not yet in the file, or else 0
  Slice block_;
  std::size_t block_bytes_ = 0;
  Hasher ids_;
  std::int64_t added_ = 0;
  std::int64_t size_ = 0;
  std::int64_t blocks_read_ = 0;
  std::int64_t lines_read_ = 0;
};

// Adds each selected case once, and each of Paddle's lines. Throws if a case in the case language
// is malformed, or if the selection or any of its filters matches nothing. Calls `if_long` once it
// is plain that there are hundreds of cases.
void store_plan(const Selection& selection, const corpus::Catalog& catalog,
                const std::filesystem::path& database, StoredPlan& plan,
                const std::function<void()>& if_long = {});

}  // namespace lockstep::checker
