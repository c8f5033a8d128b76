#pragma once

#include "corpus/language/call_parser.hpp"

namespace lockstep::corpus {

inline constexpr std::size_t max_line_bytes = 1 << 20;
inline constexpr std::size_t max_steps = 256;

// The seed of a case's first tensor.
std::int64_t first_seed(std::int64_t run_seed);

// Parses one line, or throws a SyntaxError. A tensor without `seed=` gets its position in the case,
// moved to another stream by a `run_seed` other than 0.
Case parse_case(std::string_view line, std::int64_t run_seed = 0, OwnOps own = {});

}  // namespace lockstep::corpus
