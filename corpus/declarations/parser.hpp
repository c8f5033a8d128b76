#pragma once

#include "corpus/declarations/declaration.hpp"
#include "corpus/language/call_parser.hpp"

namespace lockstep::corpus {

inline constexpr std::size_t max_declaration_bytes = 1 << 16;

// Throws a SyntaxError. `own` are the ops that earlier declarations defined.
Declaration parse_declaration(std::string_view text, OwnOps own = {});

}  // namespace lockstep::corpus
