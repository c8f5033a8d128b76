#pragma once

#include "checker/cli/command.hpp"

namespace lockstep::checker {

std::unique_ptr<Command> run_command();
std::unique_ptr<Command> corpus_command();
std::unique_ptr<Command> exec_command();
std::unique_ptr<Command> coverage_command();
std::unique_ptr<Command> doctor_command();
std::unique_ptr<Command> show_command();
std::unique_ptr<Command> shrink_command();
std::unique_ptr<Command> fuzz_command();
std::unique_ptr<Command> list_command();
std::unique_ptr<Command> query_command();
std::unique_ptr<Command> diff_command();
std::unique_ptr<Command> history_command();
std::unique_ptr<Command> gate_command();
std::unique_ptr<Command> report_command();
std::unique_ptr<Command> matrix_command();
std::unique_ptr<Command> bisect_command();
std::unique_ptr<Command> merge_command();
std::unique_ptr<Command> prune_command();

inline CommandList all_commands() {
  CommandList commands;
  for (const auto make :
       {run_command, coverage_command, doctor_command, show_command, shrink_command, fuzz_command,
        corpus_command, exec_command, list_command, query_command, diff_command, history_command,
        gate_command, report_command, matrix_command, bisect_command, merge_command,
        prune_command}) {
    commands.push_back(make());
  }
  return commands;
}

}  // namespace lockstep::checker
