#include <algorithm>

#include "corpus/inputs/fill.hpp"
#include "corpus/inputs/layout.hpp"

namespace lockstep::corpus {
namespace {

bool is_integer_in(const Number& number, std::int64_t low, std::int64_t high) {
  const auto* integer = std::get_if<std::int64_t>(&number);
  return integer != nullptr && *integer >= low && *integer <= high;
}

bool fits(const Number& number, Dtype dtype) {
  return is_float(dtype) || is_integer_in(number, lowest_integer(dtype), highest_integer(dtype));
}

}  // namespace

std::optional<std::string> find_fill_problem(const TensorSpec& tensor) {
  using enum FillKind::Arguments;
  const std::vector<Number>& arguments = tensor.fill_arguments;
  if (tensor.fill->arguments == none && arguments.empty()) return std::nullopt;
  const std::int64_t count = element_count(stored_shape(tensor));
  const auto unless = [&](bool holds, const std::string& rule) -> std::optional<std::string> {
    if (holds) return std::nullopt;
    return fmt::format("{} takes {}", tensor.fill->usage, rule);
  };
  const auto all = [&](auto test) { return std::ranges::all_of(arguments, test); };
  const auto is_element = [&](const Number& number) { return fits(number, tensor.dtype); };
  const auto is_small = [](const Number& number) {
    return is_integer_in(number, -max_elements, max_elements);
  };

  switch (tensor.fill->arguments) {
    case none: return unless(arguments.empty(), "no arguments");
    case element:
      return unless(arguments.size() == 1 && all(is_element),
                    fmt::format("one number that fits {}", name(tensor.dtype)));
    case elements:
      return unless(
          std::ssize(arguments) == count && all(is_element),
          fmt::format("{} numbers here, each of which fits {}", count, name(tensor.dtype)));
    case interval:
      return unless(
          arguments.size() == 2 && all(is_element) && all(is_small) && arguments[0] <= arguments[1],
          fmt::format("two integers in order, within {} and 2^48", name(tensor.dtype)));
    case share:
      return unless(arguments.size() == 1 &&
                        std::visit([](auto p) { return p >= 0 && p <= 1; }, arguments[0]),
                    "one number from 0 to 1");
    case length:
      return unless(arguments.size() == 1 && is_integer_in(arguments[0], 1, max_elements),
                    "one positive integer");
    case indices:
      return unless(
          all([&](const Number& number) { return is_integer_in(number, -count, count - 1); }),
          fmt::format("indices from {} to {} here", -count, count - 1));
  }
  return std::nullopt;
}

}  // namespace lockstep::corpus
