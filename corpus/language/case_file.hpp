#pragma once

#include <filesystem>
#include <fstream>

#include "corpus/language/call_parser.hpp"

namespace lockstep::corpus {

// A well-formed PaddleAPITest line whose meaning no case has.
struct Unmapped {
  std::string api;     // as in "paddle.fft.fft"
  std::string reason;  // a few words, as in "unknown API" or "argument return_mask"
};

struct CaseLine {
  std::int64_t number = 0;  // from 1
  std::string text;         // as written, less its line ending and any byte-order mark
  bool is_paddle = false;   // in PaddleAPITest's format, not the case language
  std::variant<Case, Unmapped, SyntaxError> meaning;
};

// One line in either format.
CaseLine parse_line(std::string text, std::int64_t run_seed = 0, OwnOps own = {});

// Reads a corpus a line at a time. The two formats may be mixed.
class CaseFile {
 public:
  // Throws if the file cannot be read.
  explicit CaseFile(const std::filesystem::path& path, std::int64_t run_seed = 0, OwnOps own = {});

  // The next line that is neither blank nor a comment. Throws if the file is UTF-16.
  std::optional<CaseLine> next();

  // The same without its meaning, which `parse_line` gives.
  std::optional<CaseLine> next_unparsed();

  // For a line that is a SyntaxError: "file:line:column: cause".
  [[nodiscard]] std::string describe_error(const CaseLine& line) const;

 private:
  std::filesystem::path path_;
  std::ifstream file_;
  std::int64_t run_seed_;
  OwnOps own_;
  std::int64_t number_ = 0;
};

}  // namespace lockstep::corpus
