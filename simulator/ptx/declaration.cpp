#include "simulator/ptx/declaration.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "simulator/fault.hpp"

namespace lockstep::sim::ptx {
namespace {

constexpr std::uint64_t max_variable_bytes = std::uint64_t{1} << 32;

std::optional<Space> find_space(std::string_view name) {
  if (name == "global" || name == "const") return Space::global;
  if (name == "shared") return Space::shared;
  if (name == "local") return Space::local;
  if (name == "param") return Space::parameter;
  return std::nullopt;
}

Term parse_literal(Lexer& lexer) {
  const bool minus = lexer.accept("-");
  const std::string_view token = lexer.peek();
  Term term{Term::Kind::integer};
  if (token.starts_with("0f") || token.starts_with("0F")) term.kind = Term::Kind::single_float;
  if (token.starts_with("0d") || token.starts_with("0D")) term.kind = Term::Kind::double_float;
  if (term.kind != Term::Kind::integer) {
    std::from_chars(token.begin() + 2, token.end(), term.value, 16);
  } else if (token.find('.') != std::string_view::npos) {
    double real = 0;
    std::from_chars(token.begin(), token.end(), real);
    term = {Term::Kind::double_float, false, std::bit_cast<std::uint64_t>(real)};
  } else {
    term.value = minus ? -lexer.take_integer() : lexer.take_integer();
    return term;
  }
  lexer.take();
  if (minus) term.value ^= std::uint64_t{1} << (term.kind == Term::Kind::single_float ? 31 : 63);
  return term;
}

}  // namespace

bool starts_variable(std::string_view token) {
  return token.starts_with('.') && find_space(token.substr(1, token.find('.', 1) - 1)).has_value();
}

Variable parse_variable(Lexer& lexer) {
  Variable variable{.type = b32};
  std::optional<Space> space;
  bool is_pointer = false;  // what follows `.ptr` describes the memory pointed at
  std::uint64_t count = 1;
  while (lexer.peek().starts_with('.')) {
    for (const std::string_view part : dotted_parts(lexer.take())) {
      if (!space) space = find_space(part);
      variable.type = find_type(part).value_or(variable.type);
      is_pointer = is_pointer || part == "ptr";
      if (part == "v2" || part == "v4") count = part[1] - '0';
      if (part == "attribute") {
        while (!lexer.accept(")"))
          variable.is_managed = lexer.take() == ".managed" || variable.is_managed;
      }
      if (part != "align") continue;
      const std::uint64_t alignment = lexer.take_integer();
      if (!is_pointer) variable.alignment = alignment;
    }
  }
  if (variable.alignment > max_variable_bytes) unsupported("a variable's alignment is too large");
  variable.space = space.value_or(Space::global);
  variable.name = lexer.take();
  variable.bytes = count * variable.type.bits / 8;
  variable.alignment = std::max({variable.alignment, variable.bytes, std::uint64_t{1}});
  while (lexer.accept("[")) {
    const std::uint64_t size = lexer.peek() == "]" ? 0 : lexer.take_integer();
    variable.bytes *= std::min(size, max_variable_bytes);
    if (variable.bytes >= max_variable_bytes) unsupported("{} is too large", variable.name);
    lexer.expect("]");
  }
  if (lexer.accept("=")) {
    variable.initializer = lexer.peek().begin();
    while (lexer.peek() != ";") lexer.take();
  }
  return variable;
}

Term parse_term(Lexer& lexer) {
  const bool negated = lexer.accept("!");
  const std::string_view token = lexer.peek();
  if (token == "-" || (!token.empty() && token[0] >= '0' && token[0] <= '9')) {
    return parse_literal(lexer);
  }
  Term term{Term::Kind::name, negated, 0, lexer.take()};
  if (lexer.accept("+") || lexer.peek() == "-") {
    term.offset = static_cast<std::int64_t>(parse_literal(lexer).value);
  }
  return term;
}

std::string initial_bytes(const Variable& variable,
                          const std::function<std::uint64_t(std::string_view)>& address_of) {
  std::string bytes;
  if (variable.initializer == nullptr) return bytes;
  for (Lexer lexer(variable.initializer); lexer.peek() != ";";) {
    if (lexer.accept("{") || lexer.accept("}") || lexer.accept(",")) continue;
    // A literal, or an address as in `f`, `generic(x)+4`, or for one byte of it
    // `0xff00(generic(x))`.
    Term term = parse_term(lexer);
    std::uint64_t mask = ~std::uint64_t{0};
    if (term.kind == Term::Kind::integer && lexer.accept("("))
      mask = std::exchange(term, parse_term(lexer)).value;
    if (term.name == "generic" && lexer.accept("(")) {
      term = parse_term(lexer);
      lexer.expect(")");
      if (lexer.accept("+")) term.offset = static_cast<std::int64_t>(lexer.take_integer());
    }
    lexer.accept(")");
    const std::uint64_t whole = term.kind == Term::Kind::name ? address_of(term.name) + term.offset
                                                              : term.literal(variable.type);
    const std::uint64_t value = mask == 0 ? 0 : (whole & mask) >> std::countr_zero(mask);
    bytes.append(reinterpret_cast<const char*>(&value), variable.type.bits / 8);
  }
  if (bytes.size() > variable.bytes) unsupported("{} has too many initial values", variable.name);
  return bytes;
}

}  // namespace lockstep::sim::ptx
