#pragma once

#include <string>

#include "core/result.hpp"

namespace lockstep::checker {

// In the verdict's colour if standard output is a terminal, and NO_COLOR is empty or not set.
std::string coloured(Verdict verdict, const std::string& text);

}  // namespace lockstep::checker
