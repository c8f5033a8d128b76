#pragma once

#include <map>

#include "corpus/case.hpp"

// What the reference says of a step, before any target runs it.
namespace lockstep::corpus {

enum class Preview : std::uint8_t {
  invalid,
  blind,  // its bounds are so wide that zeros would pass for a first output that is not zero
  sound,
};

// These two are for a step whose inputs are all generated.
Preview preview(const Step& step);

// Quicker, since it computes no values.
bool is_valid(const Step& step);

// Buffers, and the outputs of earlier steps.
using NamedValues = std::map<std::string, reference::Tensor>;

std::vector<reference::Tensor> inputs_of(const Step& step, const NamedValues& named);

// Nothing if the call is invalid, or beyond Lockstep's limits.
std::optional<reference::Outputs> outputs_of(const Step& step, const NamedValues& named = {});

// What a target that rounds correctly would give.
reference::Tensor true_values(const reference::Output& output);

// What such a target holds under each name before a step. Nothing if an earlier step is invalid,
// or if the inputs or an output have more than `most_elements`.
std::optional<NamedValues> values_before(const Case& test_case, std::size_t step,
                                         std::int64_t most_elements);

}  // namespace lockstep::corpus
