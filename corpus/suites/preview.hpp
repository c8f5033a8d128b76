#pragma once

#include "corpus/case.hpp"

// What the reference says of a step whose inputs are all generated, before any target runs it.
namespace lockstep::corpus {

// Nothing if the call is invalid.
std::optional<reference::Outputs> outputs_of(const Step& step);

// Whether the bounds are so wide that zeros would pass for a first output that is not zero.
bool is_blind(const Step& step);

}  // namespace lockstep::corpus
