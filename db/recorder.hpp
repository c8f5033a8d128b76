#pragma once

#include <span>

#include "db/database.hpp"
#include "db/run.hpp"

namespace lockstep::db {

// Writes one shard of a run. A shard that never reaches `finish` stays marked as unfinished.
class Recorder {
 public:
  // A shard joins the latest run of the same fingerprint, unless that has the shard already.
  // With `resumes`, it takes up that run's own attempt at the shard, if there is one.
  Recorder(Database& database, const Run& run, int shard, bool resumes);

  [[nodiscard]] std::int64_t run_id() const { return run_id_; }

  void add(std::span<const Entry> entries, Database::Then then = Database::Then::commit);
  void add_lines(std::span<const Line> lines);
  void finish(std::span<const Entry> last_entries);

 private:
  void require_part();
  void insert(std::span<const Entry> entries);

  Database& database_;
  std::int64_t run_id_ = 0;
  std::string part_;
};

// A statement that adds these rows to the table `totals`. Whatever adds outcomes must run it.
std::string add_to_totals(std::string_view rows);

// These two run within the caller's transaction.

// The run that these finished shards would join: see Recorder.
std::optional<std::int64_t> run_to_join(Database& database, const Run& run,
                                        std::span<const int> shards);
std::int64_t insert_run(Database& database, const Run& run);

}  // namespace lockstep::db
