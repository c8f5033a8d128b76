#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <SQLiteCpp/Transaction.h>
#include <SQLiteCpp/VariadicBind.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

namespace lockstep::db {

inline constexpr int format_version = 1;
inline constexpr const char* time_format = "%Y-%m-%dT%H:%M:%fZ";

// A connection to a file that is known to be a Lockstep database of this format.
class Database {
 public:
  enum class Access : std::uint8_t { read, change, create };

  // A file of any other kind is refused and left as it is.
  Database(const std::filesystem::path& path, Access access);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  SQLite::Database& connection() { return connection_; }

  template <class... Arguments>
  SQLite::Statement query(const std::string& sql, const Arguments&... arguments) {
    SQLite::Statement statement(connection_, sql);
    if constexpr (sizeof...(arguments) > 0) SQLite::bind(statement, arguments...);
    return statement;
  }

  // The first column of the first row, if there is one and it is not NULL.
  template <class... Arguments>
  std::optional<std::int64_t> integer(const std::string& sql, const Arguments&... arguments) {
    auto row = query(sql, arguments...);
    if (!row.executeStep() || row.getColumn(0).isNull()) return std::nullopt;
    return row.getColumn(0).getInt64();
  }

  // Runs `change` in a transaction that waits its turn with other writers. One that is left open
  // takes in the next change too.
  enum class Then : std::uint8_t { commit, stay_open };
  void write(const std::function<void()>& change, Then then = Then::commit);

 private:
  [[nodiscard]] bool is_empty();
  void check_format();
  [[noreturn]] void fail(const char* action, const std::exception& error) const;

  std::filesystem::path path_;
  SQLite::Database connection_;
  std::unique_ptr<SQLite::Transaction> transaction_;
};

// A text that is no temporary is not copied, so it must last until the statement has run.
template <class... Values>
void rebind(SQLite::Statement& statement, Values&&... values) {
  statement.reset();
  int position = 0;
  const auto bind = [&]<class Value>(Value&& value) {
    if constexpr (std::is_same_v<Value, const std::string&>) {
      statement.bindNoCopy(++position, value);
    } else {
      statement.bind(++position, value);
    }
  };
  (bind(std::forward<Values>(values)), ...);
}

}  // namespace lockstep::db
