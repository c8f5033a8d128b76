#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>

namespace lockstep::checker {

// The bytes that this process could still take, on the machine and within its control groups.
// `root` holds proc and sys.
std::int64_t free_memory(const std::filesystem::path& root = "/");

// The bytes that a process holds, apart from files that it maps.
std::int64_t held_memory(pid_t process, bool with_descendants);

}  // namespace lockstep::checker
