#pragma once

#include "corpus/program.hpp"

namespace lockstep::checker {

// What Program in frameworks/server.py reads: the buffers' names, the steps, and the input and
// result variables. It leaves out shapes, so that Python can keep it for later cases.
std::string program_text(const corpus::Program& program);

}  // namespace lockstep::checker
