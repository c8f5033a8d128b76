#pragma once

#include "corpus/case.hpp"

// What the reference says of a step whose inputs are all generated, before any target runs it.
namespace lockstep::corpus {

enum class Preview : std::uint8_t {
  invalid,
  blind,  // its bounds are so wide that zeros would pass for a first output that is not zero
  sound,
};

Preview preview(const Step& step);

// Quicker, since it computes no values.
bool is_valid(const Step& step);

}  // namespace lockstep::corpus
