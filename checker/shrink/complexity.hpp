#pragma once

#include "corpus/case.hpp"

namespace lockstep::checker {

// The order in which cases get simpler. Shrinking only goes down it, and so comes to an end.
struct Complexity {
  std::size_t steps = 0;  // and buffers
  std::int64_t elements = 0;
  std::size_t tensors = 0;
  std::size_t axes = 0;
  std::int64_t sizes = 0;  // added up, which tells empty tensors apart
  std::ptrdiff_t layouts = 0;
  std::size_t settings = 0;  // attributes that are not at their default, and their entries
  double magnitudes = 0;     // of the integers among them
  int fills = 0;
  std::size_t values = 0;  // that are spelled out, and are not zero
  std::size_t letters = 0;

  static Complexity of(corpus::Case test_case);

  auto operator<=>(const Complexity&) const = default;
};

}  // namespace lockstep::checker
