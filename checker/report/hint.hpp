#pragma once

#include "checker/review/review.hpp"

namespace lockstep::checker {

// What all of a group's cases have in common, where a kernel's author may not have meant to support
// that. Empty if there is nothing of the kind.
std::string hint_for(const Group& group);

}  // namespace lockstep::checker
