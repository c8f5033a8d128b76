#pragma once

#include "checker/shrink/trials.hpp"

namespace lockstep::checker {

struct Shrunk {
  db::Entry entry;  // the simplest case that was seen to fail alike, and how it did
  std::vector<std::string> notes;
  bool is_complete = false;  // or else the time ran out, or the user interrupted
};

// Shrinks and explains a case that failed with that result, in the time that the trials allow.
Shrunk shrink(Trials& trials, const corpus::Case& failing, const Result& result);

// As in "nonzero: shape (wrong shape)".
std::string cause_title(const Result& result);

// The fields that follow the case: what matters, and whether more time might do better.
void print_notes(const Shrunk& shrunk);

}  // namespace lockstep::checker
