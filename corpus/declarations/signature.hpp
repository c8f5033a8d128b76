#pragma once

#include "corpus/declarations/declaration.hpp"
#include "corpus/language/scanner.hpp"

namespace lockstep::corpus {

// What stands in parentheses after a declared op's name. Only the op can tell what a bare name is,
// or what kind of value an attribute has, and a composed op is defined after its signature.
struct Signature {
  struct Item {
    OperandPattern pattern;
    Scanner at_name;
    std::optional<Scanner> at_value;

    [[nodiscard]] bool is_bare() const {
      return !pattern.dtype && !pattern.has_shape && !pattern.below;
    }
  };

  std::vector<Item> items;
  std::vector<Size> sizes;

  // Reads from after the opening parenthesis.
  static Signature parse(Scanner& scanner);
};

}  // namespace lockstep::corpus
