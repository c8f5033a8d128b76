#pragma once

#include <unordered_map>

#include "corpus/declarations/declaration.hpp"
#include "corpus/language/call_parser.hpp"

namespace lockstep::corpus {

// All that a target declares.
class Catalog {
 public:
  // Every op that Lockstep has, whole.
  static Catalog everything();

  // Throws std::runtime_error, with the text and the column, if one is malformed.
  Catalog(std::span<const std::string> texts, bool target_uses_cuda);

  // In the target's order. An op may have several, of which the first that admits a call gets it.
  [[nodiscard]] const std::vector<Declaration>& declarations() const { return declarations_; }
  [[nodiscard]] OwnOps own_ops() const { return own_ops_; }

  // The positions of an op's declarations for the device in use.
  [[nodiscard]] std::span<const std::size_t> positions_of(const reference::Op& op) const;

  [[nodiscard]] bool serves(bool cpu) const;
  void use_device(bool cpu);

 private:
  std::vector<Declaration> declarations_;
  std::vector<const reference::Op*> own_ops_;
  std::unordered_map<const reference::Op*, std::vector<std::size_t>> positions_;
};

}  // namespace lockstep::corpus
