#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Running other programs, without a shell.
namespace lockstep::checker {

using CommandLine = std::vector<std::string>;

// The output less trailing white space, if the program succeeds.
std::optional<std::string> output_of(const CommandLine& command);

// Gives the exit status. Output and errors go to the log. Without one, only errors are shown.
int run_in(const std::filesystem::path& folder, const CommandLine& command,
           const std::filesystem::path& log = {});

// Gives the exit status, or 128 plus a signal. The program has this one's streams.
int run_attached(const CommandLine& command);

}  // namespace lockstep::checker
