#include "checker/framework/program_text.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <set>

namespace lockstep::checker {
namespace {

using Texts = std::vector<std::string>;

// Words and names have only letters, digits and underscores, so they need no escapes.
struct Json {
  std::string operator()(std::monostate /*none*/) const { return "null"; }
  std::string operator()(bool flag) const { return flag ? "true" : "false"; }
  std::string operator()(std::int64_t integer) const { return std::to_string(integer); }
  std::string operator()(const reference::Integers& list) const { return bracketed(list); }
  std::string operator()(const std::string& word) const { return '"' + word + '"'; }
  std::string operator()(Dtype dtype) const { return (*this)(std::string(name(dtype))); }
  std::string operator()(double real) const {
    if (std::isfinite(real)) return real == 0 ? "-0.0" : fmt::to_string(real);
    return std::isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity";
  }
};

std::string list(const Texts& texts) { return fmt::format("[{}]", fmt::join(texts, ",")); }

// The ending keeps a name apart from Python's own.
std::string variable(const std::string& name) { return Json()(name + "_"); }

std::string step_text(const corpus::Step& step, const Texts& arguments) {
  Texts operands;
  for (std::size_t i = 0; const reference::Operand& operand : step.op->operands) {
    const bool is_list = operand.count == reference::Operand::Count::repeated;
    operands.push_back(fmt::format("\"{}\":{}", operand.name,
                                   i >= arguments.size() ? "null"
                                   : is_list ? list({arguments.begin() + i, arguments.end()})
                                             : arguments[i]));
    ++i;
  }
  Texts attributes;
  for (std::size_t i = 0; i < step.attributes.size(); ++i)
    attributes.push_back(fmt::format("\"{}\":{}", step.op->parameters[i].name,
                                     std::visit(Json(), step.attributes[i])));
  Texts names;
  for (const std::string& name : step.names) names.push_back(variable(name));
  return fmt::format("[\"{}\",{{{}}},{{{}}},{}]", step.op->name, fmt::join(operands, ","),
                     fmt::join(attributes, ","), list(names));
}

}  // namespace

std::string program_text(const corpus::Program& program) {
  Texts inputs;
  Texts buffers;
  std::set<std::string> known;
  for (const corpus::Buffer& buffer : program.buffers) {
    inputs.push_back(variable(buffer.name));
    buffers.push_back(variable(buffer.name));
    known.insert(buffer.name);
  }
  Texts steps;
  for (const corpus::Step& step : program.steps) {
    Texts arguments;
    for (const corpus::Argument& argument : step.arguments) {
      const auto* name = std::get_if<std::string>(&argument);
      arguments.push_back(name != nullptr && known.contains(*name)
                              ? variable(*name)
                              : inputs.emplace_back(fmt::format("\"t{}\"", inputs.size())));
    }
    steps.push_back(step_text(step, arguments));
    known.insert(step.names.begin(), step.names.end());
  }
  Texts results;
  for (const std::string& name : program.unread_names()) results.push_back(variable(name));
  if (program.steps.back().names.empty()) results.emplace_back("\"*last\"");
  return list({list(inputs), list(buffers), list(steps), list(results)});
}

}  // namespace lockstep::checker
