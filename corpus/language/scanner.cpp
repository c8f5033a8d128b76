#include "corpus/language/scanner.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace lockstep::corpus {
namespace {

// ASCII alone, whatever locale a target sets.
bool is_blank_character(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_character(char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || c == '_'; }

std::size_t after_blanks(std::string_view text, std::size_t at) {
  while (at < text.size() && is_blank_character(text[at])) ++at;
  return at;
}

}  // namespace

Scanner::Scanner(std::string_view line) : text_(line) {
  for (std::size_t start = 0; start < text_.size();) {
    const std::size_t quote = std::min(text_.find('"', start), text_.size());
    const std::size_t end = std::min(line.substr(0, quote).find('#', start), quote);
    for (char& c : std::span(text_).subspan(start, end - start))
      c = c >= 'A' && c <= 'Z' ? static_cast<char>(c + 'a' - 'A') : c;
    if (end < quote) text_.resize(end);
    start = std::min(text_.find('"', quote + 1), text_.size()) + 1;
  }
  advance(0);
}

void Scanner::advance(std::size_t count) {
  at_ = std::min(after_blanks(text_, at_ + count), text_.size());
  const char* const first = text_.c_str() + at_;
  const char* end = first;
  while (!is_digit(*first) && is_word_character(*end)) ++end;
  word_length_ = end - first;
}

bool Scanner::at_number() const {
  return next_word() == "inf" || next_word() == "nan" ||
         (!at_end() && std::string_view("+-.0123456789").find(text_[at_]) != std::string::npos);
}

char Scanner::mark_after_word() const {
  const std::size_t length = next_word().size();
  const std::size_t next = after_blanks(text_, at_ + length);
  return length == 0 || next == text_.size() ? '\0' : text_[next];
}

bool Scanner::accept(std::string_view word) {
  if (next_word() != word) return false;
  advance(word.size());
  return true;
}

void Scanner::expect(char mark) {
  if (!accept(mark)) expected(fmt::format("'{}'", mark));
}

std::string_view Scanner::word_view(std::string_view what) {
  const std::string_view result = next_word();
  if (result.empty()) expected(what);
  advance(result.size());
  return result;
}

std::string Scanner::quoted() {
  if (!at('"')) expected("a path in double quotes");
  const std::size_t end = text_.find('"', at_ + 1);
  if (end == std::string::npos) throw SyntaxError(column(), "the quote is not closed");
  std::string result = text_.substr(at_ + 1, end - at_ - 1);
  advance(result.size() + 2);
  return result;
}

Number Scanner::number() {
  if (accept("true")) return 1;
  if (accept("false")) return 0;
  const char* first = text_.data() + at_ + (at('+') ? 1 : 0);
  const char* last = text_.data() + text_.size();
  double real = 0;
  std::int64_t integer = 0;
  const auto as_integer = std::from_chars(first, last, integer);
  // Nearly all are sizes and seeds.
  if (integer > 0 && *as_integer.ptr != '.' && *as_integer.ptr != 'e') {
    advance(as_integer.ptr - text_.data() - at_);
    return integer;
  }
  const auto as_real = std::from_chars(first, last, real);
  if (as_real.ec == std::errc::invalid_argument) expected("a number");
  const bool is_integer = as_integer.ptr == as_real.ptr;
  if ((is_integer ? as_integer.ec : as_real.ec) != std::errc()) {
    throw SyntaxError(column(), "the number is out of range");
  }
  advance(as_real.ptr - text_.data() - at_);
  if (real == 0 && std::signbit(real)) return real;
  if (is_integer) return integer;
  if (std::isnan(real)) return std::abs(real);
  if (real == std::trunc(real) && std::abs(real) < 0x1p63) return static_cast<std::int64_t>(real);
  return real;
}

std::int64_t Scanner::integer() {
  const std::size_t start = column();
  const Number value = number();
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return *whole;
  throw SyntaxError(start, "expected an integer");
}

void Scanner::expected(std::string_view what) const {
  std::string found = "the end of the line";
  if (!next_word().empty()) {
    found = fmt::format("'{}'", next_word().substr(0, 40));
  } else if (!at_end()) {
    const auto byte = static_cast<unsigned char>(text_[at_]);
    found = std::isprint(byte) != 0
                ? fmt::format("'{}'", text_[at_])
                : fmt::format("a character that is not plain ASCII (byte {:#04x})", byte);
  }
  throw SyntaxError(column(), fmt::format("expected {}, but found {}", what, found));
}

}  // namespace lockstep::corpus
