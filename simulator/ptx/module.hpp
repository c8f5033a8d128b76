#pragma once

#include <unordered_map>

#include "simulator/ptx/syntax.hpp"

namespace lockstep::sim::ptx {

// An index of one PTX file. Kernels are parsed on request, since a run uses few of them.
class Module {
 public:
  explicit Module(std::string text);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  [[nodiscard]] Kernel parse(std::string_view kernel_name) const;
  [[nodiscard]] bool has_function(std::string_view name) const { return functions_.contains(name); }
  [[nodiscard]] Kernel parse_function(std::string_view name) const;
  [[nodiscard]] bool declares_function(std::string_view name) const {
    return declared_.contains(name);
  }

  // A function with its own calls inlined, and its parameters in local memory.
  [[nodiscard]] Kernel parse_callable(std::string_view name) const;

  [[nodiscard]] std::vector<std::string_view> kernel_names() const;
  [[nodiscard]] const Variable* find_variable(std::string_view name) const;

  // As in "scan.cu:12"; empty without line information.
  [[nodiscard]] std::string describe(SourceLine source) const;
  [[nodiscard]] std::string_view path_of(SourceLine source) const;

 private:
  std::string text_;
  std::unordered_map<std::string_view, const char*> kernels_;
  std::unordered_map<std::string_view, const char*> functions_;
  std::set<std::string_view> declared_;
  std::unordered_map<std::string_view, Variable> variables_;
  std::unordered_map<std::uint64_t, std::string_view> files_;
};

}  // namespace lockstep::sim::ptx
