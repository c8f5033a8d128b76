#pragma once

#include <array>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace lockstep::checker {

// Each has a table in frameworks/. The second name is that of its package.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 4> frameworks{
    {{"torch", "torch"},
     {"paddle", "paddlepaddle"},
     {"onnxruntime", "onnxruntime"},
     {"numpy", "numpy"}}};

// The interpreter does not have the framework at all.
struct NotInstalled : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A framework as a target.
struct FrameworkSpec {
  // A declaration, and the Python expression that implements it.
  struct Row {
    std::string declaration;
    std::string call;
  };

  std::string name;
  std::string python = "python3";
  std::string mode;  // the plainest, if empty
  std::vector<Row> rows;
  std::vector<std::string> imports;
  std::string folder = ".";  // where those may be

  // Reads "torch,python=PATH,mode=compile". Gives nothing unless it starts with a framework's name.
  static std::optional<FrameworkSpec> parse(const std::string& target);

  // Takes the options after the first comma.
  void apply_options(const std::string& target);

  [[nodiscard]] std::string package() const;
};

}  // namespace lockstep::checker
