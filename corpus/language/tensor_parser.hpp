#pragma once

#include "corpus/language/scanner.hpp"

namespace lockstep::corpus {

Dtype parse_dtype(Scanner& scanner);
const LayoutKind& parse_layout(Scanner& scanner);

// As in "f32[2,3](fill=ones, layout=transposed)".
TensorSpec parse_tensor(Scanner& scanner, std::int64_t default_seed);

}  // namespace lockstep::corpus
