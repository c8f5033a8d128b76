#pragma once

#include <filesystem>
#include <functional>

#include "corpus/language/call_parser.hpp"

namespace lockstep::corpus {

using CaseSink = std::function<void(const Case&)>;

// Passes on each case of a file. If any line is malformed, it then throws an error that lists the
// first few as "file:line:column: cause".
void read_case_file(const std::filesystem::path& path, std::int64_t run_seed, OwnOps own,
                    const CaseSink& sink);

}  // namespace lockstep::corpus
