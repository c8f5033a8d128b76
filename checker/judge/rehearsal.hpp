#pragma once

#include <future>

#include "corpus/case.hpp"

namespace lockstep::checker {

// The host's work on a case's first step, done while the device is busy with earlier cases.
struct Rehearsal {
  std::vector<reference::Tensor> inputs;
  reference::Outputs expected;  // with every element computed
};

// Works on another thread, for which the case must last. Gives nothing where that does not pay: for
// a tiny case, a large one, whose pieces use all threads anyway, or one that goes wrong.
std::future<std::optional<Rehearsal>> rehearse(const corpus::Case& test_case);

}  // namespace lockstep::checker
