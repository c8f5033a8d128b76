#pragma once

#include <filesystem>

#include "db/run.hpp"

namespace lockstep::checker {

// Fills a folder with the step of a case that decided its verdict: .npy files, a driver.cu that
// calls the kernel on them, and the headers for it. It loads the target, to learn its declarations.
void write_driver(const std::filesystem::path& folder, const db::Run& run, const db::Entry& entry,
                  const std::string& config);

}  // namespace lockstep::checker
