#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

#include "core/hash.hpp"

namespace lockstep::test {

// LOCKSTEP_FUZZ_FACTOR raises the number of trials of every reader's fuzzing.
inline std::uint64_t trials(std::uint64_t usual) {
  const char* factor = std::getenv("LOCKSTEP_FUZZ_FACTOR");
  return usual * (factor != nullptr ? std::stoull(factor) : 1);
}

// Cuts a piece out, copies one in from elsewhere, or changes a byte.
inline void damage(std::string& text, std::uint64_t seed, std::size_t first, std::size_t span) {
  const std::size_t at = first + random_bits(seed, 0) % span;
  const std::size_t length = 1 + random_bits(seed, 1) % 12;
  switch (random_bits(seed, 2) % 3) {
    case 0: text.erase(at, length); break;
    case 1: text.insert(at, text.substr(random_bits(seed, 3) % text.size(), length)); break;
    default: text[at] = static_cast<char>(random_bits(seed, 3));
  }
}

}  // namespace lockstep::test
