#pragma once

#include "corpus/case.hpp"

namespace lockstep::corpus {

// A named size, and what it may be.
struct Size {
  std::string name;
  std::int64_t multiple = 1;
  std::int64_t lowest = 0;
  std::int64_t highest = max_elements;
  std::vector<std::int64_t> choices;  // in order; any, if empty

  [[nodiscard]] bool admits(std::int64_t size) const;

  // The first that it admits from there up, or else the largest.
  [[nodiscard]] std::int64_t from(std::int64_t size) const;
};

// As in `i64 target[..., 2*n] < classes`.
struct OperandPattern {
  struct Axis {
    std::int64_t factor;
    std::optional<std::size_t> size;  // among the declaration's; without one, the factor is all
  };

  std::string name;
  std::optional<Dtype> dtype;
  bool has_shape = false;
  bool has_leading_axes = false;  // any, but the same in each operand that has them
  std::vector<Axis> axes;
  std::optional<std::size_t> below;  // the size that its elements are indices into
};

// What a target supports of one op. Each list that is empty admits all.
struct Declaration {
  const reference::Op* op = nullptr;
  std::shared_ptr<const reference::Op> composed;  // owns the op, if the declaration defines it

  // With neither, the op is on CUDA if the target uses that.
  bool is_on_cuda = false;
  bool is_on_cpu = false;

  bool validates = true;      // refuses invalid calls
  bool promotes = true;       // takes data operands of different dtypes
  bool needs_finite = false;  // inputs, which only their elements can tell
  std::optional<std::vector<OperandPattern>> operands;
  std::vector<std::optional<reference::Value>> fixed;  // for each parameter
  std::vector<Dtype> dtypes;
  std::vector<const LayoutKind*> layouts;
  std::vector<std::int64_t> ranks;  // of the first operand
  Size elements{"elements"};        // of the first operand
  std::vector<Size> sizes;
  std::int64_t alignment = 1;  // in bytes
  bool is_narrow = false;      // whether any of this leaves something out

  // A word for what a call has that is not declared, such as "dtype"; null if nothing.
  [[nodiscard]] const char* exclusion(std::span<const TensorSpec> inputs,
                                      std::span<const reference::Value> attributes) const;

  // Whether `dtypes` is about this operand.
  [[nodiscard]] bool follows_dtypes(std::size_t position) const;

  [[nodiscard]] bool admits_placement(const TensorSpec& input) const;
};

// The dtype by which results and kernels know a call: of its first data operand, or of its result.
std::optional<Dtype> leading_dtype(const reference::Op& op, std::span<const TensorSpec> inputs,
                                   std::span<const reference::Value> attributes);

}  // namespace lockstep::corpus
