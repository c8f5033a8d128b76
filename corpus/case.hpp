#pragma once

#include <variant>

#include "reference/op.hpp"

namespace lockstep::corpus {

// A whole number is always held as an integer, so that a value has one spelling.
using Number = std::variant<std::int64_t, double>;

inline double real_of(const Number& number) {
  return std::visit([](auto held) { return static_cast<double>(held); }, number);
}

struct FillKind;
struct LayoutKind;
struct NpyFile;

// An input that the case generates.
struct TensorSpec {
  Dtype dtype;
  Shape shape;
  const FillKind* fill;
  std::vector<Number> fill_arguments;
  std::int64_t seed;
  const LayoutKind* layout;
  std::int64_t layout_argument = 0;     // 0 for the default
  std::shared_ptr<const NpyFile> file;  // in place of the fill
};

// A generated tensor, or the name of an earlier step's output.
using Argument = std::variant<TensorSpec, std::string>;

struct Step {
  std::vector<std::string> names;  // for its outputs, if later steps use them
  const reference::Op* op;
  std::vector<Argument> arguments;
  std::vector<reference::Value> attributes;  // one for each of the op's parameters

  // Of its generated data tensors, then of its dtype attribute.
  [[nodiscard]] std::vector<Dtype> stated_dtypes() const;
};

// A tensor that a model keeps under a name, whether or not a step reads it.
struct Buffer {
  std::string name;
  TensorSpec tensor;
};

struct Case {
  std::vector<Step> steps;
  std::vector<Buffer> buffers;

  // The one spelling of this case: attributes in signature order, and no defaults.
  [[nodiscard]] std::string text() const;

  // In all its generated inputs.
  [[nodiscard]] std::int64_t element_count() const;
};

// The hash of a case's canonical text.
std::uint64_t case_id(std::string_view text);

std::string value_text(const reference::Value& value);

// As in "sum(x, axis=none, keepdims=false)".
std::string signature(const reference::Op& op);

}  // namespace lockstep::corpus
