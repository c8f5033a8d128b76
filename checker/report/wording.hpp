#pragma once

#include "checker/report/table.hpp"
#include "checker/review/review.hpp"

// What all forms of report say in the same words.
namespace lockstep::checker {

std::string device_text(const DeviceInfo& device);
std::string build_text(const Build& build);
std::string toolchain_text(const Toolchain& toolchain);
std::string tally_text(const db::Tally& tally);

// As in "nonzero: shape (wrong shape) in 3 cases".
std::string group_title(const Group& group);

// As in "The gate fails: 3 new divergences."
std::string conclusion(const Review& review);

std::string repeat_command(const db::Run& run, const std::string& case_text);

// The messages of all findings.
std::string detail_of(const Result& result);

struct Table {
  std::vector<std::string> columns;
  std::vector<db::Row> rows;
};

Table op_by_cell(const Review& review);

}  // namespace lockstep::checker
