#include "corpus/language/call_parser.hpp"

#include <algorithm>

#include "corpus/language/tensor_parser.hpp"

namespace lockstep::corpus {
namespace {

using reference::Op;
using reference::Parameter;
using reference::Value;

// One integer stands for a list of one.
reference::Integers parse_integers(Scanner& scanner) {
  reference::Integers list;
  scanner.one_or_list([&] { list.push_back(scanner.integer()); });
  return list;
}

// Quotes are allowed, since Python needs them.
std::string parse_word(Scanner& scanner) {
  for (const char quote : {'"', '\''}) {
    if (!scanner.accept(quote)) continue;
    std::string word = scanner.word("a word");
    scanner.expect(quote);
    return word;
  }
  return scanner.word("a word");
}

}  // namespace

const Op& parse_op(Scanner& scanner, OwnOps own) {
  const std::size_t column = scanner.column();
  const std::string_view name = scanner.word_view("an op");
  const auto found = std::ranges::find(own, name, &Op::name);
  const Op* op = found != own.end() ? *found : reference::find_op(name);
  if (op == nullptr)
    throw UnknownOp(column, fmt::format("unknown op '{}': see `lockstep list ops`", name));
  return *op;
}

std::size_t parse_parameter(Scanner& scanner, const Op& op) {
  const std::size_t column = scanner.column();
  const std::string_view name = scanner.word_view("an attribute");
  const auto parameter = std::ranges::find(op.parameters, name, &Parameter::name);
  if (parameter == op.parameters.end())
    throw SyntaxError(column, fmt::format("'{}' is not an attribute of {}", name, signature(op)));
  return parameter - op.parameters.begin();
}

Value parse_value(Scanner& scanner, const Parameter& parameter) {
  if (parameter.fallback == Value() && scanner.accept("none")) return {};
  switch (parameter.kind) {
    case Parameter::Kind::flag:
      if (scanner.accept("true")) return true;
      if (scanner.accept("false")) return false;
      scanner.expected("true or false");
    case Parameter::Kind::integer: return scanner.integer();
    case Parameter::Kind::number:
      return std::visit([](auto number) { return Value(number); }, scanner.number());
    case Parameter::Kind::integers: return parse_integers(scanner);
    case Parameter::Kind::dtype: return parse_dtype(scanner);
    case Parameter::Kind::word: break;
  }
  return parse_word(scanner);
}

void ArgumentReader::read(Scanner& scanner, const Op& op, std::size_t op_column) const {
  using Count = reference::Operand::Count;
  std::size_t operands = 0;
  std::vector<bool> is_given(op.parameters.size());
  scanner.expect('(');
  scanner.list_until(')', [&] {
    if (scanner.mark_after_word() != '=') {
      if (operands++ >= op.operands.size() &&
          (op.operands.empty() || op.operands.back().count != Count::repeated)) {
        scanner.expected(fmt::format("an attribute of {}", signature(op)));
      }
      return operand();
    }
    const std::size_t column = scanner.column();
    const std::size_t position = parse_parameter(scanner, op);
    if (is_given[position])
      throw SyntaxError(column, fmt::format("{} is given twice", op.parameters[position].name));
    is_given[position] = true;
    scanner.expect('=');
    attribute(position);
  });
  const auto lacks = [&](std::string_view what) {
    return SyntaxError(op_column, fmt::format("{} is missing from {}", what, signature(op)));
  };
  if (operands < op.operands.size() && op.operands[operands].count != Count::optional)
    throw lacks(op.operands[operands].name);
  for (std::size_t i = 0; i < is_given.size(); ++i) {
    const Parameter& parameter = op.parameters[i];
    if (is_given[i]) continue;
    if (!parameter.fallback) throw lacks(parameter.name);
    fall_back(i, *parameter.fallback);
  }
}

}  // namespace lockstep::corpus
