#include "checker/fuzz/corpus_file.hpp"

#include <unistd.h>

#include <fstream>
#include <sstream>

#include "checker/report/text.hpp"
#include "checker/system/files.hpp"
#include "corpus/language/parser.hpp"

namespace lockstep::checker {
namespace {

namespace fs = std::filesystem;

// A line that this target cannot read is some other case.
bool spells(std::string_view line, const std::string& case_text, corpus::OwnOps own) {
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  try {
    return corpus::parse_case(line, 0, own).text() == case_text;
  } catch (const corpus::SyntaxError&) {
    return false;
  }
}

[[noreturn]] void refuse(const fs::path& path, int error) {
  throw std::system_error(error, std::generic_category(), "cannot append to " + path.string());
}

}  // namespace

void require_appendable(const fs::path& path) {
  if (fs::is_directory(path)) refuse(path, EISDIR);
  if (access((fs::exists(path) ? path : fs::absolute(path).parent_path()).c_str(), W_OK) != 0)
    refuse(path, errno);
  std::string start(2, '\0');
  if (fs::is_regular_file(path)) std::ifstream(path, std::ios::binary).read(start.data(), 2);
  if (start == "\xff\xfe" || start == "\xfe\xff")
    throw std::runtime_error(path.string() + " is UTF-16: save it as UTF-8");
}

bool append_case(const fs::path& path, const std::string& case_text, const std::string& comment,
                 corpus::OwnOps own) {
  const FileLock lock(fs::absolute(path));
  bool ends_in_newline = true;
  std::ifstream old(path, std::ios::binary);
  for (std::string lines; fs::is_regular_file(path) && std::getline(old, lines);) {
    ends_in_newline = !old.eof();
    std::istringstream parts(lines);
    for (std::string line; std::getline(parts, line, '\r');) {
      if (spells(line, case_text, own)) return false;
    }
  }
  std::ofstream file(path, std::ios::binary | std::ios::app);
  file << fmt::format("{}{}  # {}\n", ends_in_newline ? "" : "\n", case_text, printable(comment));
  if (!file.flush()) refuse(path, errno);
  return true;
}

}  // namespace lockstep::checker
