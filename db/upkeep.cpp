#include "db/upkeep.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "db/recorder.hpp"
#include "db/runs.hpp"

namespace lockstep::db {
namespace {

// The run here that a run of the attached file belongs to.
std::int64_t adopt(Database& database, const Run& run, Merged& merged) {
  auto id = database.integer(
      "SELECT ours.run FROM other.parts AS theirs JOIN main.parts AS ours USING (uuid) WHERE "
      "theirs.run = ?",
      run.id);
  if (!id) {
    std::vector<int> finished;
    for (int shard = 1; shard <= run.shards; ++shard) {
      if (!std::ranges::binary_search(run.unfinished_shards, shard)) finished.push_back(shard);
    }
    id = run_to_join(database, run, finished);
  }
  if (!id) {
    id = insert_run(database, run);
    ++merged.runs;
  }
  database
      .query("UPDATE main.run_records SET started_at = ?2 WHERE id = ?1 AND started_at > ?2", *id,
             run.started_at)
      .exec();
  database
      .query(R"(
      INSERT INTO main.parts SELECT uuid, ?, shard, finished_at FROM other.parts WHERE run = ?
      ON CONFLICT DO UPDATE SET finished_at = excluded.finished_at
      WHERE finished_at IS NULL AND excluded.finished_at NOT NULL)",
             *id, run.id)
      .exec();
  return *id;
}

// Findings and totals go first, while the outcomes that they belong to can still be told from older
// ones.
std::int64_t copy_results(Database& database, std::int64_t to, std::int64_t from) {
  database
      .query(R"(
      INSERT OR IGNORE INTO main.lines
      SELECT ?, source, number, case_id, text FROM other.lines WHERE run = ?)",
             to, from)
      .exec();
  database
      .query(R"(
      INSERT INTO main.findings
      SELECT ?1, ours, position, kind, cause, message, picture
      FROM other.findings CROSS JOIN temp.numbers ON theirs = case_number
      WHERE run = ?2 AND NOT EXISTS (SELECT 1 FROM main.outcomes AS o WHERE o.run = ?1 AND o.case_number = ours))",
             to, from)
      .exec();
  database
      .query(add_to_totals(R"(
      SELECT ?1, op, dtype, verdict, count(*), sum(invalid_call), max(worst_error)
      FROM other.outcomes CROSS JOIN temp.numbers ON theirs = case_number
      WHERE run = ?2 AND NOT EXISTS (SELECT 1 FROM main.outcomes AS o WHERE o.run = ?1 AND o.case_number = ours)
      GROUP BY op, dtype, verdict)"),
             to, from)
      .exec();
  return database
      .query(R"(
      INSERT INTO main.outcomes
      SELECT ?1, ours, source, step, op, dtype, verdict, invalid_call, worst_error, digest, exact, microseconds
      FROM other.outcomes CROSS JOIN temp.numbers ON theirs = case_number
      WHERE run = ?2 ORDER BY ours ON CONFLICT DO NOTHING)",
             to, from)
      .exec();
}

}  // namespace

Merged merge(Database& database, const std::filesystem::path& other) {
  Merged merged;
  if (std::filesystem::equivalent(database.path(), other)) return merged;
  // Runs are read first: results that a live run adds meanwhile then only make it more complete.
  const std::vector<Run> runs = [&] {
    Database source(other, Database::Access::read);
    return all_runs(source);
  }();
  database.query("ATTACH ? AS other", std::filesystem::absolute(other).string()).exec();
  database.write([&] {
    database.connection().exec(R"(
        INSERT INTO main.cases (id, text, elements)
        SELECT id, text, elements FROM other.cases WHERE true ORDER BY number ON CONFLICT DO NOTHING;
        CREATE TEMP TABLE numbers (theirs INTEGER PRIMARY KEY, ours INTEGER);
        INSERT INTO numbers SELECT t.number, o.number FROM other.cases AS t JOIN main.cases AS o USING (id))");
    for (const Run& run : runs)
      merged.results += copy_results(database, adopt(database, run, merged), run.id);
    database.connection().exec("DROP TABLE temp.numbers");
  });
  database.connection().exec("DETACH other");
  return merged;
}

void prune(Database& database, std::span<const std::int64_t> run_ids) {
  database.write([&] {
    for (const std::int64_t id : run_ids) {
      for (const char* table : {"lines", "findings", "outcomes", "totals", "parts"}) {
        database.query(fmt::format("DELETE FROM {} WHERE run = ?", table), id).exec();
      }
      database.query("DELETE FROM run_records WHERE id = ?", id).exec();
    }
    database.connection().exec(R"(
        DELETE FROM cases WHERE number NOT IN (SELECT case_number FROM outcomes);
        DELETE FROM builds WHERE id NOT IN (SELECT build FROM run_records);
        DELETE FROM toolchains WHERE id NOT IN (SELECT toolchain FROM run_records);
        DELETE FROM devices WHERE id NOT IN (SELECT device FROM run_records))");
  });
  database.connection().exec("VACUUM");
}

}  // namespace lockstep::db
