#pragma once

#include "db/run.hpp"

namespace lockstep::checker {

// A case of a framework's run as Python source for a bug report. It starts that framework.
std::string standalone_script(const db::Run& run, const db::Entry& entry,
                              const std::string& config);

}  // namespace lockstep::checker
