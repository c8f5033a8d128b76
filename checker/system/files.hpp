#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lockstep::checker {

// Refuses a file, a pipe or a device that gives more than this.
std::string read_file(const std::filesystem::path& path, std::size_t most_mebibytes = 4096);

// Of their contents, which may be gigabytes.
std::string hash_files(const std::vector<std::string>& paths);

// A write that fails leaves what the file held before.
void write_file(const std::filesystem::path& path, std::string_view text);

// Deleted with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Waits until no other process holds the lock on this file, which is created with its folder.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& path);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  int descriptor_;
};

}  // namespace lockstep::checker
