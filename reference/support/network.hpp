#pragma once

#include "reference/support/elements.hpp"

// What the layers of networks share.
namespace lockstep::reference {

using Values = std::optional<Elements<double>>;

// Nothing for an optional operand that is left out. All operands must have one dtype.
Values values_of(const Call& call, std::size_t position);

// The same, and the operand must have this shape.
Values values_of(const Call& call, std::size_t position, const Shape& shape);

// A value for each of two spatial axes. A 1-d op has a first axis of size 1.
std::array<std::int64_t, 2> spatial(const Call& call, const char* name, std::size_t axes,
                                    std::int64_t lowest);

Operand optional_operand(std::string_view name);

// An op on floats whose suites keep to modest sizes.
Op layer(std::string_view name, std::string_view summary, std::vector<Operand> operands,
         std::vector<Parameter> parameters, Outputs (*define)(const Call&),
         Forms (*forms)(const Shape&));

// A shape of that rank, drawn from a suite's own so that its sizes vary, but each at most `limit`.
Shape shape_like(const Shape& shape, std::size_t rank, std::int64_t limit);

}  // namespace lockstep::reference
