#pragma once

#include "checker/shrink/search.hpp"

namespace lockstep::checker {

// Changes one thing at a time in the best case, and adds a note for each that the failure needs.
// A note names only trials that ran. Throws Stopped, and keeps the notes so far.
void explain(Search& search, std::vector<std::string>& notes);

}  // namespace lockstep::checker
