#include "checker/run/selection.hpp"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

namespace lockstep::checker {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Selection, suites, cases, files, ops, dtypes, seed, accuracies,
                                   repeat)

std::vector<Selection::Source> Selection::sources() const {
  std::vector<Source> all;
  for (const std::string& name : cases) all.push_back({Source::Kind::single, name});
  for (const std::string& name : files) all.push_back({Source::Kind::file, name});
  for (const std::string& name : suites) all.push_back({Source::Kind::suite, name});
  if (all.empty()) all.push_back({Source::Kind::suite, "default"});
  return all;
}

bool Selection::keeps(const corpus::Case& test_case) const {
  const auto has_any = [](const std::vector<std::string>& wanted,
                          const std::vector<std::string_view>& names) {
    return std::ranges::find_first_of(wanted, names) != wanted.end();
  };
  return (ops.empty() || has_any(ops, ops_of(test_case))) &&
         (dtypes.empty() || has_any(dtypes, dtypes_of(test_case)));
}

std::string Selection::json() const {
  // A file has one name, however it was given and wherever the checkout is.
  Selection portable = *this;
  for (std::string& file : portable.files) {
    file = std::filesystem::absolute(file).lexically_normal().lexically_proximate(
        std::filesystem::current_path());
  }
  return nlohmann::json(portable).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Selection Selection::from_json(const std::string& text) { return nlohmann::json::parse(text); }

std::vector<std::string_view> ops_of(const corpus::Case& test_case) {
  std::vector<std::string_view> names;
  for (const corpus::Step& step : test_case.steps) names.push_back(step.op->name);
  return names;
}

std::vector<std::string_view> dtypes_of(const corpus::Case& test_case) {
  std::vector<std::string_view> names;
  for (const corpus::Buffer& buffer : test_case.buffers) names.push_back(name(buffer.tensor.dtype));
  for (const corpus::Step& step : test_case.steps) {
    for (const Dtype dtype : step.stated_dtypes()) names.push_back(name(dtype));
  }
  return names;
}

}  // namespace lockstep::checker
