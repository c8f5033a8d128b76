// Runs lines as they are written on real Paddle, and compares with the cases that they map to.
#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>
#include <regex>

#include "checker/judge/compare.hpp"
#include "corpus/inputs/fill.hpp"
#include "corpus/paddle/import.hpp"
#include "corpus/paddle/value.hpp"
#include "corpus/program.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

using corpus::paddle::Mapped;
using nlohmann::json;

constexpr std::int64_t most_elements = 1 << 20;

struct Trial {
  std::string line;
  Mapped mapped;
};

struct Tally {
  int confirmed = 0;
  int invalid = 0;  // to both
  int lenient = 0;  // invalid to us, where Paddle checks little because a tensor is empty
  int large = 0;
  std::vector<std::pair<std::string, std::string>> refused;  // lines, with Paddle's error
};

std::vector<Trial> small_trials(const Words& lines, Tally& tally) {
  std::vector<Trial> trials;
  for (const std::string& line : lines) {
    auto imported = corpus::paddle::import_line(line);
    auto* mapped = std::get_if<Mapped>(&imported);
    if (mapped == nullptr) continue;
    std::int64_t elements = 0;
    for (const auto& tensor : mapped->tensors) elements += element_count(tensor.shape);
    elements <= most_elements ? trials.push_back({line, std::move(*mapped)}) : void(++tally.large);
  }
  return trials;
}

std::string bytes_of(const Mapped& mapped) {
  std::string all;
  for (const corpus::TensorSpec& spec : mapped.tensors) {
    const std::vector<Word> words = words_of(corpus::generate(spec));
    const std::size_t start = all.size();
    all.resize(start + words.size() * size_of(spec.dtype));
    pack(spec.dtype, words, reinterpret_cast<std::byte*>(all.data() + start));
  }
  return all;
}

bool has_empty_tensor(const Mapped& mapped) {
  return std::ranges::any_of(mapped.tensors,
                             [](const auto& tensor) { return element_count(tensor.shape) == 0; });
}

// Nothing if the call is invalid.
std::optional<reference::Outputs> expected_of(const corpus::Case& test_case) {
  const corpus::Program program{test_case.steps, {}};
  std::vector<reference::Tensor> inputs;
  for (const corpus::Argument& input : program.inputs())
    inputs.push_back(corpus::generate(std::get<corpus::TensorSpec>(input)).stored());
  try {
    return program.expect(inputs);
  } catch (const reference::InvalidCall&) {
    return std::nullopt;
  }
}

// The question is what Paddle means, not how accurate it is: it keeps attributes in f32, and
// composes many functions from others.
reference::Output with_leeway(reference::Output output) {
  if (output.exact) return output;
  double total = 0;
  for (const double value : values_of(output)) total += std::isfinite(value) ? std::abs(value) : 0;
  const double typical = total / static_cast<double>(element_count(output.shape));
  const double share = is_float(output.dtype) ? std::max(1e-5, 4 * unit_roundoff(output.dtype)) : 0;
  output.zero_sign_is_free = true;
  output.estimate = [=, strict = output.estimate](Range range, auto values, auto bounds) {
    strict(range, values, bounds);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (std::isfinite(values[i])) bounds[i] += share * (std::abs(values[i]) + typical);
    }
  };
  return output;
}

// Where we select a zero, Paddle may multiply by one.
void ignore_signs_of_zero(const reference::Tensor& expected, std::vector<Word>& actual) {
  const std::vector<Word> wanted = words_of(expected);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (to_real(expected.dtype(), wanted[i]) == 0 && to_real(expected.dtype(), actual[i]) == 0)
      actual[i] = wanted[i];
  }
}

