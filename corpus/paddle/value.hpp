#pragma once

#include "corpus/case.hpp"

namespace lockstep::corpus::paddle {

// No case has the line's meaning. The text is the reason, in a few words.
struct Skip : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A Python expression from a line or from the table of APIs, or what it evaluates to. Each accessor
// throws a Skip that names the argument if the value is of another kind.
struct Value {
  enum class Kind : std::uint8_t {
    none,
    flag,
    integer,
    real,
    complex,
    text,
    name,
    ellipsis,
    list,
    tuple,
    slice,
    call,
    tensor
  };

  Kind kind = Kind::none;
  std::int64_t whole = 0;    // of a flag or an integer; for a tensor, its number in the Builder
  double real = 0;           // of any number
  std::string text;          // a string, a name, what is called, or a tensor's dtype
  std::vector<Value> items;  // elements or arguments; for a tensor, its shape and then its options
  std::string keyword;       // if it was passed as `keyword=value`
  std::string origin;        // the API's parameter that it came from

  static Value of(std::int64_t integer);
  static Value of_real(double real);
  static Value of(std::string text);
  static Value of(Dtype dtype);
  static Value of(const reference::Integers& integers);
  static Value of(std::vector<Value> items);

  [[nodiscard]] bool is(Kind wanted) const { return kind == wanted; }
  [[nodiscard]] bool is_none() const { return is(Kind::none); }
  [[nodiscard]] bool is_tensor() const { return is(Kind::tensor); }
  [[nodiscard]] bool is_list() const { return is(Kind::list) || is(Kind::tuple); }
  [[nodiscard]] bool is_whole() const { return is(Kind::flag) || is(Kind::integer); }
  [[nodiscard]] bool is_number() const { return is_whole() || is(Kind::real); }

  [[nodiscard]] bool flag() const { return integer() != 0; }
  [[nodiscard]] std::int64_t integer() const;  // a list of one will do
  [[nodiscard]] Number number() const;
  [[nodiscard]] reference::Integers integers() const;     // one integer stands for a list of one
  [[nodiscard]] std::string word() const;                 // in lower case
  [[nodiscard]] Dtype dtype() const;                      // that a string names
  [[nodiscard]] std::span<const Value> elements() const;  // a list's items, or else itself alone

  // As Python's `==` on constants.
  [[nodiscard]] bool equals(const Value& other) const;

  // Skips the line, blaming this argument.
  [[noreturn]] void refuse() const;
  void require(bool condition) const;
};

using Values = std::vector<Value>;

Value named(std::string keyword, Value value);

}  // namespace lockstep::corpus::paddle
