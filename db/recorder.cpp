#include "db/recorder.hpp"

#include <fmt/ranges.h>

#include <map>

#include "core/hash.hpp"

namespace lockstep::db {
namespace {

const std::string now = fmt::format("strftime('{}')", time_format);

// The ID of the row with these values, which is added if it is new.
template <class... Values>
std::int64_t intern(Database& database, const char* table, const char* columns,
                    const Values&... values) {
  const std::string marks = fmt::to_string(fmt::join(std::vector(sizeof...(values), '?'), ","));
  database
      .query(fmt::format("INSERT OR IGNORE INTO {} ({}) VALUES ({})", table, columns, marks),
             values...)
      .exec();
  return database
      .integer(fmt::format("SELECT id FROM {} WHERE ({}) = ({})", table, columns, marks), values...)
      .value();
}

std::optional<std::int64_t> latest_alike(Database& database, const Run& run) {
  return database.integer(
      "SELECT id FROM run_records WHERE fingerprint = ? ORDER BY started_at DESC, id DESC LIMIT 1",
      run.fingerprint);
}

}  // namespace

std::string add_to_totals(std::string_view rows) {
  return fmt::format(R"(
      INSERT INTO main.totals {} ON CONFLICT DO UPDATE
      SET cases = cases + excluded.cases, invalid_calls = invalid_calls + excluded.invalid_calls,
          worst_error = max(worst_error, excluded.worst_error))",
                     rows);
}

std::optional<std::int64_t> run_to_join(Database& database, const Run& run,
                                        std::span<const int> shards) {
  const auto latest = run.shards > 1 ? latest_alike(database, run) : std::nullopt;
  if (!latest) return std::nullopt;
  for (const int shard : shards) {
    if (database.integer("SELECT 1 FROM parts WHERE run = ? AND shard = ? AND finished_at NOT NULL",
                         *latest, shard)) {
      return std::nullopt;
    }
  }
  return latest;
}

std::int64_t insert_run(Database& database, const Run& run) {
  const auto& [build, toolchain, device] = run.provenance;
  database
      .query(fmt::format(
                 "INSERT INTO run_records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
                 "coalesce(nullif(?, ''), {}))",
                 now),
             run.label,
             intern(database, "builds", "target, binary_hash, git_commit, git_dirty", build.target,
                    build.binary_hash, build.commit, build.dirty),
             intern(database, "toolchains",
                    "name, flag_set, cuda_compiler, host_compiler, flags, architectures",
                    toolchain.name, toolchain.flag_set, toolchain.cuda_compiler,
                    toolchain.host_compiler, toolchain.flags, toolchain.architectures),
             intern(database, "devices", "name, model, architecture, driver", device.name,
                    device.model, device.architecture, device.driver),
             run.selection, run.planned, run.shards, run.fingerprint, run.cell.name,
             fmt::to_string(fmt::join(run.cell.all, "\n")), run.cell.matrix_key, run.build_error,
             run.lockstep_version, run.started_at)
      .exec();
  return database.connection().getLastInsertRowid();
}

Recorder::Recorder(Database& database, const Run& run, int shard, bool resumes)
    : database_(database) {
  database.write([&] {
    if (const auto latest = resumes ? latest_alike(database, run) : std::nullopt) {
      auto earlier =
          database.query("SELECT uuid FROM parts WHERE run = ? AND shard = ?", *latest, shard);
      if (earlier.executeStep()) {
        run_id_ = *latest;
        part_ = earlier.getColumn(0).getString();
        return;
      }
    }
    const auto joined = run_to_join(database, run, {&shard, 1});
    run_id_ = joined ? *joined : insert_run(database, run);
    part_ = database.connection().execAndGet("SELECT lower(hex(randomblob(16)))").getString();
    database.query("INSERT INTO parts VALUES (?, ?, ?, NULL)", part_, run_id_, shard).exec();
  });
}

void Recorder::add(std::span<const Entry> entries, Database::Then then) {
  database_.write([&] { insert(entries); }, then);
}

void Recorder::add_lines(std::span<const Line> lines) {
  database_.write([&] {
    require_part();
    auto add_line = database_.query("INSERT OR REPLACE INTO lines VALUES (?, ?, ?, ?, ?)");
    for (const auto& [case_id, source, number, text] : lines) {
      rebind(add_line, run_id_, source, number, hash_text(case_id), text);
      add_line.exec();
    }
  });
}

void Recorder::finish(std::span<const Entry> last_entries) {
  database_.write([&] {
    insert(last_entries);
    database_
        .query(fmt::format(
                   "UPDATE parts SET finished_at = {} WHERE uuid = ? AND finished_at IS NULL", now),
               part_)
        .exec();
  });
}

void Recorder::require_part() {
  if (!database_.integer("SELECT 1 FROM parts WHERE uuid = ?", part_)) {
    throw std::runtime_error(fmt::format("run {} was pruned while it ran", run_id_));
  }
}

void Recorder::insert(std::span<const Entry> entries) {
  require_part();
  auto find_case = database_.query("SELECT number FROM cases WHERE id = ?");
  auto add_case =
      database_.query("INSERT OR IGNORE INTO cases (id, text, elements) VALUES (?, ?, ?)");
  // Two attempts at one shard may overlap.
  auto add_outcome = database_.query(
      "INSERT INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING");
  auto add_finding = database_.query("INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?)");
  constexpr int digest_column = 10;

  struct Sums {
    std::int64_t cases = 0;
    std::int64_t invalid_calls = 0;
    double worst_error = 0;
  };
  std::map<std::tuple<Verdict, std::string_view, std::string_view>, Sums> totals;

  // Cases are mostly all new or all known, so what held for the last is tried first.
  bool is_new = true;
  for (const auto& [case_text, elements, source, result] : entries) {
    const std::string id = hash_text(result.case_id);
    const auto add = [&] {
      rebind(add_case, id, case_text, elements);
      return add_case.exec() > 0;
    };
    const auto find = [&] {
      rebind(find_case, id);
      return find_case.executeStep();
    };
    is_new = is_new ? add() || !find() : !find() && add();
    const std::int64_t number =
        is_new ? database_.connection().getLastInsertRowid() : find_case.getColumn(0).getInt64();

    const std::string verdict(name(result.verdict()));
    rebind(add_outcome, run_id_, number, source, result.step, result.op, result.dtype, verdict,
           result.is_invalid_call, result.worst_error,
           static_cast<std::int64_t>(result.digest.value_or(0)), result.is_exact,
           result.microseconds);
    if (!result.digest) add_outcome.bind(digest_column);
    if (add_outcome.exec() == 0) continue;
    Sums& sums = totals[{result.verdict(), result.op, result.dtype}];
    ++sums.cases;
    sums.invalid_calls += result.is_invalid_call ? 1 : 0;
    sums.worst_error = std::max(sums.worst_error, result.worst_error);

    for (int position = 0; const Finding& finding : result.findings) {
      rebind(add_finding, run_id_, number, position++, std::string(name(finding.kind)),
             finding.cause, finding.message, finding.picture);
      add_finding.exec();
    }
  }

  auto add_total = database_.query(add_to_totals("VALUES (?, ?, ?, ?, ?, ?, ?)"));
  for (const auto& [key, sums] : totals) {
    const auto& [verdict, op, dtype] = key;
    rebind(add_total, run_id_, std::string(op), std::string(dtype), std::string(name(verdict)),
           sums.cases, sums.invalid_calls, sums.worst_error);
    add_total.exec();
  }
}

}  // namespace lockstep::db
