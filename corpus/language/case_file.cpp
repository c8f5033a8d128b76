#include "corpus/language/case_file.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

#include "corpus/language/parser.hpp"
#include "corpus/paddle/import.hpp"

namespace lockstep::corpus {
namespace {

// Lines end in LF, CRLF or CR. Reading stops just past the limit, in case the line has no end.
bool read_line(std::streambuf& file, std::string& line) {
  line.clear();
  line.reserve(100);
  for (int c = 0; (c = file.sbumpc()) != '\n';) {
    if (c == std::streambuf::traits_type::eof()) return !line.empty();
    if (c == '\r') {
      if (file.sgetc() == '\n') file.sbumpc();
      break;
    }
    line += static_cast<char>(c);
    if (line.size() > max_line_bytes) break;
  }
  return true;
}

bool is_blank(std::string_view line) {
  const std::size_t start = line.find_first_not_of(" \t\f\v");
  return start == std::string::npos || line[start] == '#';
}

}  // namespace

CaseLine parse_line(std::string text, std::int64_t run_seed, OwnOps own) {
  CaseLine line{.text = std::move(text)};
  line.is_paddle = paddle::is_line(line.text);
  try {
    // The limit on a line's length holds for both formats.
    if (!line.is_paddle || line.text.size() > max_line_bytes) {
      line.meaning = parse_case(line.text, run_seed, own);
      return line;
    }
    auto imported = paddle::import_line(line.text, run_seed);
    if (auto* mapped = std::get_if<paddle::Mapped>(&imported)) {
      line.meaning = std::move(mapped->test_case);
    } else {
      line.meaning = std::get<Unmapped>(std::move(imported));
    }
  } catch (const SyntaxError& error) {
    line.meaning = error;
  }
  return line;
}

CaseFile::CaseFile(const std::filesystem::path& path, std::int64_t run_seed, OwnOps own)
    : path_(path), file_(path, std::ios::binary), run_seed_(run_seed), own_(own) {
  if (!file_ || std::filesystem::is_directory(path)) {
    throw std::system_error(file_ ? EISDIR : errno, std::generic_category(),
                            "cannot read " + path.string());
  }
}

std::optional<CaseLine> CaseFile::next() {
  std::optional<CaseLine> written = next_unparsed();
  if (!written) return std::nullopt;
  CaseLine line = parse_line(std::move(written->text), run_seed_, own_);
  line.number = written->number;
  return line;
}

std::optional<CaseLine> CaseFile::next_unparsed() {
  for (std::string text; read_line(*file_.rdbuf(), text);) {
    ++number_;
    if (number_ == 1 && (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))) {
      throw std::runtime_error(
          fmt::format("{}:1:1: the file is UTF-16: save it as UTF-8", path_.string()));
    }
    if (text.size() > max_line_bytes) {
      throw std::runtime_error(fmt::format("{}:{}:{}: the line is longer than 1 MiB",
                                           path_.string(), number_, text.size()));
    }
    if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
    if (!is_blank(text)) return CaseLine{number_, std::move(text)};
  }
  return std::nullopt;
}

std::string CaseFile::describe_error(const CaseLine& line) const {
  const auto& error = std::get<SyntaxError>(line.meaning);
  return fmt::format("{}:{}:{}: {}", path_.string(), line.number, error.column, error.what());
}

}  // namespace lockstep::corpus
