#include "checker/framework/program_text.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace lockstep::checker {
namespace {

// Words and names have only letters, digits and underscores. So with single quotes in place of
// JSON's own, the whole fits in a string without escapes.
struct Json {
  std::string operator()(std::monostate /*none*/) const { return "null"; }
  std::string operator()(bool flag) const { return flag ? "true" : "false"; }
  std::string operator()(std::int64_t integer) const { return std::to_string(integer); }
  std::string operator()(const reference::Integers& list) const { return bracketed(list); }
  std::string operator()(const std::string& word) const { return '\'' + word + '\''; }
  std::string operator()(Dtype dtype) const { return (*this)(std::string(name(dtype))); }
  std::string operator()(double real) const {
    if (std::isfinite(real)) return real == 0 ? "-0.0" : fmt::to_string(real);
    return std::isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity";
  }
};

// Adds an item to the list or object that the text ends in.
void add(std::string& text, const auto&... pieces) {
  if (!text.empty() && text.back() != '[' && text.back() != '{' && text.back() != ':') text += ',';
  ((text += pieces), ...);
}

// The ending keeps a name apart from Python's own.
void add_variable(std::string& text, const std::string& name) { add(text, '\'', name, "_'"); }

// `add_argument` is called for each argument in turn.
void add_step(std::string& text, const corpus::Step& step, const auto& add_argument) {
  add(text, "['", step.op->name, "',{");
  for (std::size_t i = 0; const reference::Operand& operand : step.op->operands) {
    add(text, '\'', operand.name, "':");
    if (i >= step.arguments.size()) {
      text += "null";
    } else if (operand.count == reference::Operand::Count::repeated) {
      for (text += '['; i < step.arguments.size();) add_argument(step.arguments[i++]);
      text += ']';
    } else {
      add_argument(step.arguments[i++]);
    }
  }
  text += "},{";
  for (std::size_t i = 0; i < step.attributes.size(); ++i)
    add(text, '\'', step.op->parameters[i].name, "':", std::visit(Json(), step.attributes[i]));
  text += "},[";
  for (const std::string& name : step.names) add_variable(text, name);
  text += "]]";
}

}  // namespace

std::string program_text(const corpus::Program& program) {
  std::string inputs;
  std::size_t input_count = program.buffers.size();
  std::set<std::string> known;
  for (const corpus::Buffer& buffer : program.buffers) {
    add_variable(inputs, buffer.name);
    known.insert(buffer.name);
  }
  std::string text;
  text.reserve(256);
  text.append("[[").append(inputs).append("],[");
  for (const corpus::Step& step : program.steps) {
    add_step(text, step, [&](const corpus::Argument& argument) {
      const auto* name = std::get_if<std::string>(&argument);
      if (name != nullptr && known.contains(*name)) return add_variable(text, *name);
      const std::string number = std::to_string(input_count++);
      for (std::string* list : {&inputs, &text}) add(*list, "'t", number, '\'');
    });
    known.insert(step.names.begin(), step.names.end());
  }
  text.append("],[").append(inputs).append("],[");
  for (const std::string& name : program.unread_names()) add_variable(text, name);
  if (program.steps.back().names.empty()) add(text, "'*last'");
  text += "]]";
  return text;
}

}  // namespace lockstep::checker
