#include "db/database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cstring>

namespace lockstep::db {
namespace {

constexpr int application_id = 0x4c4b5354;  // "LKST"
constexpr int patience_ms = 10 * 60 * 1000;

constexpr const char* schema =
#include "schema.sql.inc"
    ;

// SQLite would otherwise take a lock to count each allocation.
[[maybe_unused]] const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

// A reader opens the file for writing too, since it may have to roll back a killed writer's
// transaction. SQLite falls back to reading where the file is protected.
SQLite::Database open(const std::filesystem::path& path, Database::Access access) {
  const bool creates = access == Database::Access::create;
  if (!creates && !std::filesystem::exists(path)) {
    throw std::runtime_error(fmt::format("there is no database {}", path.string()));
  }
  try {
    // Absolute, so that SQLite takes no name for a URI or a database in memory.
    return {std::filesystem::absolute(path).string(),
            SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX | (creates ? SQLite::OPEN_CREATE : 0),
            patience_ms};
  } catch (const SQLite::Exception& error) {
    throw std::runtime_error(fmt::format("cannot open {}: {}", path.string(), error.what()));
  }
}

}  // namespace

Database::Database(const std::filesystem::path& path, Access access)
    : path_(path), connection_(open(path, access)) {
  try {
    // A file's triggers are not ours, and could change what a run records.
    sqlite3_db_config(connection_.getHandle(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
    connection_.exec("PRAGMA cache_size = -16384");
    if (access == Access::read) connection_.exec("PRAGMA query_only = true");
    if (access == Access::create && is_empty()) {
      write([&] {
        if (!is_empty()) return;  // another process was first
        connection_.exec(schema);
        connection_.exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                     application_id, format_version));
      });
    }
    check_format();
    // A reader sees one state throughout, and takes the lock once.
    if (access == Access::read) connection_.exec("BEGIN");
  } catch (const SQLite::Exception& error) {
    fail("read", error);
  }
}

void Database::write(const std::function<void()>& change, Then then) {
  std::unique_ptr<SQLite::Transaction> transaction = std::move(transaction_);
  try {
    if (!transaction)
      transaction = std::make_unique<SQLite::Transaction>(connection_,
                                                          SQLite::TransactionBehavior::IMMEDIATE);
    change();
    then == Then::commit ? transaction->commit() : transaction_.swap(transaction);
  } catch (const SQLite::Exception& error) {
    fail("write to", error);
  }
}

bool Database::is_empty() {
  return connection_.execAndGet("SELECT count(*) FROM sqlite_schema").getInt() == 0;
}

void Database::check_format() {
  // As a run leaves it that was killed while it created the file.
  if (is_empty()) throw std::runtime_error(fmt::format("{} has no runs", path_.string()));
  if (connection_.execAndGet("PRAGMA application_id").getInt() != application_id) {
    throw std::runtime_error(fmt::format("{} is not a Lockstep database", path_.string()));
  }
  const int version = connection_.execAndGet("PRAGMA user_version").getInt();
  if (version > format_version) {
    throw std::runtime_error(
        fmt::format("{} has format {}, from a newer release: this one reads format {}",
                    path_.string(), version, format_version));
  }
}

void Database::fail(const char* action, const std::exception& error) const {
  const int cause = sqlite3_system_errno(connection_.getHandle());
  const bool is_io = std::string_view(error.what()).find("I/O") != std::string_view::npos;
  throw std::runtime_error(
      fmt::format("cannot {} {}: {}{}", action, path_.string(), error.what(),
                  is_io && cause != 0 ? fmt::format(" ({})", std::strerror(cause)) : ""));
}

}  // namespace lockstep::db