std::string difference(const reference::Outputs& expected, const json& results,
                       std::string_view bytes) {
  if (results.size() != expected.size())
    return fmt::format("expected {} results, got {}", expected.size(), results.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Dtype dtype = corpus::paddle::Value::of(results[i]["dtype"].get<std::string>()).dtype();
    const Shape shape = results[i]["shape"];
    if (dtype != expected[i].dtype || shape != expected[i].shape) {
      return fmt::format("expected {}{}, got {}{}", name(expected[i].dtype),
                         bracketed(expected[i].shape), name(dtype), bracketed(shape));
    }
    std::vector<Word> words(element_count(shape));
    unpack(dtype, reinterpret_cast<const std::byte*>(bytes.data()), 1, words);
    bytes.remove_prefix(words.size() * size_of(dtype));
    if (expected[i].exact && is_float(dtype)) ignore_signs_of_zero(*expected[i].exact, words);
    Hasher digest;
    const checker::Comparison comparison = checker::compare(
        with_leeway(expected[i]), reference::Tensor::from_words(dtype, shape, std::move(words)),
        fmt::format("result {}", i), reference::block_size, digest);
    if (!comparison.findings.empty()) return comparison.findings.front().message;
  }
  return "";
}

Tally confirm(const Words& lines) {
  Tally tally;
  const std::vector<Trial> trials = small_trials(lines, tally);
  Sandbox box;
  std::string jobs;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    box.write(std::to_string(i), bytes_of(trials[i].mapped));
    jobs += json{{"line", trials[i].line}, {"path", std::to_string(i)}}.dump() + "\n";
  }
  box.write("jobs", jobs);
  std::istringstream replies(box.shell("'" SOURCE_DIR "/.conda/frameworks/bin/python' '" SOURCE_DIR
                                       "/tests/frameworks/run_paddle_lines.py' < jobs")
                                 .out);
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const auto& [line, mapped] = trials[i];
    json reply;
    replies >> reply;
    if (reply.contains("large")) {
      ++tally.large;
      continue;
    }
    std::string problem = "Paddle takes a call that is invalid to us";
    try {
      const std::optional<reference::Outputs> expected = expected_of(mapped.test_case);
      if (reply.contains("error")) {
        expected ? void(tally.refused.emplace_back(line, reply["error"])) : void(++tally.invalid);
        continue;
      }
      if (!expected && has_empty_tensor(mapped)) {
        ++tally.lenient;
        continue;
      }
      if (expected) problem = difference(*expected, reply["results"], box.read(std::to_string(i)));
    } catch (const reference::BeyondLimits& error) {
      problem = error.what();
    }
    tally.confirmed += problem.empty() ? 1 : 0;
    if (!problem.empty()) FAIL_CHECK(line << "\n" << mapped.test_case.text() << "\n" << problem);
  }
  return tally;
}

}  // namespace

// PADDLE_LINES names another file than ours.
TEST_CASE("Paddle's lines mean on real Paddle what their cases mean", "[.][frameworks]") {
  const char* other = std::getenv("PADDLE_LINES");
  corpus::CaseFile file(other != nullptr ? other : SOURCE_DIR "/tests/corpus/paddle_lines.txt");
  Words lines;
  while (const std::optional<corpus::CaseLine> line = file.next()) {
    if (line->is_paddle && std::holds_alternative<corpus::Case>(line->meaning))
      lines.push_back(line->text);
  }
  const Tally written = confirm(lines);

  // Paddle has few CPU kernels for 16-bit floats.
  Words wider;
  for (const auto& [line, error] : written.refused)
    wider.push_back(std::regex_replace(line, std::regex("b?float16"), "float32"));
  const Tally widened = confirm(wider);
  for (const auto& [line, error] : widened.refused) fmt::println("refused: {}\n  {}", line, error);
  fmt::println(
      "{} mapped lines: {} confirmed, {} more in f32, {} invalid to both, {} empty and invalid to "
      "us alone, {} refused by "
      "Paddle alone, {} too large",
      lines.size(), written.confirmed, widened.confirmed, written.invalid, written.lenient,
      widened.refused.size(), written.large + widened.large);
  CHECK(written.confirmed > 0);
  if (other == nullptr) CHECK(written.confirmed + widened.confirmed == std::ssize(lines));
}

}  // namespace lockstep::test
