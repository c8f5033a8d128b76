#include "corpus/paddle/builder.hpp"

#include <algorithm>
#include <cmath>

#include "corpus/inputs/fill.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/language/parser.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::corpus::paddle {
namespace {

using reference::Operand;

constexpr std::int64_t unseeded = -1;

const LayoutKind* layout_with(TensorSpec tensor, const Value& strides) {
  const Integers wanted = strides.integers();
  strides.require(wanted.size() == tensor.shape.size());
  for (const LayoutKind& layout : layout_kinds()) {
    tensor.layout = &layout;
    const Strides found = memory_view(tensor).strides;
    bool fits = true;
    for (std::size_t i = 0; i < wanted.size(); ++i)
      fits = fits && (tensor.shape[i] <= 1 || found[i] == wanted[i]);
    if (fits) return &layout;
  }
  throw Skip("strides that no layout has");
}

// A tensor's place is left to the run's device.
void apply_options(std::span<const Value> options, TensorSpec& tensor) {
  const bool has_strides = std::ranges::count(options, "strides", &Value::keyword) > 0;
  for (const Value& option : options) {
    if (option.keyword == "strides") {
      tensor.layout = layout_with(tensor, option);
    } else if (option.keyword == "is_contiguous") {
      if (option.flag() || has_strides || tensor.shape.empty()) continue;
      tensor.layout = &*std::ranges::find(layout_kinds(), "sliced", &LayoutKind::name);
    } else if (option.keyword != "place") {
      throw Skip("tensor option " + (option.keyword.empty() ? "without a name" : option.keyword));
    }
  }
}

reference::Value attribute_of(const Value& value, const reference::Parameter& parameter) {
  using enum reference::Parameter::Kind;
  if (value.is_none() && parameter.fallback) return *parameter.fallback;
  switch (parameter.kind) {
    case flag: return value.flag();
    case integer: return value.integer();
    case integers: return value.integers();
    case word: return value.word();
    case dtype: return value.dtype();
    case number: break;
  }
  return std::visit([](auto held) { return reference::Value(held); }, value.number());
}

// Unlike in the case language, 2.0 is a float.
Dtype dtype_beside(const Value& number, Dtype beside) {
  if (is_float(beside) || number.is(Value::Kind::flag)) return beside;
  if (number.is(Value::Kind::real)) return Dtype::f32;
  return beside == Dtype::boolean ? Dtype::i64 : beside;
}

}  // namespace

Builder::Builder(std::int64_t run_seed) : first_seed_(first_seed(run_seed)) {}

const Builder::Node& Builder::node(const Value& x) const {
  x.require(x.is_tensor());
  return nodes_[x.whole];
}

Value Builder::add(Node added) {
  nodes_.push_back(std::move(added));
  return {Value::Kind::tensor, std::ssize(nodes_) - 1};
}

Value Builder::add_input(Dtype dtype, Shape shape) {
  TensorSpec spec{dtype, shape, &fill_kinds().front(), {}, unseeded, &layout_kinds().front()};
  return add({dtype, std::move(shape), std::move(spec), nodes_.size()});
}

void Builder::declare(Value& tensor) {
  const Shape sizes = reference::checked_shape(tensor.items.front().integers());
  tensor.whole = add_input(Value::of(tensor.text).dtype(), sizes).whole;
  apply_options(std::span(tensor.items).subspan(1), *nodes_.back().input);
  tensor.items.clear();
  declared_ = nodes_.size();
}

Value Builder::constant(Dtype dtype, Shape shape, std::vector<Number> values) {
  Value made = add_input(dtype, std::move(shape));
  fill(made, listed_values().name, std::move(values));
  return made;
}

Value Builder::scalar(Dtype dtype, const Value& number) {
  const Number given = number.number();
  if (dtype == Dtype::boolean) return constant(dtype, {}, {std::int64_t{number.real != 0}});
  const Number held = is_float(dtype) || number.is_whole()
                          ? given
                          : Value::of_real(std::trunc(number.real)).number();
  number.require(!find_fill_problem({dtype, {}, &listed_values(), {held}, 0, &layout_kinds()[0]}));
  return constant(dtype, {}, {held});
}

void Builder::type_operands(const reference::Op& op, Values& operands) {
  std::vector<Value*> data;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (op.operand(i).role == Operand::Role::data) data.push_back(&operands[i]);
  }
  const auto tensor = std::ranges::find_if(data, &Value::is_tensor);
  const Dtype beside = tensor != data.end() ? dtype(**tensor) : Dtype::boolean;
  for (Value* operand : data) {
    if (!operand->is_number()) continue;
    const Dtype type = dtype_beside(*operand, beside);
    // Paddle may keep such a number in a wider dtype, which no operand of ours can be.
    const double magnitude = std::abs(operand->real);
    operand->require(!is_float(type) || magnitude == 0 || !std::isfinite(magnitude) ||
                     (magnitude >= smallest_normal(type) && magnitude <= largest_finite(type)));
    *operand = scalar(type, *operand);
  }
  if (!op.traits.broadcasts || operands.size() != 2 || data.size() != 2) return;
  const auto has_no_axes = [&](const Value* x) { return node(*x).shape == Shape(); };
  if (has_no_axes(data[1])) std::swap(data[0], data[1]);
  const Dtype other = dtype(*data[1]);
  if (has_no_axes(data[0]) && !has_no_axes(data[1]) && is_float(dtype(*data[0])) && is_float(other))
    *data[0] = cast(*data[0], other);
}

