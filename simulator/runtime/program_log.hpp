#pragma once

#include <fstream>
#include <set>
#include <vector>

#include "simulator/fault.hpp"

namespace lockstep::sim {

// What `lockstep exec` learns of a program, in a file that outlives a crash. Each line is the digit
// of a LockstepSimKind and a message. A line "+" says that the program has called the runtime, and
// "-" that it has seen the error of its failed launches.
class ProgramLog {
 public:
  explicit ProgramLog(const std::string& path);

  void add(const std::vector<Fault>& findings);

  // Only a launch with <<<>>> can fail without telling its caller.
  void expect_silent_failure() { is_silent_ = true; }
  void note_error_seen();

 private:
  void write(const std::string& line);

  std::ofstream file_;
  std::set<std::string> written_;
  bool has_started_ = false;
  bool is_silent_ = false;
};

}  // namespace lockstep::sim
