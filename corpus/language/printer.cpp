// Canonical text. Case IDs are hashes of it, so any change here renames stored cases.
#include <fmt/ranges.h>

#include <cmath>

#include "corpus/case.hpp"
#include "corpus/inputs/fill.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/inputs/npy.hpp"

namespace lockstep::corpus {
namespace {

using Parts = std::vector<std::string>;

struct Spelling {
  std::string operator()(std::monostate /*none*/) const { return "none"; }
  std::string operator()(bool flag) const { return flag ? "true" : "false"; }
  std::string operator()(std::int64_t integer) const { return fmt::to_string(integer); }
  std::string operator()(const std::string& word) const { return word; }
  std::string operator()(Dtype dtype) const { return std::string(name(dtype)); }
  std::string operator()(const reference::Integers& list) const { return bracketed(list); }
  std::string operator()(double real) const {
    if (std::isnan(real)) return "nan";
    return real == 0 ? "-0.0" : fmt::to_string(real);
  }
};

std::string call_text(std::string_view name, const Parts& parts) {
  return fmt::format("{}({})", name, fmt::join(parts, ", "));
}

std::string tensor_text(const TensorSpec& tensor, std::int64_t default_seed) {
  Parts options;
  Parts arguments;
  for (const Number& number : tensor.fill_arguments) {
    arguments.push_back(std::visit(Spelling(), number));
  }
  if (tensor.file) {
    options.push_back(fmt::format("file=\"{}\", hash={}", tensor.file->path, tensor.file->hash));
  } else if (tensor.fill == &listed_values()) {
    options.push_back(fmt::format("values=[{}]", fmt::join(arguments, ",")));
  } else if (!arguments.empty()) {
    options.push_back(fmt::format("fill={}({})", tensor.fill->name, fmt::join(arguments, ",")));
  } else if (tensor.fill != &fill_kinds().front()) {
    options.push_back(fmt::format("fill={}", tensor.fill->name));
  }
  if (tensor.layout != &layout_kinds().front()) {
    options.push_back(fmt::format("layout={}", tensor.layout->name));
    if (tensor.layout_argument != 0) options.back() += fmt::format("({})", tensor.layout_argument);
  }
  if (tensor.fill->is_random && tensor.seed != default_seed) {
    options.push_back(fmt::format("seed={}", tensor.seed));
  }
  const std::string type = std::string(name(tensor.dtype)) + bracketed(tensor.shape);
  return options.empty() ? type : call_text(type, options);
}

}  // namespace

std::string value_text(const reference::Value& value) { return std::visit(Spelling(), value); }

std::string Case::text() const {
  Parts texts;
  std::int64_t tensors = 0;
  for (const auto& [name, tensor] : buffers)
    texts.push_back(fmt::format("buffer {} = {}", name, tensor_text(tensor, tensors++)));
  for (const Step& step : steps) {
    Parts parts;
    for (const Argument& argument : step.arguments) {
      const auto* tensor = std::get_if<TensorSpec>(&argument);
      parts.push_back(tensor != nullptr ? tensor_text(*tensor, tensors++)
                                        : std::get<std::string>(argument));
    }
    for (std::size_t i = 0; i < step.attributes.size(); ++i) {
      const reference::Parameter& parameter = step.op->parameters[i];
      if (step.attributes[i] == parameter.fallback) continue;
      parts.push_back(fmt::format("{}={}", parameter.name, value_text(step.attributes[i])));
    }
    const std::string call = call_text(step.op->name, parts);
    texts.push_back(step.names.empty() ? call
                                       : fmt::format("{} = {}", fmt::join(step.names, ", "), call));
  }
  return fmt::to_string(fmt::join(texts, "; "));
}

std::string signature(const reference::Op& op) {
  Parts parts;
  for (const reference::Operand& operand : op.operands) {
    constexpr std::array marks{"", "?", "..."};
    parts.push_back(
        fmt::format("{}{}", operand.name, marks[static_cast<std::size_t>(operand.count)]));
  }
  for (const reference::Parameter& parameter : op.parameters) {
    parts.push_back(fmt::format("{}={}", parameter.name,
                                parameter.fallback ? value_text(*parameter.fallback) : "..."));
  }
  return call_text(op.name, parts);
}

}  // namespace lockstep::corpus
