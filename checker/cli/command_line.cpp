#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "checker/cli/command.hpp"
#include "checker/cli/completion.hpp"
#include "checker/report/text.hpp"
#include "checker/review/review.hpp"
#include "checker/system/installation.hpp"

namespace lockstep::checker {

void Options::text(const char* name, std::string& value, const char* kind, const char* help) {
  app_.add_option(name, value, help)->type_name(kind)->capture_default_str();
}

void Options::required(const char* name, std::string& value, const char* help) {
  app_.add_option(name, value, help)->required();
}

void Options::choice(const char* name, std::string& value, const std::vector<std::string>& choices,
                     const char* help) {
  app_.add_option(name, value, help)
      ->type_name("")
      ->transform(CLI::IsMember(choices, CLI::ignore_case))
      ->capture_default_str();
}

void Options::texts(const char* name, std::vector<std::string>& values, const char* kind,
                    const char* help) {
  app_.add_option(name, values, help)->type_name(kind)->allow_extra_args(name[0] != '-');
}

void Options::hidden(const char* name, std::string& value) {
  app_.add_option(name, value)->group("");
}

void Options::list(const char* name, std::vector<std::string>& values, const char* help) {
  app_.add_option(name, values, help)
      ->type_name("NAMES")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->transform([](const std::string& given) { return CLI::detail::trim_copy(given); });
}

void Options::names(const char* name, std::vector<std::string>& values, const char* help) {
  list(name, values, help);
  app_.get_option(name)->transform([](const std::string& given) { return lower_case(given); });
}

void Options::integer(const char* name, std::int64_t& value, std::int64_t low, std::int64_t high,
                      const char* help) {
  app_.add_option(name, value, help)
      ->type_name("N")
      ->check(CLI::Range(low, high).description(""))
      ->capture_default_str();
}

void Options::bytes(const char* name, std::int64_t& value, const char* help) {
  app_.add_option(name, value, help)
      ->type_name("SIZE")
      ->transform(CLI::AsSizeValue(true).description(""))
      ->check(CLI::Range(std::int64_t{1}, std::int64_t{1} << 60).description(""));
}

void Options::seconds(const char* name, double& value, const char* help) {
  app_.add_option(name, value, help)
      ->type_name("SECONDS")
      ->check(CLI::Range(0.1, 1e9).description(""))
      ->capture_default_str();
}

void Options::flag(const char* name, bool& value, const char* help) {
  app_.add_flag(name, value, help);
}

namespace {

// CLI11 shows the choices of an option in its type's name, as in "{csv,json}".
std::vector<std::string> choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const std::size_t start = type.find('{') + 1;
  if (start == 0) return {};
  return CLI::detail::split(type.substr(start, type.find('}') - start), ',');
}

void add_completion(CLI::App& app, std::string& shell) {
  CLI::App& parser = *app.add_subcommand("completion", "Print a script for a shell's completion");
  Options(parser).choice("shell", shell, completed_shells, "Which shell");
  parser.footer(
      "EXAMPLES:\n  source <(lockstep completion bash)\n  lockstep completion fish | source");
  parser.callback([&] {
    std::vector<Completable> commands;
    for (const CLI::App* command : app.get_subcommands(nullptr)) {
      commands.push_back({command->get_name(), command->get_description()});
      for (const CLI::Option* option : command->get_options()) {
        if (option->get_group().empty()) continue;
        commands.back().options.push_back(
            {option->get_lnames().empty() ? "" : "--" + option->get_lnames().front(),
             option->get_description(), option->get_expected_min() > 0, choices_of(*option)});
      }
    }
    fmt::print("{}", completion_script(shell, std::move(commands)));
  });
}

}  // namespace

int run_program(const CommandList& commands, int argc, char** argv) {
  CLI::App app("Checks tensor ops on CUDA kernels against an exact reference.", "lockstep");
  app.set_version_flag("--version", fmt::format("lockstep {}", version()));
  app.footer("Exit status: 0 nothing diverged, 1 something diverged, 2 could not check.");
  app.get_formatter()->enable_footer_formatting(false);
  app.require_subcommand(1);

  // A file that outgrows its limit is then an error to report, as a full disk is.
  std::signal(SIGXFSZ, SIG_IGN);

  int status = 0;
  for (const auto& command : commands) {
    CLI::App& parser = *app.add_subcommand(command->name, command->summary);
    Options options(parser);
    command->declare(options);
    options.text("--db", command->database_path, "FILE", "The database");
    parser.footer(fmt::format("EXAMPLES:\n{}", command->examples));
    parser.callback([&] { status = command->execute(); });
  }
  std::string shell = completed_shells.front();
  add_completion(app, shell);
  try {
    app.parse(argc, argv);
    if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write the output");
    return status;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : could_not_check;
  } catch (const std::exception& error) {
    fmt::print(stderr, "lockstep: {}\n", error.what());
    return could_not_check;
  }
}

}  // namespace lockstep::checker
