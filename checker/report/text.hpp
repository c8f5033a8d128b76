#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lockstep::checker {

// As valid UTF-8 with control characters spelled out, so that a target's message cannot drive the
// terminal.
std::string printable(std::string_view text);

std::string lower_case(std::string text);

// As a JSON string. Bytes that are not UTF-8 are replaced.
std::string json_text(std::string_view text);

// As Markdown that shows this very text, also in a table.
std::string markdown_text(std::string_view text);

// As one word of a POSIX shell.
std::string shell_word(std::string_view text);

// As in "27.4 GB".
std::string size_text(std::int64_t bytes);

// As in "1 case" and "2 cases".
std::string counted(std::int64_t count, std::string_view noun);

}  // namespace lockstep::checker
