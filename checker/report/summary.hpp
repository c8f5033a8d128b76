#pragma once

#include "checker/review/review.hpp"

// Runs as people read them on standard output.
namespace lockstep::checker {

// An indented line, unless the value is empty.
void print_field(std::string_view label, std::string_view value);

// One line that names the device, the target and the number of cases.
void print_heading(const Provenance& provenance, std::int64_t cases);

void print_provenance(const db::Run& run);

// A case with its findings, and the command that repeats it.
void print_result(const db::Run& run, const db::Entry& entry);

// For a matrix, op against cell. Then each group that did not pass, the totals, and any gaps.
void print_summary(const Review& review);

// The summary without its table of a matrix. `needs_space` if another table stands before it.
void print_findings(const Review& review, bool needs_space);

}  // namespace lockstep::checker
