// Canonical text. Case IDs are hashes of it, so any change here renames stored cases.
#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "corpus/case.hpp"
#include "corpus/inputs/fill.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/inputs/npy.hpp"

namespace lockstep::corpus {
namespace {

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

// Adds to a text what goes in parentheses, which appear with the first part.
class Parenthesis {
 public:
  explicit Parenthesis(std::string& text) : text_(text) {}

  template <class... Pieces>
  void add(const Pieces&... pieces) {
    text_ += std::exchange(is_open_, true) ? ", " : "(";
    ((text_ += pieces), ...);
  }

  void close(std::string_view if_empty) { text_ += is_open_ ? ")" : if_empty; }

 private:
  std::string& text_;
  bool is_open_ = false;
};

void add_tensor(std::string& text, const TensorSpec& tensor, std::int64_t default_seed) {
  std::string arguments;
  for (const Number& number : tensor.fill_arguments)
    arguments.append(arguments.empty() ? "" : ",").append(std::visit(Spelling(), number));
  text.append(name(tensor.dtype)).append(bracketed(tensor.shape));
  Parenthesis options(text);
  if (tensor.file) {
    options.add(fmt::format("file=\"{}\", hash={}", tensor.file->path, tensor.file->hash));
  } else if (tensor.fill == &listed_values()) {
    options.add("values=[", arguments, "]");
  } else if (!arguments.empty()) {
    options.add("fill=", tensor.fill->name, "(", arguments, ")");
  } else if (tensor.fill != &fill_kinds().front()) {
    options.add("fill=", tensor.fill->name);
  }
  if (tensor.layout != &layout_kinds().front()) {
    options.add("layout=", tensor.layout->name);
    if (tensor.layout_argument != 0) text += fmt::format("({})", tensor.layout_argument);
  }
  if (tensor.fill->is_random && tensor.seed != default_seed)
    options.add("seed=", fmt::to_string(tensor.seed));
  options.close("");
}

}  // namespace

std::string value_text(const reference::Value& value) { return std::visit(Spelling(), value); }

std::string Case::text() const {
  std::string text;
  text.reserve(100);
  std::int64_t tensors = 0;
  for (const auto& [name, tensor] : buffers) {
    text.append(text.empty() ? "" : "; ").append("buffer ").append(name).append(" = ");
    add_tensor(text, tensor, tensors++);
  }
  for (const Step& step : steps) {
    if (!text.empty()) text += "; ";
    if (!step.names.empty()) text += fmt::format("{} = ", fmt::join(step.names, ", "));
    text += step.op->name;
    Parenthesis parts(text);
    for (const Argument& argument : step.arguments) {
      parts.add();
      const auto* tensor = std::get_if<TensorSpec>(&argument);
      tensor != nullptr ? add_tensor(text, *tensor, tensors++)
                        : void(text += std::get<std::string>(argument));
    }
    for (std::size_t i = 0; i < step.attributes.size(); ++i) {
      const reference::Parameter& parameter = step.op->parameters[i];
      if (step.attributes[i] != parameter.fallback)
        parts.add(parameter.name, "=", value_text(step.attributes[i]));
    }
    parts.close("()");
  }
  return text;
}

std::string signature(const reference::Op& op) {
  std::string text(op.name);
  Parenthesis parts(text);
  for (const reference::Operand& operand : op.operands) {
    constexpr std::array marks{"", "?", "..."};
    parts.add(operand.name, marks[static_cast<std::size_t>(operand.count)]);
  }
  for (const reference::Parameter& parameter : op.parameters)
    parts.add(parameter.name, "=", parameter.fallback ? value_text(*parameter.fallback) : "...");
  parts.close("()");
  return text;
}

}  // namespace lockstep::corpus
