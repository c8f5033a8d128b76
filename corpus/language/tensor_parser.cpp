#include "corpus/language/tensor_parser.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "corpus/inputs/fill.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/inputs/npy.hpp"

namespace lockstep::corpus {
namespace {

// The entry of a table that the next word names. `what` is such as "a fill".
template <class Entry>
const Entry& parse_choice(Scanner& scanner, std::span<const Entry> table, std::string_view what) {
  const std::size_t column = scanner.column();
  const std::string_view name = scanner.word_view(what);
  const auto found = std::ranges::find(table, name, &Entry::name);
  if (found != table.end()) return *found;
  throw SyntaxError(column,
                    fmt::format("unknown {} '{}': choose from {}", what.substr(2), name,
                                fmt::join(table | std::views::transform(&Entry::name), ", ")));
}

Shape parse_shape(Scanner& scanner) {
  Shape shape;
  shape.reserve(4);
  scanner.expect('[');
  scanner.list_until(']', [&] {
    const std::size_t column = scanner.column();
    shape.push_back(scanner.integer());
    if (shape.back() < 0) throw SyntaxError(column, "a size cannot be negative");
    if (!is_within_limits(shape)) {
      throw SyntaxError(column,
                        fmt::format("a tensor has at most {} axes and 2^48 elements", max_rank));
    }
  });
  return shape;
}

void parse_fill_arguments(Scanner& scanner, char closing, TensorSpec& tensor) {
  scanner.list_until(closing, [&] { tensor.fill_arguments.push_back(scanner.number()); });
}

void parse_placement(Scanner& scanner, TensorSpec& tensor) {
  tensor.layout = &parse_layout(scanner);
  if (tensor.layout->argument == LayoutKind::Argument::none || !scanner.accept('(')) return;
  const std::size_t column = scanner.column();
  const std::int64_t given = scanner.integer();
  const std::int64_t rank = std::ssize(tensor.shape);
  if (tensor.layout->argument == LayoutKind::Argument::axis) {
    if (given < -rank || given >= rank) throw SyntaxError(column, "the tensor has no such axis");
    tensor.layout_argument = (given + rank) % rank;
  } else {
    if (given < 1 || given > 256) throw SyntaxError(column, "the offset must be from 1 to 256");
    tensor.layout_argument = given == 1 ? 0 : given;
  }
  scanner.expect(')');
}

void load_file(const std::string& path, std::optional<std::int64_t> hash, std::size_t column,
               TensorSpec& tensor) {
  try {
    tensor.file = std::make_shared<NpyFile>(read_npy(path, tensor.dtype, stored_shape(tensor)));
  } catch (const std::exception& error) {
    throw SyntaxError(column, error.what());
  }
  if (hash && *hash != tensor.file->hash)
    throw SyntaxError(column, path + " has changed: it does not match the hash");
  tensor.fill = &listed_values();
}

}  // namespace

Dtype parse_dtype(Scanner& scanner) {
  return parse_choice<DtypeInfo>(scanner, dtypes, "a dtype").dtype;
}

const LayoutKind& parse_layout(Scanner& scanner) {
  return parse_choice(scanner, layout_kinds(), "a layout");
}

TensorSpec parse_tensor(Scanner& scanner, std::int64_t default_seed) {
  const Dtype dtype = parse_dtype(scanner);
  TensorSpec tensor{dtype, parse_shape(scanner), &fill_kinds().front(),
                    {},    default_seed,         &layout_kinds().front()};
  if (!scanner.accept('(')) return tensor;

  constexpr std::array<std::string_view, 4> topics{"fill", "hash", "layout", "seed"};
  std::array<bool, topics.size()> is_seen{};
  std::size_t fill_column = 0;
  std::optional<std::string> path;
  std::optional<std::int64_t> hash;
  scanner.list_until(')', [&] {
    const std::size_t column = scanner.column();
    const std::string_view option = scanner.word_view("fill, values, file, layout or seed");
    scanner.expect('=');
    if (option == "fill") {
      tensor.fill = &parse_choice(scanner, fill_kinds(), "a fill");
      if (scanner.accept('(')) parse_fill_arguments(scanner, ')', tensor);
    } else if (option == "values") {
      tensor.fill = &listed_values();
      scanner.expect('[');
      parse_fill_arguments(scanner, ']', tensor);
    } else if (option == "file") {
      path = scanner.quoted();
    } else if (option == "hash" && path) {
      hash = scanner.integer();
    } else if (option == "layout") {
      parse_placement(scanner, tensor);
    } else if (option == "seed") {
      tensor.seed = scanner.integer();
    } else {
      throw SyntaxError(
          column,
          fmt::format("unknown option '{}': choose from fill, values, file, layout, seed", option));
    }
    const std::string_view topic = option == "values" || option == "file" ? "fill" : option;
    if (std::exchange(is_seen[std::ranges::find(topics, topic) - topics.begin()], true)) {
      throw SyntaxError(column, fmt::format("the tensor's {} is given twice", topic));
    }
    if (topic == "fill") fill_column = column;
  });
  if (path) {
    load_file(*path, hash, fill_column, tensor);
  } else if (const auto problem = find_fill_problem(tensor)) {
    throw SyntaxError(fill_column, *problem);
  }
  return tensor;
}

}  // namespace lockstep::corpus
