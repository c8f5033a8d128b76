#pragma once

#include "corpus/inputs/fill.hpp"

// Changing the tensors that a case generates.
namespace lockstep::corpus {

// So many elements in each of a few tensors still fit a case's line as `values=[...]`.
inline constexpr std::int64_t most_listed = 8192;

// The buffers', then the steps', in the order of the text.
std::vector<TensorSpec*> tensors_of(Case& test_case);

// Of a step whose inputs are all generated.
std::vector<TensorSpec> specs_of(const Step& step);

// The name must be among fill_kinds().
void set_fill(TensorSpec& tensor, std::string_view name, std::vector<Number> arguments = {});

// The elements that have a place of their own, in row-major order.
reference::Tensor stored_values(const TensorSpec& tensor);
std::vector<Word> all_words(const reference::Tensor& tensor);

// Gives the tensor these stored elements, in their shortest spelling. A NaN loses its payload.
void set_values(TensorSpec& tensor, std::span<const Word> words);

// With its default argument. A broadcast keeps the first slice, and what was one stays repeated,
// if the values can be listed.
void set_layout(TensorSpec& tensor, const LayoutKind& layout);

// Whether an operand seems to hold positions or counts. Other values would make the call invalid,
// or its output huge.
bool holds_indices(const Step& step, std::size_t position);
bool has_index_range(const TensorSpec& tensor);

// A contiguous tensor with the default fill.
TensorSpec plain_tensor(Dtype dtype, const Shape& shape);

}  // namespace lockstep::corpus
