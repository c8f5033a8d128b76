#pragma once

#include "reference/op.hpp"

namespace lockstep::test {

using Reals = std::vector<double>;

// From a tensor as a case writes it.
reference::Tensor tensor(const std::string& text);
reference::Tensor tensor(Dtype dtype, const Shape& shape, const Reals& values);

// The reference's outputs for a case of one step.
reference::Outputs expect(const std::string& text);

std::vector<Word> words_of(const reference::Tensor& tensor);
Reals values_of(const reference::Tensor& tensor);
Reals values_of(const reference::Output& output);
Reals bounds_of(const reference::Output& output);

// Whether the comparator takes these values, rounded to the dtype, as right.
bool accepts(const reference::Output& output, const Reals& values);

}  // namespace lockstep::test
