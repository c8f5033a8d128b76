#pragma once

#include "core/provenance.hpp"
#include "core/result.hpp"

namespace lockstep::db {

// A run's place in a matrix. All is empty for a run on its own.
struct MatrixCell {
  std::string name;
  std::vector<std::string> all;
  std::string matrix_key;

  // Such a cell is a device or a mode, as opposed to TOOLCHAIN/FLAGS/DEVICE.
  [[nodiscard]] bool is_of_coverage() const {
    return !name.empty() && name.find('/') == std::string::npos;
  }
};

struct Run {
  std::int64_t id = 0;
  std::string label;
  Provenance provenance;
  std::string selection;     // JSON
  std::int64_t planned = 0;  // in all shards
  int shards = 1;
  std::string fingerprint;  // of all that must be equal for two shards to be of one run
  MatrixCell cell;
  std::string build_error;
  std::string lockstep_version;
  std::string started_at;  // the database sets it if it is empty

  // Only read back: shards that never started or never ended.
  std::vector<int> unfinished_shards;
};

struct Entry {
  std::string case_text;
  std::int64_t elements = 0;
  int source = 0;
  Result result;
};

// One of Paddle's lines, as its file spelled it. Several may stand for one case.
struct Line {
  std::uint64_t case_id = 0;
  int source = 0;
  std::int64_t number = 0;
  std::string text;
};

}  // namespace lockstep::db
