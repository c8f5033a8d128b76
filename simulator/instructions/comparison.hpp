#pragma once

#include "simulator/decode/decoder.hpp"

namespace lockstep::sim {

// A modifier such as `.lt` or `.neu`.
struct Relation {
  std::size_t which;
  bool is_unordered;  // and so the negation of an ordered one

  static Relation take(Decoder& decoder);

  // A predicate.
  Value between(Decoder& decoder, Type type, Value a, Value b) const;
};

}  // namespace lockstep::sim
