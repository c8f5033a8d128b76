#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace lockstep::checker {

// Declares a command's options, each bound to a variable that holds its default. A name without
// dashes is a positional argument. This keeps CLI11, which is slow to compile, in one file.
class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  void text(const char* name, std::string& value, const char* kind, const char* help);
  void required(const char* name, std::string& value, const char* help);
  void choice(const char* name, std::string& value, const std::vector<std::string>& choices,
              const char* help);

  // For the program's own use.
  void hidden(const char* name, std::string& value);

  // May be given several times. `list` also splits at commas, and `names` ignores letter case too.
  void list(const char* name, std::vector<std::string>& values, const char* help);
  void texts(const char* name, std::vector<std::string>& values, const char* kind,
             const char* help);
  void names(const char* name, std::vector<std::string>& values, const char* help);

  void integer(const char* name, std::int64_t& value, std::int64_t low, std::int64_t high,
               const char* help);
  void bytes(const char* name, std::int64_t& value, const char* help);
  void seconds(const char* name, double& value, const char* help);
  void flag(const char* name, bool& value, const char* help);

 private:
  CLI::App& app_;
};

}  // namespace lockstep::checker
