#pragma once

#include <filesystem>
#include <string>

namespace lockstep::checker {

// What a target's library file says of itself, without being loaded.
struct TargetFile {
  std::filesystem::path path;
  std::filesystem::file_time_type written;
  std::string binary_hash;
  std::string architectures;
  int oldest_ptx = 0;  // the architecture; 0 if it has no PTX

  static TargetFile inspect(const std::filesystem::path& path);
};

}  // namespace lockstep::checker
