#pragma once

#include <filesystem>
#include <optional>

#include "db/run.hpp"

namespace lockstep::checker {

// An entry of the file of known divergences. A list is of patterns, and allows all if it is empty.
struct Known {
  using Patterns = std::vector<std::string>;

  std::string reason;
  Patterns ops;
  Patterns verdicts;
  Patterns dtypes;
  Patterns toolchains;
  Patterns devices;
  std::string place;  // in its file

  [[nodiscard]] bool covers(const Provenance& provenance) const;
  [[nodiscard]] bool covers(const std::string& op, const std::string& dtype) const;
  [[nodiscard]] bool covers(Verdict verdict) const;

  // A pattern that matches no op of Lockstep's, nor any of these, which a target may define.
  [[nodiscard]] std::optional<std::string> stray_op(std::vector<std::string> checked) const;

  // An entry for just this sort of result.
  static Known of(const Provenance& provenance, const db::Entry& entry);
};

std::vector<Known> read_known(const std::filesystem::path& path);

// Leaves what the file has, comments included.
void append_known(const std::filesystem::path& path, const std::vector<Known>& entries);

}  // namespace lockstep::checker
