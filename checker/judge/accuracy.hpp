#pragma once

#include "corpus/language/call_parser.hpp"

namespace lockstep::checker {

// A user's statement that some ops trade accuracy away, as in "matmul factor=8192: TF32".
struct Accuracy {
  std::vector<const reference::Op*> ops;
  double factor = 1;
  double rtol = 0;
  double atol = 0;

  // Throws if a text is malformed or gives no reason.
  static std::vector<Accuracy> parse_all(std::span<const std::string> texts, corpus::OwnOps own);

  // Changes the bounds of computed floats, if the op is one of these.
  void apply(const reference::Op& op, reference::Outputs& outputs) const;
};

}  // namespace lockstep::checker
