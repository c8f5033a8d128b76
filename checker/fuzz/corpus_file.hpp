#pragma once

#include <filesystem>

#include "corpus/language/call_parser.hpp"

namespace lockstep::checker {

// Throws unless cases can be appended to the file, which need not exist yet.
void require_appendable(const std::filesystem::path& path);

// Adds a line for the case unless the file has it in some spelling, and tells whether it did. Other
// processes may do the same at the same time.
bool append_case(const std::filesystem::path& path, const std::string& case_text,
                 const std::string& comment, corpus::OwnOps own);

}  // namespace lockstep::checker
