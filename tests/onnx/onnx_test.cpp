// The reference against answers that we did not write. `make test-onnx` exports them.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "corpus/language/scanner.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

// Floats get ONNX's own tolerance, since it computed them in their dtype.
void check_output(const reference::Output& ours, const nlohmann::json& theirs) {
  CHECK(name(ours.dtype) == theirs["dtype"].get<std::string>());
  REQUIRE(ours.shape == theirs["shape"].get<Shape>());
  Reals answers;
  for (const auto& text : theirs["values"])
    answers.push_back(std::strtod(text.get<std::string>().c_str(), nullptr));
  if (!is_float(ours.dtype)) {
    CHECK(accepts(ours, answers));
    return;
  }
  const double tolerance = ours.dtype == Dtype::bf16 ? 0x1p-7 : 1e-3;
  CHECK(std::ranges::equal(values_of(ours), answers, [&](double value, double answer) {
    if (!std::isfinite(answer)) return std::isnan(answer) ? std::isnan(value) : value == answer;
    return std::abs(value - answer) <= 1e-7 + tolerance * std::abs(answer);
  }));
}

}  // namespace

TEST_CASE("The reference agrees with ONNX's node conformance data", "[.][onnx]") {
  const auto cases = nlohmann::json::parse(std::ifstream(BUILD_DIR "/onnx.json"));
  std::map<std::string, int> counts;
  for (const auto& [title, entry] : cases.items()) {
    INFO(title);
    if (entry.contains("left_out")) {
      ++counts[entry["left_out"].get<std::string>()];
      continue;
    }
    reference::Outputs ours;
    try {
      ours = expect(entry["case"].get<std::string>());
    } catch (const reference::InvalidCall& error) {
      fmt::println("{}: {}", title, error.what());
      ++counts["a call that is invalid here"];
      continue;
    } catch (const corpus::SyntaxError&) {
      ++counts["an attribute, operand or rank that we lack"];
      continue;
    }
    for (std::size_t i = 0; i < ours.size(); ++i) check_output(ours[i], entry["outputs"].at(i));
    ++counts["compared"];
  }
  fmt::println("{}", fmt::join(counts, "\n"));
  CHECK(counts["compared"] == 589);
}

}  // namespace lockstep::test
