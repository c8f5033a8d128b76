#pragma once

#include "corpus/language/scanner.hpp"
#include "corpus/paddle/value.hpp"

// The Python-like notation of PaddleAPITest's lines, which the table of APIs uses too.
namespace lockstep::corpus::paddle {

inline constexpr int max_nesting = 32;

// Reads expressions one after another. Every failure is a SyntaxError.
class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) { advance(0); }

  // Whether nothing but a comment is left.
  [[nodiscard]] bool at_end() const { return at_ == text_.size() || text_[at_] == '#'; }

  Value expression();

  [[noreturn]] void expected(std::string_view what) const;

 private:
  [[nodiscard]] char next() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  [[nodiscard]] std::string_view next_name() const;
  void advance(std::size_t count);
  bool accept(char mark);

  Value text();
  Value number();
  Value after_name(std::string name);
  Values items_until(char closing);

  std::string_view text_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

// A line that is one call.
Value parse_call(std::string_view line);

}  // namespace lockstep::corpus::paddle
