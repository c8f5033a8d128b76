#pragma once

#include "corpus/declarations/signature.hpp"

namespace lockstep::corpus {

// Reads what follows `=` in `f(x[n], eps) = silu(rms_norm(x, eps=eps))`, and makes an op of it.
std::shared_ptr<const reference::Op> parse_definition(Scanner& scanner, const std::string& name,
                                                      const Signature& signature);

}  // namespace lockstep::corpus
