#include "corpus/paddle/syntax.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace lockstep::corpus::paddle {
namespace {

using Kind = Value::Kind;

bool starts_name(unsigned char c) { return std::isalpha(c) != 0 || c == '_' || c == '$'; }

// A colon is for `Place(gpu:0)`.
bool is_in_name(unsigned char c) {
  return starts_name(c) || std::isdigit(c) != 0 || c == '.' || c == ':';
}

Value constant_or_name(std::string name) {
  if (name == "None") return {};
  if (name == "True") return {Kind::flag, 1, 1};
  if (name == "False") return {Kind::flag, 0, 0};
  if (name == "Ellipsis") return {Kind::ellipsis};
  if (name == "math.inf" || name == "inf") return Value::of_real(INFINITY);
  // The text stays, since `nan` is also the name of a parameter.
  if (name == "math.nan" || name == "nan")
    return {.kind = Kind::real, .real = NAN, .text = std::move(name)};
  return {.kind = Kind::name, .text = std::move(name)};
}

bool spells_dtype(const Value& value) { return value.is(Kind::text) || value.is(Kind::name); }

Value tensor_of(Values items, std::size_t column) {
  const auto is_size = [](const Value& size) { return size.is(Kind::integer) && size.whole >= 0; };
  if (items.size() < 2 || !items[0].is_list() || !std::ranges::all_of(items[0].items, is_size) ||
      !spells_dtype(items[1]))
    throw SyntaxError(column, "a tensor needs sizes and a dtype, as in Tensor([2, 3],\"float32\")");
  std::string dtype = std::move(items[1].text);
  items.erase(items.begin() + 1);
  return {.kind = Kind::tensor, .text = std::move(dtype), .items = std::move(items)};
}

// The calls that only spell a value become that value.
Value call_of(std::string name, Values items, std::size_t column) {
  if (name == "Tensor") return tensor_of(std::move(items), column);
  if (name == "tuple") return {.kind = Kind::tuple, .items = std::move(items)};
  if (name == "complex") return {Kind::complex};
  if (name == "slice" && items.size() == 3) return {.kind = Kind::slice, .items = std::move(items)};
  if (items.size() == 1) {
    if (name == "paddle.Size") return std::move(items.front());
    if ((name == "Dtype" || name == "VarType" || name == "type" || name == "Place") &&
        spells_dtype(items.front()))
      return Value::of(std::move(items.front().text));
  }
  return {.kind = Kind::call, .text = std::move(name), .items = std::move(items)};
}

}  // namespace

void Reader::advance(std::size_t count) {
  at_ = std::min(text_.find_first_not_of(" \t\r\n\f\v", at_ + count), text_.size());
}

bool Reader::accept(char mark) {
  if (next() != mark) return false;
  advance(1);
  return true;
}

std::string_view Reader::next_name() const {
  if (!starts_name(next())) return {};
  const std::string_view rest = text_.substr(at_);
  return {rest.begin(), std::ranges::find_if_not(rest, is_in_name)};
}

Value Reader::expression() {
  if (next() == '"' || next() == '\'') return text();
  if (accept('[')) return Value::of(items_until(']'));
  if (accept('(')) return {.kind = Kind::tuple, .items = items_until(')')};
  if (starts_name(next())) return after_name(std::string(next_name()));
  return number();
}

Value Reader::text() {
  const std::size_t end = text_.find(next(), at_ + 1);
  if (end == std::string_view::npos) throw SyntaxError(at_ + 1, "the quote is not closed");
  Value value = Value::of(std::string(text_.substr(at_ + 1, end - at_ - 1)));
  advance(value.text.size() + 2);
  return value;
}

Value Reader::number() {
  const bool is_negative = accept('-');
  if (!is_negative) accept('+');
  if (const std::string name(next_name()); constant_or_name(name).is(Kind::real)) {
    advance(name.size());
    return Value::of_real((is_negative ? -1 : 1) * constant_or_name(name).real);
  }
  const char* first = text_.data() + at_;
  const char* last = text_.data() + text_.size();
  double real = 0;
  std::uint64_t magnitude = 0;
  const auto as_real = std::from_chars(first, last, real);
  const auto as_integer = std::from_chars(first, last, magnitude);
  if (next() == '-' || as_real.ec == std::errc::invalid_argument) expected("a value");
  if (as_real.ec != std::errc()) throw SyntaxError(at_ + 1, "the number is out of range");
  advance(as_real.ptr - first);
  if (accept('j')) return {Kind::complex};
  if (next() == '+' || next() == '-') {
    const std::size_t term = text_.find_first_not_of("+-.0123456789e \t", at_);
    if (term == std::string_view::npos || text_[term] != 'j') expected("',' or a closing bracket");
    advance(term + 1 - at_);
    return {Kind::complex};
  }
  const bool is_integer = as_integer.ptr == as_real.ptr && as_integer.ec == std::errc() &&
                          magnitude <= std::uint64_t{INT64_MAX} + (is_negative ? 1 : 0);
  if (!is_integer) return Value::of_real(is_negative ? -real : real);
  return Value::of(static_cast<std::int64_t>(is_negative ? -magnitude : magnitude));
}

Value Reader::after_name(std::string name) {
  const std::size_t column = at_ + 1;
  advance(name.size());
  if (name == "list" && accept('[')) return Value::of(items_until(']'));
  if (!accept('(')) return constant_or_name(std::move(name));
  return call_of(std::move(name), items_until(')'), column);
}

Values Reader::items_until(char closing) {
  if (++depth_ > max_nesting)
    throw SyntaxError(at_, fmt::format("brackets nest at most {} deep", max_nesting));
  Values items;
  while (!accept(closing)) {
    const std::size_t start = at_;
    std::string keyword(next_name());
    advance(keyword.size());
    if (keyword.empty() || closing != ')' || !accept('=')) {
      keyword.clear();
      at_ = start;
    }
    items.push_back(named(std::move(keyword), expression()));
    if (!accept(',') && next() != closing) expected(fmt::format("',' or '{}'", closing));
  }
  --depth_;
  return items;
}

void Reader::expected(std::string_view what) const {
  std::string found = "the end of the line";
  if (!next_name().empty()) {
    found = fmt::format("'{}'", next_name().substr(0, 40));
  } else if (at_ < text_.size()) {
    const auto byte = static_cast<unsigned char>(next());
    found = std::isprint(byte) != 0 ? fmt::format("'{}'", next())
                                    : fmt::format("the byte {:#04x}", byte);
  }
  throw SyntaxError(at_ + 1, fmt::format("expected {}, but found {}", what, found));
}

Value parse_call(std::string_view line) {
  Reader reader(line);
  Value call = reader.expression();
  if (!call.is(Kind::call)) reader.expected("'('");
  if (!reader.at_end()) reader.expected("the end of the line");
  return call;
}

}  // namespace lockstep::corpus::paddle
