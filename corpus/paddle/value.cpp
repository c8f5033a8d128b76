#include "corpus/paddle/value.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

namespace lockstep::corpus::paddle {
namespace {

// Paddle has no uint16, and lets that name stand for bfloat16.
constexpr std::pair<std::string_view, Dtype> dtype_names[] = {
    {"bool", Dtype::boolean}, {"uint8", Dtype::u8},      {"int8", Dtype::i8},
    {"int16", Dtype::i16},    {"int32", Dtype::i32},     {"int64", Dtype::i64},
    {"float16", Dtype::f16},  {"bfloat16", Dtype::bf16}, {"float32", Dtype::f32},
    {"float64", Dtype::f64},  {"bool_", Dtype::boolean}, {"uint16", Dtype::bf16},
    {"int", Dtype::i64},      {"float", Dtype::f64},     {"double", Dtype::f64}};

}  // namespace

Value Value::of(std::int64_t integer) {
  return {Kind::integer, integer, static_cast<double>(integer)};
}

Value Value::of_real(double real) { return {.kind = Kind::real, .real = real}; }

Value Value::of(std::string text) { return {.kind = Kind::text, .text = std::move(text)}; }

Value Value::of(Dtype dtype) {
  const auto* entry = std::ranges::find(dtype_names, dtype, [](auto one) { return one.second; });
  return of(std::string(entry->first));
}

Value Value::of(const reference::Integers& integers) {
  Values all;
  for (const std::int64_t integer : integers) all.push_back(of(integer));
  return of(std::move(all));
}

Value Value::of(std::vector<Value> items) {
  return {.kind = Kind::list, .items = std::move(items)};
}

std::int64_t Value::integer() const {
  if (is_list() && items.size() == 1) return items.front().integer();
  require(is_whole());
  return whole;
}

Number Value::number() const {
  require(is_number());
  if (is_whole()) return whole;
  if (std::isnan(real)) return std::abs(real);
  const bool is_minus_zero = real == 0 && std::signbit(real);
  if (real != std::trunc(real) || std::abs(real) >= 0x1p63 || is_minus_zero) return real;
  return static_cast<std::int64_t>(real);
}

reference::Integers Value::integers() const {
  reference::Integers all;
  for (const Value& element : elements()) {
    require(element.is_whole());
    all.push_back(element.whole);
  }
  return all;
}

std::string Value::word() const {
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0 || c == '_'; };
  require(is(Kind::text) && !text.empty() && std::ranges::all_of(text, is_letter));
  std::string lower = text;
  for (char& c : lower) c = static_cast<char>(std::tolower(c));
  return lower;
}

Dtype Value::dtype() const {
  require(is(Kind::text));
  const std::string_view last = std::string_view(text).substr(text.rfind('.') + 1);
  for (const auto& [theirs, ours] : dtype_names) {
    if (theirs == last) return ours;
  }
  throw Skip(fmt::format("dtype {}", last));
}

std::span<const Value> Value::elements() const {
  return is_list() ? std::span(items) : std::span(this, 1);
}

bool Value::equals(const Value& other) const {
  if (is_number() && other.is_number()) return real == other.real;
  if (is_list() && other.is_list())
    return std::ranges::equal(items, other.items, std::mem_fn(&Value::equals));
  return kind == other.kind && (is_none() || (is(Kind::text) && text == other.text));
}

void Value::refuse() const {
  throw Skip(origin.empty() ? "this form of call" : "argument " + origin);
}

void Value::require(bool condition) const {
  if (!condition) refuse();
}

Value named(std::string keyword, Value value) {
  value.keyword = std::move(keyword);
  return value;
}

}  // namespace lockstep::corpus::paddle