// Paddle takes some calls that our ops do not define, so these must not become cases to refuse.
void Builder::require_defined(const Node& step, const Values& attributes) const {
  const reference::Op& op = *step.op;
  if (!op.takes(step.dtype)) throw Skip("dtype " + Value::of(step.dtype).text);
  if (step.operands.empty()) return;
  const bool lacks_axes = nodes_[step.operands.front()].shape == Shape() && op.name != "stack";
  for (std::size_t i = 0; i < attributes.size(); ++i) {
    if (lacks_axes && op.parameters[i].name == "axis" && step.attributes[i] != reference::Value())
      throw Skip("an axis of a tensor without axes");
    if (attributes[i].is_number() && !is_float(step.dtype))
      attributes[i].require(!std::holds_alternative<double>(step.attributes[i]));
  }
}

Value Builder::call(std::string_view op_name, const Values& arguments) {
  const reference::Op* op = reference::find_op(op_name);
  if (op == nullptr) throw std::logic_error(fmt::format("there is no op {}", op_name));
  if (++steps_ > max_steps) throw Skip("too many steps");

  Node step{.op = op};
  Values operands;
  std::vector<Value> attributes(op->parameters.size());
  for (const Value& argument : arguments) {
    const auto found =
        std::ranges::find(op->parameters, argument.keyword, &reference::Parameter::name);
    if (found != op->parameters.end()) {
      attributes[found - op->parameters.begin()] = argument;
    } else if (op->operand(operands.size()).count == Operand::Count::repeated) {
      argument.require(argument.is_list() && !argument.items.empty());
      operands = argument.items;
    } else {
      operands.push_back(argument);
    }
  }
  while (!operands.empty() && operands.back().is_none() &&
         op->operand(operands.size() - 1).count == Operand::Count::optional)
    operands.pop_back();
  type_operands(*op, operands);

  std::optional<Dtype> type;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Dtype given = dtype(operands[i]);
    if (op->operand(i).role == Operand::Role::data)
      type = reference::promote(type.value_or(given), given);
    step.operands.push_back(operands[i].whole);
    nodes_[operands[i].whole].is_read = true;
  }
  for (std::size_t i = 0; i < attributes.size(); ++i) {
    step.attributes.push_back(attribute_of(attributes[i], op->parameters[i]));
    if (const auto* stated = std::get_if<Dtype>(&step.attributes.back())) type = *stated;
  }
  step.dtype = type.value_or(Dtype::i64);
  require_defined(step, attributes);
  choose_fills(step, operands);
  return add(std::move(step));
}

Value Builder::shaped(Value x, Shape shape) {
  nodes_[x.whole].shape = reference::checked_shape(std::move(shape));
  return x;
}

Value Builder::moved(const Value& from, Value to, Shape shape) {
  nodes_[to.whole].source = node(from).source;
  to.origin = from.origin;
  return shaped(std::move(to), std::move(shape));
}

Value Builder::cast(const Value& x, Dtype dtype) {
  const std::optional<Shape> known = node(x).shape;
  if (known && node(x).dtype == dtype) return x;
  Value result = call("cast", {named("", x), named("dtype", Value::of(dtype))});
  return known ? moved(x, std::move(result), *known) : result;
}

Value Builder::reshape(const Value& x, const Shape& shape) {
  if (node(x).shape == shape) return x;
  return moved(x, call("reshape", {named("", x), named("shape", Value::of(shape))}), shape);
}

Value Builder::broadcast_to(const Value& x, const Shape& shape) {
  if (node(x).shape == shape) return x;
  return moved(x, call("broadcast_to", {named("", x), named("shape", Value::of(shape))}), shape);
}

Value Builder::transpose(const Value& x, const Integers& axes) {
  if (std::ranges::is_sorted(axes)) return x;
  Value result = call("transpose", {named("", x), named("axes", Value::of(axes))});
  if (!node(x).shape) return result;
  Shape sizes;
  for (const std::int64_t one : axes) sizes.push_back(size(x, one));
  return moved(x, std::move(result), std::move(sizes));
}

Shape Builder::shape(const Value& x) const {
  x.require(node(x).shape.has_value());
  return *node(x).shape;
}

std::int64_t Builder::axis(const Value& x, std::int64_t given) const {
  return static_cast<std::int64_t>(reference::resolve_axis(given, rank(x)));
}

std::int64_t Builder::size(const Value& x, std::int64_t given) const {
  return shape(x)[axis(x, given)];
}

Case Builder::finish(const Value& result) {
  // A case's results are the outputs that no step reads, in the order of their steps.
  std::int64_t previous = -1;
  for (const Value& one : result.elements()) {
    const bool is_result = node(one).op != nullptr && !node(one).is_read && one.whole > previous;
    previous = is_result
                   ? one.whole
                   : call("cast", {named("", one), named("dtype", Value::of(dtype(one)))}).whole;
  }
  result.require(previous >= 0);

  Case made;
  std::vector<std::string> names(nodes_.size());
  std::int64_t position = 0;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (nodes_[i].op == nullptr) continue;
    names[i] = fmt::format("t{}", made.steps.size() + 1);
    Step& step = made.steps.emplace_back(Step{{names[i]}, nodes_[i].op, {}, nodes_[i].attributes});
    for (const std::size_t operand : nodes_[i].operands) {
      std::optional<TensorSpec>& input = nodes_[operand].input;
      if (input && input->seed == unseeded) input->seed = first_seed_ + position;
      position += input ? 1 : 0;
      step.arguments.push_back(input ? Argument(*input) : names[operand]);
    }
  }
  made.steps.back().names.clear();
  return made;
}

std::vector<TensorSpec> Builder::declared() const {
  std::vector<TensorSpec> all;
  for (const Node& one : std::span(nodes_).first(declared_)) all.push_back(*one.input);
  return all;
}

}  // namespace lockstep::corpus::paddle
