#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "corpus/case.hpp"

namespace lockstep::corpus {

struct SyntaxError : std::runtime_error {
  std::size_t column;  // from 1

  SyntaxError(std::size_t column, const std::string& cause)
      : std::runtime_error(cause), column(column) {}
};

// Reads the words, numbers and marks of one line. Outside quotes, letter case and spacing do not
// matter, and `#` ends the line. Every failure is a SyntaxError.
class Scanner {
 public:
  explicit Scanner(std::string_view line);

  [[nodiscard]] std::size_t column() const { return at_ + 1; }
  [[nodiscard]] bool at_end() const { return at_ == text_.size(); }
  [[nodiscard]] bool at(char mark) const { return !at_end() && text_[at_] == mark; }

  [[nodiscard]] bool at_number() const;

  // The mark after the word that comes next; 0 if there is no such word or mark.
  [[nodiscard]] char mark_after_word() const;

  bool accept(char mark) {
    if (!at(mark)) return false;
    advance(1);
    return true;
  }
  bool accept(std::string_view word);
  void expect(char mark);

  // `what` completes "expected ...".
  std::string_view word_view(std::string_view what);
  std::string word(std::string_view what) { return std::string(word_view(what)); }
  std::string quoted();
  Number number();
  std::int64_t integer();

  // Calls item() for each entry up to the closing mark. A comma may follow the last.
  template <class Item>
  void list_until(char closing, const Item& item) {
    while (!accept(closing)) {
      item();
      if (!accept(',') && !at(closing)) expected(fmt::format("',' or '{}'", closing));
    }
  }

  template <class Item>
  void one_or_list(const Item& item) {
    accept('[') ? list_until(']', item) : item();
  }

  [[noreturn]] void expected(std::string_view what) const;

 private:
  [[nodiscard]] std::string_view next_word() const { return {text_.data() + at_, word_length_}; }
  void advance(std::size_t count);

  std::string text_;
  std::size_t at_ = 0;
  std::size_t word_length_ = 0;  // of the word that starts there, if one does
};

}  // namespace lockstep::corpus
