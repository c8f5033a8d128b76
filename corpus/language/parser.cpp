#include "corpus/language/parser.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/hash.hpp"
#include "corpus/inputs/fill.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/language/tensor_parser.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::corpus {
namespace {

using Count = reference::Operand::Count;
using reference::Parameter;
using reference::Value;

class Parser {
 public:
  Parser(std::string_view line, std::int64_t run_seed)
      : scanner_(line),
        next_seed_(run_seed == 0 ? 0 : static_cast<std::int64_t>(random_bits(run_seed, 0) >> 34)) {}

  Case parse() {
    Case result;
    do {
      if (result.steps.size() == max_steps) {
        throw SyntaxError(scanner_.column(), fmt::format("a case has at most {} steps", max_steps));
      }
      result.steps.push_back(parse_step());
    } while (scanner_.accept(';') && !scanner_.at_end());
    if (!scanner_.at_end()) scanner_.expected("';' or the end of the line");
    return result;
  }

 private:
  Step parse_step() {
    Step step;
    if (const char mark = scanner_.mark_after_word(); mark == '=' || mark == ',') {
      scanner_.list_until('=', [&] { step.names.push_back(scanner_.word("a name")); });
    }
    const std::size_t column = scanner_.column();
    const std::string name = scanner_.word("an op");
    step.op = reference::find_op(name);
    if (step.op == nullptr) {
      throw SyntaxError(column, fmt::format("unknown op '{}': see `lockstep list ops`", name));
    }

    std::vector<std::optional<Value>> given(step.op->parameters.size());
    scanner_.expect('(');
    scanner_.list_until(')', [&] {
      scanner_.mark_after_word() == '=' ? parse_attribute(*step.op, given) : parse_argument(step);
    });
    const auto lacks = [&](std::string_view what) {
      return SyntaxError(column, fmt::format("{} is missing from {}", what, signature(*step.op)));
    };
    if (step.arguments.size() < step.op->operands.size() &&
        step.op->operands[step.arguments.size()].count != Count::optional) {
      throw lacks(step.op->operands[step.arguments.size()].name);
    }
    for (std::size_t i = 0; i < given.size(); ++i) {
      const Parameter& parameter = step.op->parameters[i];
      const std::optional<Value>& value = given[i] ? given[i] : parameter.fallback;
      if (!value) throw lacks(parameter.name);
      step.attributes.push_back(*value);
    }
    names_.insert(step.names.begin(), step.names.end());
    if (!scalars_.empty()) type_scalars(step);
    return step;
  }

  void type_scalars(Step& step) {
    Step tensors = step;
    for (const auto& [position, column] : scalars_) tensors.arguments[position] = std::string();
    const std::vector<Dtype> beside = tensors.stated_dtypes();
    for (const auto& [position, column] : std::exchange(scalars_, {})) {
      if (beside.empty())
        throw SyntaxError(column, "the number needs a dtype here: write f32[](values=[1])");
      auto& scalar = std::get<TensorSpec>(step.arguments[position]);
      scalar.dtype = reference::scalar_dtype(real_of(scalar.fill_arguments[0]), beside.front());
      if (find_fill_problem(scalar))
        throw SyntaxError(column, fmt::format("the number does not fit {}", name(scalar.dtype)));
    }
  }

  void parse_argument(Step& step) {
    const std::size_t column = scanner_.column();
    const auto& operands = step.op->operands;
    if (step.arguments.size() >= operands.size() &&
        (operands.empty() || operands.back().count != Count::repeated)) {
      scanner_.expected(fmt::format("an attribute of {}", signature(*step.op)));
    }
    if (scanner_.mark_after_word() == '[') {
      step.arguments.emplace_back(parse_tensor(scanner_, next_seed_++));
      return;
    }
    if (scanner_.at_number()) {
      scalars_.emplace_back(step.arguments.size(), column);
      step.arguments.emplace_back(TensorSpec{Dtype::f64,
                                             {},
                                             &listed_values(),
                                             {scanner_.number()},
                                             next_seed_++,
                                             &layout_kinds().front()});
      return;
    }
    std::string name = scanner_.word("a tensor such as f32[2,3]");
    if (!names_.contains(name)) {
      throw SyntaxError(column, fmt::format("'{}' is neither a tensor such as f32[2,3] nor the "
                                            "output of an earlier step",
                                            name));
    }
    step.arguments.emplace_back(std::move(name));
  }

  void parse_attribute(const reference::Op& op, std::vector<std::optional<Value>>& given) {
    const std::size_t column = scanner_.column();
    const std::string name = scanner_.word("an attribute");
    const auto parameter = std::ranges::find(op.parameters, name, &Parameter::name);
    if (parameter == op.parameters.end()) {
      throw SyntaxError(column, fmt::format("'{}' is not an attribute of {}", name, signature(op)));
    }
    std::optional<Value>& value = given[parameter - op.parameters.begin()];
    if (value) throw SyntaxError(column, fmt::format("{} is given twice", name));
    scanner_.expect('=');
    value = parse_value(*parameter);
  }

  Value parse_value(const Parameter& parameter) {
    if (parameter.fallback == Value() && scanner_.accept("none")) return {};
    switch (parameter.kind) {
      case Parameter::Kind::flag:
        if (scanner_.accept("true")) return true;
        if (scanner_.accept("false")) return false;
        scanner_.expected("true or false");
      case Parameter::Kind::integer: return scanner_.integer();
      case Parameter::Kind::number:
        return std::visit([](auto number) { return Value(number); }, scanner_.number());
      case Parameter::Kind::integers: return parse_integers();
      case Parameter::Kind::dtype: return parse_dtype(scanner_);
      case Parameter::Kind::word: break;
    }
    return parse_word();
  }

  // One integer stands for a list of one.
  reference::Integers parse_integers() {
    if (!scanner_.accept('[')) return {scanner_.integer()};
    reference::Integers list;
    scanner_.list_until(']', [&] { list.push_back(scanner_.integer()); });
    return list;
  }

  // Quotes are allowed, since Python needs them.
  std::string parse_word() {
    for (const char quote : {'"', '\''}) {
      if (!scanner_.accept(quote)) continue;
      std::string word = scanner_.word("a word");
      scanner_.expect(quote);
      return word;
    }
    return scanner_.word("a word");
  }

  Scanner scanner_;
  std::int64_t next_seed_;
  std::unordered_set<std::string> names_;
  std::vector<std::pair<std::size_t, std::size_t>> scalars_;  // the step's: position and column
};

}  // namespace

Case parse_case(std::string_view line, std::int64_t run_seed) {
  if (line.size() > max_line_bytes) {
    throw SyntaxError(max_line_bytes + 1, "the line is longer than 1 MiB");
  }
  return Parser(line, run_seed).parse();
}

}  // namespace lockstep::corpus
