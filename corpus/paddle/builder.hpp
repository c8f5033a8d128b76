#pragma once

#include "corpus/paddle/value.hpp"

namespace lockstep::corpus::paddle {

using reference::Integers;

// Collects the tensors and steps of one line's case. A tensor is passed around as a Value.
class Builder {
 public:
  explicit Builder(std::int64_t run_seed);

  // Gives a tensor of the line its number. All of these come before any other tensor.
  void declare(Value& tensor);

  Value constant(Dtype dtype, Shape shape, std::vector<Number> values);
  Value scalar(Dtype dtype, const Value& number);

  // A step. Arguments are operands in order, or operands and attributes by keyword. Numbers as
  // operands, and tensors without axes, get the dtype that Paddle gives them.
  Value call(std::string_view op_name, const Values& arguments);

  // These add no step if it would change nothing, and their results have a known shape.
  Value cast(const Value& x, Dtype dtype);
  Value reshape(const Value& x, const Shape& shape);
  Value transpose(const Value& x, const Integers& axes);
  Value broadcast_to(const Value& x, const Shape& shape);

  // For a step's result whose shape the caller knows, and whose dtype is its operands'.
  Value shaped(Value x, Shape shape);

  [[nodiscard]] Dtype dtype(const Value& x) const { return node(x).dtype; }
  [[nodiscard]] Shape shape(const Value& x) const;
  [[nodiscard]] std::int64_t rank(const Value& x) const { return std::ssize(shape(x)); }
  [[nodiscard]] std::int64_t axis(const Value& x, std::int64_t given) const;
  [[nodiscard]] std::int64_t size(const Value& x, std::int64_t given) const;

  // Sets the values of the line's tensor that x is or was moved from. The first choice stands.
  void fill(const Value& x, std::string_view kind, std::vector<Number> arguments = {});
  void fill_integers(const Value& x, std::int64_t low, std::int64_t high);

  // The integers in an attribute, with nothing for each that a tensor holds.
  [[nodiscard]] std::vector<std::optional<std::int64_t>> entries(const Value& attribute) const;

  // The same, where `pick` gives by position those that tensors hold.
  Integers choose(const Value& attribute, const std::function<std::int64_t(std::size_t)>& pick);

  // A number from low to high that depends on the seed.
  std::int64_t draw(std::int64_t low, std::int64_t high);

  // The case whose results are this tensor, or these.
  Case finish(const Value& result);

  // The line's tensors in order. They are complete once the case is.
  [[nodiscard]] std::vector<TensorSpec> declared() const;

 private:
  struct Node {
    Dtype dtype;  // of a step without a known shape, only a guess from its operands
    std::optional<Shape> shape;
    std::optional<TensorSpec> input;
    std::optional<std::size_t> source;  // the input that it is, or was moved from
    bool is_filled = false;
    bool is_read = false;
    const reference::Op* op = nullptr;
    std::vector<std::size_t> operands;
    std::vector<reference::Value> attributes;
  };

  [[nodiscard]] const Node& node(const Value& x) const;
  Value add(Node added);
  Value add_input(Dtype dtype, Shape shape);
  Value moved(const Value& from, Value to, Shape shape);
  void type_operands(const reference::Op& op, Values& operands);
  void require_defined(const Node& step, const Values& attributes) const;

  // In fills.cpp.
  void choose_fills(const Node& step, const Values& operands);
  void fill_mask(const Value& x, bool is_compacted);

  std::vector<Node> nodes_;
  std::size_t declared_ = 0;
  std::size_t steps_ = 0;
  std::int64_t first_seed_;
  std::uint64_t draws_ = 0;
};

}  // namespace lockstep::corpus::paddle
