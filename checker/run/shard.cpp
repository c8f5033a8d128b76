#include <fmt/format.h>

#include <sstream>

#include "checker/run/plan.hpp"

namespace lockstep::checker {

Shard Shard::parse(const std::string& text) {
  Shard shard;
  if (text.empty()) return shard;
  char slash = 0;
  std::istringstream in(text);
  if (!(in >> shard.number >> slash >> shard.count) || slash != '/' || !(in >> std::ws).eof() ||
      shard.number < 1 || shard.number > shard.count) {
    throw std::runtime_error(fmt::format("--shard takes I/N with I from 1 to N, not '{}'", text));
  }
  return shard;
}

}  // namespace lockstep::checker
