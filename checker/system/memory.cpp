#include "checker/system/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>
#include <vector>

namespace lockstep::checker {
namespace {

using std::filesystem::path;

// The number after a line's first word, or with no key the file's first.
std::optional<std::int64_t> number_in(const path& name, std::string_view key = "") {
  std::ifstream file(name);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(key)) continue;
    std::int64_t number = 0;
    if (std::istringstream(line.substr(key.size())) >> number) return number;
  }
  return std::nullopt;
}

struct GroupFiles {
  std::string_view marker;  // in its line of /proc/self/cgroup
  const char* mount;
  const char* limit;
  const char* usage;
  const char* cache;  // counted as used, but given up on demand
};

constexpr GroupFiles versions[] = {
    {"0::/", "sys/fs/cgroup", "memory.max", "memory.current", "inactive_file "},
    {":memory:/", "sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_inactive_file "}};

std::int64_t kilobytes_of(pid_t process, std::string_view key) {
  return number_in(fmt::format("/proc/{}/status", process), key).value_or(0) * 1024;
}

}  // namespace

std::int64_t free_memory(const path& root) {
  std::int64_t bytes = number_in(root / "proc/meminfo", "MemAvailable:").value_or(0) * 1024;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (const GroupFiles& files : versions) {
      const std::size_t at = line.find(files.marker);
      if (at == std::string::npos) continue;
      // Any group above this one may set the limit, and a container sees its own at the top.
      for (path group = line.substr(at + files.marker.size());; group = group.parent_path()) {
        const path folder = root / files.mount / group;
        if (const auto limit = number_in(folder / files.limit)) {
          const std::int64_t used = number_in(folder / files.usage).value_or(0) -
                                    number_in(folder / "memory.stat", files.cache).value_or(0);
          bytes = std::clamp<std::int64_t>(*limit - std::max<std::int64_t>(used, 0), 0, bytes);
        }
        if (group.empty()) break;
      }
    }
  }
  return bytes;
}

std::int64_t held_memory(pid_t process, bool with_descendants) {
  std::int64_t bytes = kilobytes_of(process, "RssAnon:") + kilobytes_of(process, "RssShmem:");
  if (!with_descendants) return bytes;
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    pid_t child = 0;
    if (std::istringstream(entry.path().filename()) >> child)
      children.emplace(number_in(entry.path() / "status", "PPid:").value_or(0), child);
  }
  for (std::vector<pid_t> parents{process}; !parents.empty();) {
    const auto [first, end] = children.equal_range(parents.back());
    parents.pop_back();
    for (auto child = first; child != end; ++child) {
      bytes += kilobytes_of(child->second, "RssAnon:");
      parents.push_back(child->second);
    }
  }
  return bytes;
}

}  // namespace lockstep::checker
