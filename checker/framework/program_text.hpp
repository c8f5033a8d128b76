#pragma once

#include "corpus/program.hpp"

namespace lockstep::checker {

// The JSON that Program in frameworks/server.py reads: the input variables, the buffers' names, the
// steps and the result variables. It leaves out shapes, so that Python can keep it for later cases.
std::string program_text(const corpus::Program& program);

}  // namespace lockstep::checker
