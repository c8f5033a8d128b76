#pragma once

#include "corpus/language/scanner.hpp"

// The parts of a call, which cases and declarations write alike.
namespace lockstep::corpus {

// Ops that a target defines. They come before those of the same name that Lockstep has.
using OwnOps = std::span<const reference::Op* const>;

struct UnknownOp : SyntaxError {
  using SyntaxError::SyntaxError;
};

// Throws UnknownOp.
const reference::Op& parse_op(Scanner& scanner, OwnOps own = {});

// Reads an attribute's name, and gives its position among the op's parameters.
std::size_t parse_parameter(Scanner& scanner, const reference::Op& op);

reference::Value parse_value(Scanner& scanner, const reference::Parameter& parameter);

// Reads "(operands, attributes)". The functions read the next operand, and the value of the
// parameter at a position. `fall_back` is for each parameter that is left out.
struct ArgumentReader {
  std::function<void()> operand;
  std::function<void(std::size_t position)> attribute;
  std::function<void(std::size_t position, const reference::Value& value)> fall_back;

  void read(Scanner& scanner, const reference::Op& op, std::size_t op_column) const;
};

}  // namespace lockstep::corpus
