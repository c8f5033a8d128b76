#pragma once

#include <filesystem>

#include "checker/run/selection.hpp"
#include "corpus/declarations/catalog.hpp"
#include "db/run.hpp"

namespace lockstep::checker {

struct PlannedCase {
  std::uint64_t id;
  std::string text;
  std::int64_t elements;
  int source;  // its position among the selection's

  // Roughly its time, in units of one element.
  [[nodiscard]] std::int64_t cost() const { return 4000 + elements; }
};

using Plan = std::vector<PlannedCase>;

// Some consecutive entries of a plan.
struct Slice {
  Plan cases;
  std::vector<db::Entry> settled;  // unmapped and damaged lines, which need no target
};

// The cause of the `error` that a malformed line among Paddle's gets.
inline constexpr std::string_view damaged_line = "damaged line";

// The ID of a case that a user gives as an ID or as text.
std::uint64_t case_id_of(const std::string& given);

// The text of a case that a user gives. An ID is looked up in the database, if it exists, then in
// the suites.
std::string case_text_of(const std::string& given, std::int64_t seed,
                         const corpus::Catalog& catalog, const std::filesystem::path& database);

// The cases of `store_plan`, all in memory. Also throws if one of Paddle's lines is damaged.
Plan make_plan(const Selection& selection, const corpus::Catalog& catalog,
               const std::filesystem::path& database);

// The value of --shard.
struct Shard {
  int number = 1;
  int count = 1;

  static Shard parse(const std::string& text);
};

}  // namespace lockstep::checker
