#include "corpus/paddle/import.hpp"

#include <algorithm>

#include "corpus/paddle/rules/rule.hpp"
#include "corpus/paddle/syntax.hpp"
#include "corpus/paddle/table.hpp"

namespace lockstep::corpus::paddle {
namespace {

using Kind = Value::Kind;

void declare_tensors(Value& value, Builder& builder) {
  if (value.is_tensor()) return builder.declare(value);
  if (value.is(Kind::complex)) throw Skip("a complex number");
  if (value.is(Kind::name) || value.is(Kind::call)) throw Skip("the value " + value.text);
  for (Value& item : value.items) declare_tensors(item, builder);
}

void set_origin(Value& value, const std::string& parameter) {
  value.origin = parameter;
  value.keyword.clear();
  for (Value& item : value.items) set_origin(item, parameter);
}

// A value for each of the API's parameters, as Python binds them.
Values bind_arguments(const Api& api, Values arguments) {
  const std::vector<Parameter>& parameters = api.parameters;
  std::vector<std::optional<Value>> given(parameters.size());
  std::size_t next = 0;
  for (Value& argument : arguments) {
    if (argument.keyword.empty() && next < parameters.size() && parameters[next].takes_the_rest) {
      if (!given[next]) given[next] = Value::of(Values());
      given[next]->items.push_back(std::move(argument));
      continue;
    }
    const bool is_positional = argument.keyword.empty();
    const std::size_t position =
        is_positional ? next++
                      : std::ranges::find(parameters, argument.keyword, &Parameter::name) -
                            parameters.begin();
    if (position >= parameters.size())
      throw Skip(is_positional ? "too many arguments" : "unknown argument " + argument.keyword);
    if (given[position]) throw Skip("repeated argument " + parameters[position].name);
    given[position] = std::move(argument);
  }
  Values bound;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!given[i] && !parameters[i].fallback) throw Skip("missing argument " + parameters[i].name);
    if (!given[i]) given[i] = parameters[i].fallback;
    Value& value = bound.emplace_back(std::move(*given[i]));
    // One list stands for its items.
    if (parameters[i].takes_the_rest && value.items.size() == 1 && value.items[0].is_list())
      value = Value(value.items[0]);
    set_origin(value, parameters[i].name);
  }
  return bound;
}

class Evaluator {
 public:
  Evaluator(const Api& api, Values arguments, Builder& builder)
      : api_(api), arguments_(std::move(arguments)), builder_(builder) {}

  Value result() {
    const Value* obstacle = nullptr;
    const Value* uncovered = nullptr;
    for (const Mapping& mapping : api_.mappings) {
      obstacle = find_unmet(mapping);
      if (obstacle != nullptr) continue;
      uncovered = find_uncovered(mapping);
      if (uncovered != nullptr) continue;
      for (const Value& preparation : mapping.preparations) evaluate(preparation);
      return evaluate(mapping.result);
    }
    (uncovered != nullptr ? uncovered : obstacle)->refuse();
  }

 private:
  [[nodiscard]] const Value& argument(const std::string& name) const {
    const auto found = std::ranges::find(arguments_, name, &Value::origin);
    if (found == arguments_.end())
      throw std::logic_error(fmt::format("{} has no parameter {}", api_.own_name, name));
    return *found;
  }

  [[nodiscard]] bool meets(const Value& value, const Value& condition) const {
    if (!condition.is(Kind::name)) return value.equals(condition);
    if (condition.text == "Flag") return value.is(Kind::flag);
    if (condition.text == "Number") return value.is_number();
    if (!value.is_tensor()) return false;
    if (condition.text == "Floats") return is_float(builder_.dtype(value));
    if (condition.text == "Vector") return builder_.rank(value) == 1;
    if (condition.text == "Tensor") return true;
    return builder_.dtype(value) == Value::of(condition.text).dtype();
  }

  [[nodiscard]] const Value* find_unmet(const Mapping& mapping) const {
    for (const Value& condition : mapping.conditions) {
      if (!meets(argument(condition.keyword), condition)) return &argument(condition.keyword);
    }
    return nullptr;
  }

  // No argument is dropped: one that a mapping does not account for must have its default.
  [[nodiscard]] const Value* find_uncovered(const Mapping& mapping) const {
    for (std::size_t i = 0; const Parameter& parameter : api_.parameters) {
      const Value& value = arguments_[i++];
      if (std::ranges::count(mapping.covered, parameter.name) == 0 &&
          !(parameter.fallback && value.equals(*parameter.fallback)))
        return &value;
    }
    return nullptr;
  }

  Value evaluate(const Value& expression) {
    if (is_parameter(expression)) return argument(expression.text);
    Value value = expression;
    for (Value& item : value.items) item = named(item.keyword, evaluate(item));
    if (!value.is(Kind::call)) return value;
    if (const Rule* rule = find_rule(value.text))
      return named("", rule->apply(builder_, value.items));
    return builder_.call(value.text == "$" ? api_.own_name : value.text, value.items);
  }

  const Api& api_;
  Values arguments_;
  Builder& builder_;
};

}  // namespace

bool is_line(std::string_view text) {
  const std::size_t start = text.find_first_not_of(" \t\f\v");
  return start != std::string_view::npos && text.substr(start).starts_with("paddle.");
}

std::string compact_line(std::string_view line) {
  std::string compact;
  char quote = 0;
  for (const char c : line) {
    if (quote == 0 && c == '#') break;
    if (c == quote || (quote == 0 && (c == '"' || c == '\''))) quote = quote == 0 ? c : '\0';
    if (quote != 0 || std::isspace(static_cast<unsigned char>(c)) == 0) compact += c;
  }
  return compact;
}

std::variant<Mapped, Unmapped> import_line(std::string_view line, std::int64_t run_seed) {
  Value call = parse_call(line);
  const Api* api = find_api(call.text);
  if (api == nullptr) return Unmapped{call.text, "unknown API"};
  try {
    Builder builder(run_seed);
    for (Value& argument : call.items) declare_tensors(argument, builder);
    const Value result =
        Evaluator(*api, bind_arguments(*api, std::move(call.items)), builder).result();
    Case test_case = builder.finish(result);
    return Mapped{std::move(test_case), builder.declared()};
  } catch (const Skip& skip) {
    return Unmapped{call.text, skip.what()};
  } catch (const reference::InvalidCall&) {
    return Unmapped{call.text, "invalid call"};
  } catch (const reference::BeyondLimits&) {
    return Unmapped{call.text, "beyond Lockstep's limits"};
  }
}

}  // namespace lockstep::corpus::paddle
