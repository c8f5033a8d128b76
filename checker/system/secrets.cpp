#include "checker/system/secrets.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "checker/report/text.hpp"

namespace lockstep::checker {
namespace {

struct Replacement {
  std::string from;
  std::string to;
};

bool suggests_secret(const std::string& name) {
  constexpr std::array words{"auth", "cookie", "cred", "key", "pass", "secret", "token"};
  return std::ranges::any_of(words, [lower = lower_case(name)](const char* word) {
    return lower.find(word) != std::string::npos;
  });
}

bool is_path(const std::string& value) {
  std::error_code unreadable;
  return value.starts_with('/') && std::filesystem::exists(value, unreadable);
}

// The longest first, since one value may hold another.
std::vector<Replacement> environment_replacements() {
  std::vector<Replacement> all;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string whole = *entry;
    const std::string name = whole.substr(0, whole.find('='));
    const std::string value = whole.substr(std::min(name.size() + 1, whole.size()));
    if (name.size() >= 3 && !value.empty()) all.push_back({whole, name + "=$" + name});
    if (value.size() >= (suggests_secret(name) ? 6 : 16) && !is_path(value))
      all.push_back({value, "$" + name});
  }
  std::ranges::sort(all, std::greater(), [](const Replacement& one) { return one.from.size(); });
  return all;
}

}  // namespace

std::string without_credentials(std::string text) {
  for (std::size_t at = 0; (at = text.find("://", at)) != std::string::npos;) {
    at += 3;
    const std::size_t end = text.find_first_of("/ \t\r\n", at);
    const std::size_t mark = std::string_view(text).substr(at, end - at).rfind('@');
    if (mark != std::string::npos) text.erase(at, mark + 1);
  }
  return text;
}

std::string without_secrets(std::string text) {
  static const std::vector<Replacement> replacements = environment_replacements();
  for (const auto& [from, to] : replacements) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
      text.replace(at, from.size(), to);
  }
  return without_credentials(std::move(text));
}

}  // namespace lockstep::checker
