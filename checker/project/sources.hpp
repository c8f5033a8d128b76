#pragma once

#include <optional>

#include "checker/project/compilers.hpp"

namespace lockstep::checker {

// Reads a target such as "kernel.cu,source=more.cu,include=src,flag=-DN=4". Gives nothing unless it
// starts with a source file's name.
std::optional<Sources> parse_sources(const std::string& target);

// Compiles what has changed, and links the library if anything has. Throws BuildFailure.
void compile(const Project& project, const Compilers& compilers, const FlagSet& flags,
             const std::filesystem::path& folder);

}  // namespace lockstep::checker
