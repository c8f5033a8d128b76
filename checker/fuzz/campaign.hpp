#pragma once

#include "checker/review/review.hpp"
#include "checker/run/run.hpp"

namespace lockstep::checker {

struct FuzzOptions {
  RunOptions run;
  std::int64_t count = 0;  // these two are no limit if 0
  double seconds = 0;
  double shrink_seconds = 10;
  std::string corpus = "fuzzed.txt";
};

// Checks random cases until a limit or an interrupt. The first failure of each group is shrunk,
// printed and appended to the corpus file at once, and the others are counted.
ExitStatus fuzz(const FuzzOptions& options, const PreparedTarget& target);

}  // namespace lockstep::checker
