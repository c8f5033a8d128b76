#pragma once

#include "reference/op.hpp"

// Shape and dtype rules that many ops share. Each throws InvalidCall where it is broken.
namespace lockstep::reference {

// Follows the array API standard within a kind of dtype, and PyTorch across kinds.
Dtype promote(Dtype a, Dtype b);

// What a plain number becomes beside a tensor: that tensor's dtype, unless that is of a lower kind.
Dtype scalar_dtype(double number, Dtype beside);

Shape broadcast(const Shape& a, const Shape& b);

// The call's first two inputs, converted to their promoted dtype and broadcast.
std::pair<Tensor, Tensor> promoted_pair(const Call& call, std::size_t first = 0);

// Axes may count from the end, and none may be named twice.
std::size_t resolve_axis(std::int64_t axis, std::size_t rank);
std::vector<std::size_t> resolve_axes(const Integers& axes, std::size_t rank);

// A number attribute as an element. It must fit an integer dtype once it is truncated.
Word scalar_word(const Call& call, std::string_view attribute, Dtype dtype);

// For a shape that attributes give. Throws BeyondLimits too.
Shape checked_shape(Shape shape);

}  // namespace lockstep::reference
