#include "checker/cli/completion.hpp"

#include <fmt/ranges.h>

#include <map>

#include "checker/report/text.hpp"
#include "corpus/suites/suite.hpp"

namespace lockstep::checker {
namespace {

// Values that the parser does not restrict, since targets may add to them.
std::map<std::string, std::vector<std::string>> usual_values() {
  std::map<std::string, std::vector<std::string>> values{
      {"--device", {"auto", "gpu", "sim", "cpu"}}};
  for (const reference::Op& op : reference::all_ops()) values["--op"].emplace_back(op.name);
  for (const DtypeInfo& dtype : dtypes) values["--dtype"].emplace_back(dtype.name);
  for (const corpus::Suite& suite : corpus::suites()) values["--suite"].emplace_back(suite.name);
  return values;
}

std::string for_bash(const std::vector<Completable>& commands) {
  std::string names;
  std::string cases;
  for (const Completable& command : commands) {
    names += command.name + " ";
    std::string options;
    std::string arguments;
    for (const auto& [name, help, takes_value, choices] : command.options) {
      const std::string words = fmt::to_string(fmt::join(choices, " "));
      (name.empty() ? arguments : options) += (name.empty() ? words : name) + " ";
      if (takes_value && !name.empty())
        cases += fmt::format("    '{} {} '*) words='{}' ;;\n", command.name, name, words);
    }
    cases += fmt::format("    '{0} '*' -'*) words='{1}' ;;\n    '{0} '*) words='{2}' ;;\n",
                         command.name, options, arguments);
  }
  return fmt::format(R"sh(_lockstep() {{
  local words word=${{COMP_WORDS[COMP_CWORD]}}
  case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}} $word" in
{}  esac
  if ((COMP_CWORD == 1)); then words='{}--help --version'; fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _lockstep lockstep
)sh",
                     cases, names);
}

std::string for_fish(const std::vector<Completable>& commands) {
  std::string script;
  for (const Completable& command : commands) {
    script += fmt::format("complete -c lockstep -n __fish_use_subcommand -f -a {} -d {}\n",
                          command.name, shell_word(command.summary));
    for (const auto& [name, help, takes_value, choices] : command.options) {
      script += fmt::format("complete -c lockstep -n '__fish_seen_subcommand_from {}' -d {}",
                            command.name, shell_word(help));
      if (!name.empty()) script += " -l " + name.substr(2) + (takes_value ? " -r" : "");
      if (!choices.empty()) script += fmt::format(" -f -a '{}'", fmt::join(choices, " "));
      script += '\n';
    }
  }
  return script;
}

}  // namespace

std::string completion_script(const std::string& shell, std::vector<Completable> commands) {
  const auto usual = usual_values();
  for (Completable& command : commands) {
    for (Completable::Option& option : command.options) {
      if (const auto found = usual.find(option.name); found != usual.end())
        option.choices = found->second;
    }
  }
  if (shell == "fish") return for_fish(commands);
  return (shell == "zsh" ? "autoload -U +X bashcompinit && bashcompinit\n" : "") +
         for_bash(commands);
}

}  // namespace lockstep::checker
