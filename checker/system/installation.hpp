#pragma once

#include <filesystem>
#include <string_view>

namespace lockstep::checker {

std::string_view version();

std::filesystem::path program_path();

// The folder lib/lockstep beside the folder of the running program.
std::filesystem::path library_folder();

// Empty if it is not set.
std::string variable(const char* name);

// Where toolchains and environments are installed.
std::filesystem::path cache_folder();

// The processors that this process may use.
int usable_cores();

}  // namespace lockstep::checker
