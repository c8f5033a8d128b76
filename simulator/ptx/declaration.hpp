#pragma once

#include <functional>

#include "simulator/ptx/lexer.hpp"
#include "simulator/ptx/syntax.hpp"

// The pieces of PTX that stand both in modules and in kernels.
namespace lockstep::sim::ptx {

// Whether the token starts the declaration of a variable in memory.
bool starts_variable(std::string_view token);

// Parses one variable, up to but not including its `;` or `,`.
Variable parse_variable(Lexer& lexer);

// Parses a literal, or a name with an optional offset.
Term parse_term(Lexer& lexer);

// The bytes that a variable starts with.
std::string initial_bytes(const Variable& variable,
                          const std::function<std::uint64_t(std::string_view)>& address_of);

}  // namespace lockstep::sim::ptx
