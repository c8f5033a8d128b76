#pragma once

#include "corpus/suites/draft.hpp"

// The parts of a random case. None of these knows what makes a call valid.
namespace lockstep::corpus {

bool one_in(std::size_t chances, Chooser& chooser);

// Both ends included.
std::int64_t draw_between(std::int64_t low, std::int64_t high, Chooser& chooser);

// Most are tiny, and many lie beside a power of two.
std::int64_t draw_size(std::int64_t most, Chooser& chooser);
Shape draw_shape(std::int64_t most_elements, Chooser& chooser);

void draw_fill(TensorSpec& tensor, Chooser& chooser);
void draw_layout(TensorSpec& tensor, Chooser& chooser);

// Another value for an attribute of a call whose first operand has that shape.
reference::Value draw_attribute(const reference::Parameter& parameter, const reference::Value& old,
                                const Shape& shape, Chooser& chooser);

}  // namespace lockstep::corpus
