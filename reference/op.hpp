#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <variant>

#include "reference/output.hpp"

namespace lockstep::reference {

using Integers = std::vector<std::int64_t>;

// An attribute's value. The first alternative is `none`.
using Value =
    std::variant<std::monostate, bool, std::int64_t, double, Integers, std::string, Dtype>;

struct Parameter {
  enum class Kind : std::uint8_t { flag, integer, number, integers, word, dtype };

  std::string_view name;
  Kind kind;
  std::optional<Value> fallback;  // required if there is none; may be `none` if this is
};

struct Operand {
  enum class Role : std::uint8_t { data, mask, index };
  enum class Count : std::uint8_t { one, optional, repeated };  // the last two at the end only

  std::string_view name;
  Role role = Role::data;
  std::vector<const char*> fills;  // for suites, where most random values would be of no use
  Count count = Count::one;
};

// One way to call an op on a first operand of a given shape. Suites include the invalid ones too.
struct Form {
  struct Input {
    Shape shape;
    std::string fill;  // the suite's choice, if empty
  };

  std::string attributes;       // as a case writes them
  std::optional<Shape> others;  // the shape of the other operands, if not the same
  std::vector<Input> inputs;    // all of the operands, where that is not enough
};

using Forms = std::vector<Form>;

enum class Domain : std::uint8_t { all, numbers, floats, integers, integers_and_bool };

// What an op's cases should stress, beyond the dtypes, shapes and layouts that all get.
struct Traits {
  bool broadcasts = false;   // operands may differ in shape, and data operands in dtype
  bool accumulates = false;  // long inputs need fills whose sum is exact in any order
  bool compacts = false;     // the output's shape depends on where the last operand is non-zero
  bool is_costly = false;    // an element takes so long that suites keep to modest sizes
  bool scatters = false;     // updates may meet in any order, so a right result may vary

  // Over a short range of its operands, each result is extreme at an end of that range or at zero.
  bool is_monotonic = false;
  bool has_poles = false;    // other than at zero
  bool is_composed = false;  // a user defined it, and its reference does all its work at once
};

class Call;

// All that Lockstep knows of an op.
struct Op {
  std::string_view name;
  std::string_view summary;
  std::vector<Operand> operands;
  std::vector<Parameter> parameters;
  Domain domain = Domain::all;  // of its data operands
  Traits traits;
  std::function<Outputs(const Call&)> define;
  std::function<Forms(const Shape&)> forms;

  [[nodiscard]] bool takes(Dtype dtype) const;
  [[nodiscard]] const Operand& operand(std::size_t position) const {
    return operands[position < operands.size() ? position : operands.size() - 1];
  }
};

using Ops = std::vector<Op>;

// In order of name.
const Ops& all_ops();
const Op* find_op(std::string_view name);

// A call that every target must refuse.
struct InvalidCall : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A call that may be valid, but is past Lockstep's own limits.
struct BeyondLimits : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr std::int64_t max_outputs = 4096;

template <class... Arguments>
void require(bool condition, fmt::format_string<Arguments...> reason, Arguments&&... arguments) {
  if (!condition) throw InvalidCall(fmt::format(reason, std::forward<Arguments>(arguments)...));
}

class Call {
 public:
  // There is an attribute for each of the op's parameters, in order.
  Call(const Op& op, std::vector<Tensor> inputs, std::span<const Value> attributes)
      : op_(op), inputs_(std::move(inputs)), attributes_(attributes) {}

  // What the outputs must be. Throws InvalidCall or BeyondLimits.
  [[nodiscard]] Outputs expect() const;

  [[nodiscard]] const Tensor& input(std::size_t position) const { return inputs_.at(position); }
  [[nodiscard]] const std::vector<Tensor>& inputs() const { return inputs_; }
  [[nodiscard]] const Value& attribute(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const { return attribute(name).index() != 0; }
  [[nodiscard]] double real(std::string_view name) const;
  [[nodiscard]] std::vector<double> reals() const;  // all attributes, which must be numbers

  template <class T>
  [[nodiscard]] const T& get(std::string_view name) const {
    return std::get<T>(attribute(name));
  }

 private:
  const Op& op_;
  std::vector<Tensor> inputs_;
  std::span<const Value> attributes_;
};

}  // namespace lockstep::reference
