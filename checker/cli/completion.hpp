#pragma once

#include <string>
#include <vector>

namespace lockstep::checker {

// A command as a shell must know it. An option without a name is a positional argument.
struct Completable {
  struct Option {
    std::string name;
    std::string help;
    bool takes_value;
    std::vector<std::string> choices;  // if there are none, the value may be a file
  };

  std::string name;
  std::string summary;
  std::vector<Option> options;
};

inline const std::vector<std::string> completed_shells{"bash", "zsh", "fish"};

std::string completion_script(const std::string& shell, std::vector<Completable> commands);

}  // namespace lockstep::checker
