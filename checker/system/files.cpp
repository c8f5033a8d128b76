#include "checker/system/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>

#include "core/hash.hpp"

namespace lockstep::checker {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const char* action, const fs::path& path, int error = errno) {
  throw std::system_error(error, std::generic_category(),
                          "cannot " + (action + (" " + path.string())));
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t most_mebibytes) {
  if (fs::is_directory(path)) fail("read", path, EISDIR);
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("read", path);
  std::string text;
  // One byte more than a regular file has, so that the first read meets its end.
  for (std::size_t wanted = (fs::is_regular_file(path) ? fs::file_size(path) : 0) + 1; file;
       wanted = 1 << 16) {
    const std::size_t known = text.size();
    if (known + wanted - 1 > most_mebibytes << 20) {
      throw std::runtime_error(
          fmt::format("{} is larger than {} MiB", path.string(), most_mebibytes));
    }
    text.resize(known + wanted);
    text.resize(known + file.read(&text[known], static_cast<std::streamsize>(wanted)).gcount());
  }
  return text;
}

std::string hash_files(const std::vector<std::string>& paths) {
  Hasher hasher;
  std::vector<char> piece(1 << 18);
  for (const std::string& path : paths) {
    std::ifstream file(path, std::ios::binary);
    if (!file) fail("read", path);
    while (file.read(piece.data(), std::ssize(piece)).gcount() > 0)
      hasher.add(std::as_bytes(std::span(piece).first(file.gcount())));
  }
  return hash_text(hasher.value());
}

void write_file(const fs::path& path, std::string_view text) {
  // A link, a pipe or a device must be written through, not replaced.
  const bool replaces = fs::is_regular_file(fs::symlink_status(path));
  const fs::path draft = replaces ? fs::path(path.string() + "." + std::to_string(getpid())) : path;
  if (!std::ofstream(draft, std::ios::binary).write(text.begin(), std::ssize(text)).flush()) {
    const int error = errno;
    if (replaces) fs::remove(draft);
    fail("write", path, error);
  }
  if (replaces) fs::rename(draft, path);
}

ScratchFolder::ScratchFolder() {
  std::string pattern = fs::temp_directory_path() / "lockstep-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) fail("create", pattern);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

FileLock::FileLock(const fs::path& path) {
  fs::create_directories(path.parent_path());
  descriptor_ = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0 || flock(descriptor_, LOCK_EX) != 0) fail("lock", path);
}

FileLock::~FileLock() { close(descriptor_); }

}  // namespace lockstep::checker
