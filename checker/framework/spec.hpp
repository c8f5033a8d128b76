#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace lockstep::checker {

// Each has a table in frameworks/. The second name is that of its package.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 4> frameworks{
    {{"torch", "torch"},
     {"paddle", "paddlepaddle"},
     {"onnxruntime", "onnxruntime"},
     {"numpy", "numpy"}}};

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

  [[nodiscard]] std::string package() const;
};

}  // namespace lockstep::checker
