#pragma once

#include "reference/op.hpp"

namespace lockstep::reference {

// The meaning of an op that a user defines as steps of other ops, which a kernel fuses.
struct Composition {
  struct Input {
    std::size_t position;
  };
  struct Result {
    std::size_t step;
    std::optional<std::int64_t> output;  // as an operand the first, and as a result all
  };
  struct Attribute {
    std::string name;
  };

  // A constant, or one of the composed op's attributes.
  using Setting = std::variant<Value, Attribute>;
  using Source = std::variant<Input, Result, Setting>;

  struct Step {
    const Op* op;
    std::vector<Source> operands;
    std::vector<Setting> attributes;
  };

  std::vector<Step> steps;
  std::vector<Result> results;

  Outputs operator()(const Call& call) const;
};

}  // namespace lockstep::reference
