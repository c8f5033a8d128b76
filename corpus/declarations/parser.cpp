#include "corpus/declarations/parser.hpp"

#include <algorithm>
#include <bit>

#include "corpus/declarations/definition.hpp"
#include "corpus/language/tensor_parser.hpp"

namespace lockstep::corpus {
namespace {

using reference::Op;
using reference::Operand;

class Parser {
 public:
  Parser(std::string_view text, OwnOps own) : scanner_(text), own_(own) {}

  Declaration parse() {
    parse_head();
    while (scanner_.accept(';') && !scanner_.at_end()) parse_clause();
    if (!scanner_.at_end())
      scanner_.expected(scanner_.at(',') ? "';', or brackets around a list" : "';' or the end");
    if (declared_.is_narrow) {
      declared_.validates = validates_;
      declared_.promotes = promotes_;
    }
    if (declared_.dtypes.empty() && declared_.op->traits.is_composed)
      declared_.dtypes = {Dtype::f16, Dtype::bf16, Dtype::f32, Dtype::f64};
    return std::move(declared_);
  }

 private:
  void parse_head() {
    Scanner at_name = scanner_;
    const std::string name = scanner_.word("an op");
    const std::optional<Signature> signature =
        scanner_.accept('(') ? std::optional(Signature::parse(scanner_)) : std::nullopt;
    if (signature && scanner_.accept('=')) {
      if (std::ranges::count(own_, name, &Op::name) > 0)
        throw SyntaxError(at_name.column(), name + " is defined twice");
      declared_.composed = parse_definition(scanner_, name, *signature);
      declared_.op = declared_.composed.get();
    } else {
      try {
        declared_.op = &parse_op(at_name, own_);
      } catch (const UnknownOp& error) {
        throw SyntaxError(
            error.column,
            fmt::format("{}, or define it, as in {}(x[...]) = relu(neg(x))", error.what(), name));
      }
      if (!signature && declared_.op->traits.is_composed) scanner_.expected("its signature");
    }
    if (signature) apply(*signature);
  }

  // An attribute that the signature leaves out keeps its default.
  void apply(const Signature& signature) {
    const Op& op = *declared_.op;
    declared_.is_narrow = true;
    declared_.sizes = signature.sizes;
    std::vector<OperandPattern>& operands = declared_.operands.emplace();
    for (const reference::Parameter& parameter : op.parameters)
      declared_.fixed.push_back(parameter.fallback);
    for (Signature::Item item : signature.items) {
      const bool has_room =
          operands.size() < op.operands.size() ||
          (!op.operands.empty() && op.operands.back().count == Operand::Count::repeated);
      if (item.is_bare() &&
          (item.at_value || !has_room || op.operand(operands.size()).name != item.pattern.name)) {
        const std::size_t position = parse_parameter(item.at_name, op);
        declared_.fixed[position] =
            item.at_value ? std::optional(parse_value(*item.at_value, op.parameters[position]))
                          : std::nullopt;
      } else if (has_room) {
        operands.push_back(item.pattern);
      } else {
        throw SyntaxError(item.at_name.column(),
                          fmt::format("{} has no more operands", corpus::signature(op)));
      }
    }
    if (operands.size() < op.operands.size() &&
        op.operands[operands.size()].count != Operand::Count::optional) {
      throw SyntaxError(1, fmt::format("{} is missing from {}", op.operands[operands.size()].name,
                                       corpus::signature(op)));
    }
  }

  void parse_clause() {
    if (accept_key("devices")) return parse_list([&] { parse_device(); });
    if (scanner_.accept("validates")) return void(validates_ = true);
    if (scanner_.accept("promotes")) return void(promotes_ = true);
    declared_.is_narrow = true;
    if (scanner_.accept("finite")) return void(declared_.needs_finite = true);
    if (accept_key("dtypes")) return parse_list([&] { parse_taken_dtype(); });
    if (accept_key("layouts"))
      return parse_list([&] { declared_.layouts.push_back(&parse_layout(scanner_)); });
    if (accept_key("ranks"))
      return parse_list([&] { declared_.ranks.push_back(parse_count(0, max_rank)); });
    if (accept_key("alignment")) return parse_alignment();
    if (scanner_.accept("elements")) return parse_rule(declared_.elements);
    for (Size& size : declared_.sizes) {
      if (scanner_.accept(size.name)) return parse_rule(size);
    }
    scanner_.expected(
        "dtypes, layouts, ranks, alignment, devices, finite, validates, promotes, elements or a "
        "size from "
        "the signature");
  }

  bool accept_key(std::string_view key) {
    if (!scanner_.accept(key)) return false;
    scanner_.expect('=');
    return true;
  }

  // An empty list would admit all.
  template <class Item>
  void parse_list(const Item& item) {
    const std::size_t column = scanner_.column();
    bool is_empty = true;
    scanner_.one_or_list([&] {
      item();
      is_empty = false;
    });
    if (is_empty) throw SyntaxError(column, "the list is empty");
  }

  void parse_device() {
    if (scanner_.accept("cpu")) return void(declared_.is_on_cpu = true);
    if (!scanner_.accept("cuda")) scanner_.expected("cuda or cpu");
    declared_.is_on_cuda = true;
  }

  void parse_taken_dtype() {
    const std::size_t column = scanner_.column();
    const Dtype dtype = parse_dtype(scanner_);
    if (!declared_.op->takes(dtype))
      throw SyntaxError(column,
                        fmt::format("{} does not take {}", declared_.op->name, name(dtype)));
    declared_.dtypes.push_back(dtype);
  }

  void parse_alignment() {
    const std::size_t column = scanner_.column();
    declared_.alignment = parse_count(1, 256);
    if (!std::has_single_bit<std::uint64_t>(declared_.alignment))
      throw SyntaxError(column, "the alignment must be a power of two");
  }

  std::int64_t parse_count(std::int64_t lowest = 0, std::int64_t highest = max_elements) {
    const std::size_t column = scanner_.column();
    const std::int64_t count = scanner_.integer();
    if (count < lowest || count > highest)
      throw SyntaxError(column, fmt::format("the number must be from {} to {}", lowest, highest));
    return count;
  }

  // As in `n % 8 == 0`, `n <= 4096` or `n = [64, 128]`.
  void parse_rule(Size& size) {
    const std::size_t column = scanner_.column();
    if (scanner_.accept('<')) {
      size.highest = scanner_.accept('=') ? parse_count() : parse_count(1) - 1;
    } else if (scanner_.accept('>')) {
      size.lowest = scanner_.accept('=') ? parse_count() : parse_count() + 1;
    } else {
      const bool is_multiple = scanner_.accept('%');
      if (is_multiple) size.multiple = parse_count(1);
      if (!scanner_.accept('=')) scanner_.expected(is_multiple ? "'== 0'" : "'%', '<', '>' or '='");
      scanner_.accept('=');
      is_multiple ? void(parse_count(0, 0))
                  : parse_list([&] { size.choices.push_back(parse_count()); });
      std::ranges::sort(size.choices);
    }
    if (!size.admits(size.from(0)))
      throw SyntaxError(column, "no size meets the rules for " + size.name);
  }

  Scanner scanner_;
  OwnOps own_;
  Declaration declared_;
  bool validates_ = false;
  bool promotes_ = false;
};

}  // namespace

Declaration parse_declaration(std::string_view text, OwnOps own) {
  if (text.size() > max_declaration_bytes)
    throw SyntaxError(max_declaration_bytes + 1, "the declaration is longer than 64 KiB");
  return Parser(text, own).parse();
}

}  // namespace lockstep::corpus
