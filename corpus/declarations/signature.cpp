#include "corpus/declarations/signature.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "corpus/language/tensor_parser.hpp"

namespace lockstep::corpus {
namespace {

constexpr std::size_t max_items = 64;

std::size_t parse_size(Scanner& scanner, std::vector<Size>& sizes) {
  const std::size_t column = scanner.column();
  const std::string name = scanner.word("a size's name or a number");
  for (const char* taken :
       {"elements", "alignment", "ranks", "dtypes", "layouts", "devices", "finite"}) {
    if (name == taken) throw SyntaxError(column, fmt::format("a size cannot be called {}", name));
  }
  const auto position =
      static_cast<std::size_t>(std::ranges::find(sizes, name, &Size::name) - sizes.begin());
  if (position == sizes.size()) sizes.push_back({name});
  return position;
}

void parse_axis(Scanner& scanner, OperandPattern& pattern, std::vector<Size>& sizes) {
  const std::size_t column = scanner.column();
  if (scanner.accept('.')) {
    scanner.expect('.');
    scanner.expect('.');
    if (std::exchange(pattern.has_leading_axes, true) || !pattern.axes.empty())
      throw SyntaxError(column, "'...' can only come first");
    return;
  }
  if (pattern.axes.size() == max_rank)
    throw SyntaxError(column, fmt::format("a tensor has at most {} axes", max_rank));
  const bool has_factor = scanner.at_number();
  OperandPattern::Axis& axis = pattern.axes.emplace_back(has_factor ? scanner.integer() : 1);
  if (axis.factor < 1 || axis.factor > 1 << 24)
    throw SyntaxError(column, "the number must be from 1 to 2^24");
  if (!has_factor || scanner.accept('*')) axis.size = parse_size(scanner, sizes);
}

// Its kind is not known yet.
void skip_value(Scanner& scanner) {
  scanner.one_or_list([&] {
    if (scanner.at_number()) return void(scanner.number());
    for (const char quote : {'"', '\''}) scanner.accept(quote);
    scanner.word("a value");
    for (const char quote : {'"', '\''}) scanner.accept(quote);
  });
}

}  // namespace

Signature Signature::parse(Scanner& scanner) {
  Signature signature;
  scanner.list_until(')', [&] {
    if (signature.items.size() == max_items)
      throw SyntaxError(scanner.column(),
                        fmt::format("a signature has at most {} names", max_items));
    OperandPattern pattern;
    if (std::isalpha(static_cast<unsigned char>(scanner.mark_after_word())) != 0)
      pattern.dtype = parse_dtype(scanner);
    Item item{{}, scanner};
    pattern.name = scanner.word("an operand or an attribute");
    if (std::ranges::any_of(signature.items,
                            [&](const Item& other) { return other.pattern.name == pattern.name; }))
      throw SyntaxError(item.at_name.column(), pattern.name + " is named twice");
    pattern.has_shape = scanner.accept('[');
    if (pattern.has_shape)
      scanner.list_until(']', [&] { parse_axis(scanner, pattern, signature.sizes); });
    if (scanner.accept('<')) pattern.below = parse_size(scanner, signature.sizes);
    item.pattern = std::move(pattern);
    if (item.is_bare() && scanner.accept('=')) {
      item.at_value = scanner;
      skip_value(scanner);
    }
    signature.items.push_back(std::move(item));
  });
  return signature;
}

}  // namespace lockstep::corpus
