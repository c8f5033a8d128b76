#pragma once

#include "corpus/language/case_file.hpp"

// Turns the lines that Paddle's op testers keep for PaddleAPITest into cases.
namespace lockstep::corpus::paddle {

struct Mapped {
  Case test_case;
  std::vector<TensorSpec> tensors;  // what stands for each `Tensor(...)` of the line, in order
};

bool is_line(std::string_view text);

// The line without its spacing, so that all spellings of an unmapped line are one.
std::string compact_line(std::string_view line);

// Throws a SyntaxError if the line is damaged.
std::variant<Mapped, Unmapped> import_line(std::string_view line, std::int64_t run_seed = 0);

}  // namespace lockstep::corpus::paddle
