#pragma once

#include "corpus/case.hpp"

namespace lockstep::corpus {

// Steps that a target is given as a whole.
struct Program {
  std::span<const Step> steps;
  std::span<const Buffer> buffers;

  [[nodiscard]] bool is_one_step() const { return steps.size() == 1 && buffers.empty(); }

  // The buffers' names, then each argument that neither they nor an earlier step supply.
  [[nodiscard]] std::vector<Argument> inputs() const;

  // The names of outputs that no step reads. These come first among the results, then the last
  // step's outputs if it does not name them, then the buffers.
  [[nodiscard]] std::vector<std::string> unread_names() const;

  // The results, with error carried from step to step. Throws InvalidCall or BeyondLimits.
  [[nodiscard]] reference::Outputs expect(std::span<const reference::Tensor> inputs) const;
};

}  // namespace lockstep::corpus
