#include "corpus/language/case_file.hpp"

#include <fmt/ranges.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "corpus/language/parser.hpp"

namespace lockstep::corpus {
namespace {

constexpr std::size_t max_errors = 10;

// Lines end in LF, CRLF or CR. Reading stops just past the limit, which the parser then reports.
bool read_line(std::streambuf& file, std::string& line) {
  line.clear();
  for (int c = 0; line.size() <= max_line_bytes && (c = file.sbumpc()) != '\n';) {
    if (c == std::streambuf::traits_type::eof()) return !line.empty();
    if (c == '\r') {
      if (file.sgetc() == '\n') file.sbumpc();
      break;
    }
    line += static_cast<char>(c);
  }
  return true;
}

}  // namespace

void read_case_file(const std::filesystem::path& path, std::int64_t run_seed, OwnOps own,
                    const CaseSink& sink) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) {
    throw std::system_error(file ? EISDIR : errno, std::generic_category(),
                            "cannot read " + path.string());
  }
  std::vector<std::string> errors;
  std::string line;
  for (std::size_t number = 1; errors.size() < max_errors && read_line(*file.rdbuf(), line);
       ++number) {
    if (line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff")) {
      throw std::runtime_error(
          fmt::format("{}:1:1: the file is UTF-16: save it as UTF-8", path.string()));
    }
    if (line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    try {
      if (line.size() > max_line_bytes || !Scanner(line).at_end())
        sink(parse_case(line, run_seed, own));
    } catch (const SyntaxError& error) {
      errors.push_back(
          fmt::format("{}:{}:{}: {}", path.string(), number, error.column, error.what()));
      if (line.size() > max_line_bytes) break;
    }
  }
  if (!errors.empty()) throw std::runtime_error(fmt::to_string(fmt::join(errors, "\n")));
}

}  // namespace lockstep::corpus
