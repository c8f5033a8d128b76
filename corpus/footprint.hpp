#pragma once

#include "corpus/case.hpp"

namespace lockstep::corpus {

// Of an input's allocation, gaps included.
std::int64_t bytes_of(const TensorSpec& tensor);
std::int64_t bytes_of(const reference::Outputs& outputs);

// How large a case is on any target, apart from that target's scratch memory.
struct Footprint {
  std::int64_t largest = 0;            // the elements of its largest input, output or broadcast
  std::int64_t largest_generated = 0;  // of the inputs that no step made
  std::int64_t bytes = 0;              // of the tensors that live at once
  bool is_valid = true;                // if not, the rest is of the steps up to the invalid one

  // Reads only the elements that decide an output's shape or a call's validity.
  static Footprint of(const Case& test_case);
};

// A 32-bit index counts this many elements.
inline constexpr std::int64_t int32_limit = 2'147'483'647;

}  // namespace lockstep::corpus
