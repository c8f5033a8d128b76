#include "simulator/ptx/module.hpp"

#include "simulator/fault.hpp"
#include "simulator/ptx/declaration.hpp"
#include "simulator/ptx/inliner.hpp"
#include "simulator/ptx/kernel_parser.hpp"

namespace lockstep::sim::ptx {

Module::Module(std::string text) : text_(std::move(text)) {
  for (Lexer lexer(text_.c_str()); !lexer.peek().empty();) {
    if (lexer.accept(".entry")) {
      const std::string_view name = lexer.take();
      kernels_[name] = name.end();
      lexer.skip_definition();
    } else if (lexer.accept(".func")) {
      const char* start = lexer.peek().begin();
      if (lexer.accept("(")) {
        while (!lexer.accept(")")) lexer.take();
      }
      const std::string_view name = lexer.take();
      declared_.insert(name);
      if (lexer.skip_definition()) functions_[name] = start;
    } else if (lexer.accept(".section")) {
      lexer.skip_definition();
    } else if (lexer.accept(".file")) {
      const std::uint64_t number = lexer.take_integer();
      const std::string_view quoted = lexer.take();
      files_[number] = quoted.substr(1, quoted.size() - 2);
    } else if (starts_variable(lexer.peek())) {
      const Variable variable = parse_variable(lexer);
      variables_[variable.name] = variable;
    } else {
      lexer.take();
    }
  }
}

Kernel Module::parse(std::string_view kernel_name) const {
  const auto found = kernels_.find(kernel_name);
  if (found == kernels_.end()) unsupported("the PTX has no kernel {}", kernel_name);
  Kernel kernel = parse_kernel(found->second);
  inline_calls(*this, kernel, {});
  return kernel;
}

Kernel Module::parse_function(std::string_view name) const {
  return parse_kernel(functions_.at(name));
}

Kernel Module::parse_callable(std::string_view name) const {
  Kernel function = parse_function(name);
  inline_calls(*this, function, name);
  return function;
}

std::vector<std::string_view> Module::kernel_names() const {
  std::vector<std::string_view> names;
  names.reserve(kernels_.size());
  for (const auto& [name, text] : kernels_) names.push_back(name);
  return names;
}

std::string_view Module::path_of(SourceLine source) const {
  const auto found = files_.find(source.file);
  return found == files_.end() ? "" : found->second;
}

const Variable* Module::find_variable(std::string_view name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? nullptr : &found->second;
}

std::string Module::describe(SourceLine source) const {
  const std::string_view path = path_of(source);
  if (path.empty()) return {};
  // Without its folder, a message is the same wherever the library was built.
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), source.line);
}

}  // namespace lockstep::sim::ptx
