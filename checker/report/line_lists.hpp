#pragma once

#include "checker/review/run_set.hpp"

namespace lockstep::checker {

// Writes FOLDER/VERDICT.txt with the lines that got each verdict, as their files spelled them, and
// not_run.txt for those that have none. A case that came from no line of Paddle's is given by its
// text. Each run of a matrix gets a folder of its own.
void write_line_lists(const RunSet& set, const std::filesystem::path& folder);

}  // namespace lockstep::checker
