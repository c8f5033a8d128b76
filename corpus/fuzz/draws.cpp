#include "corpus/fuzz/draws.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "corpus/editing/tensors.hpp"
#include "corpus/inputs/layout.hpp"

namespace lockstep::corpus {
namespace {

using reference::Integers;
using reference::Parameter;
using reference::Value;

constexpr double infinity = std::numeric_limits<double>::infinity();

Number whole_if_possible(double real) {
  if (std::abs(real) < 0x1p53 && real == std::trunc(real)) return static_cast<std::int64_t>(real);
  return real;
}

Number draw_real(Chooser& chooser) {
  const auto digits = static_cast<double>(draw_between(-40, 160, chooser));
  return whole_if_possible(digits / chooser.among(std::array{1.0, 8.0, 10.0, 100.0, 1e3, 1e6}));
}

Number draw_element(Dtype dtype, Chooser& chooser) {
  if (!is_float(dtype)) {
    const std::int64_t lowest = lowest_integer(dtype);
    const std::int64_t highest = highest_integer(dtype);
    return chooser.among(
        std::array{lowest, highest, std::clamp(draw_between(-9, 9, chooser), lowest, highest)});
  }
  if (one_in(2, chooser)) return draw_real(chooser);
  const double edge = chooser.among(std::array{0.0, infinity, std::nan(""), largest_finite(dtype),
                                               smallest_normal(dtype), smallest_subnormal(dtype)});
  return one_in(2, chooser) ? Number(-edge) : whole_if_possible(edge);
}

std::vector<Number> draw_fill_arguments(const FillKind& fill, const TensorSpec& tensor,
                                        Chooser& chooser) {
  using enum FillKind::Arguments;
  const std::int64_t count = element_count(stored_shape(tensor));
  std::vector<Number> arguments;
  if (fill.arguments == element) return {draw_element(tensor.dtype, chooser)};
  if (fill.arguments == length) return {1 + draw_size(count, chooser)};
  if (fill.arguments == share) return {static_cast<double>(draw_between(1, 99, chooser)) / 100};
  if (fill.arguments == interval) {
    const bool is_signed = is_float(tensor.dtype) || lowest_integer(tensor.dtype) < 0;
    return {is_signed ? -draw_size(100, chooser) : 0,
            draw_size(tensor.dtype == Dtype::boolean ? 1 : 100, chooser)};
  }
  while (fill.arguments == indices && count > 0 && (arguments.empty() || one_in(2, chooser))) {
    const std::int64_t index = draw_size(count - 1, chooser);
    arguments.emplace_back(one_in(2, chooser) ? index : -1 - index);
  }
  return arguments;
}

// Such numbers serve as axes, counts, offsets and positions.
std::int64_t draw_integer(const Shape& shape, Chooser& chooser) {
  const std::int64_t rank = std::ssize(shape);
  const std::int64_t size = shape.empty() ? 1 : chooser.among(shape);
  switch (chooser.below(4)) {
    case 0: return draw_between(-rank, rank, chooser);
    case 1: return draw_between(-size - 1, size + 1, chooser);
    case 2: return draw_size(40, chooser);
    default: return draw_between(1, 4, chooser);
  }
}

Integers draw_integers(const Value& old, const Shape& shape, Chooser& chooser) {
  const auto* given = std::get_if<Integers>(&old);
  Integers list = given != nullptr ? *given : Integers();
  const std::int64_t rank = std::ssize(shape);
  if (!list.empty() && !one_in(3, chooser)) {
    list[chooser.below(list.size())] = draw_integer(shape, chooser);
  } else if (one_in(2, chooser)) {
    // Some or all of the axes, in any order.
    list.clear();
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      const std::int64_t written = one_in(3, chooser) ? axis - rank : axis;
      list.insert(list.begin() + draw_between(0, axis, chooser), written);
    }
    if (one_in(2, chooser)) list.resize(chooser.below(list.size() + 1));
  } else {
    list.resize(1 + chooser.below(shape.size() + 1));
    for (std::int64_t& integer : list) integer = draw_integer(shape, chooser);
  }
  return list;
}

}  // namespace

bool one_in(std::size_t chances, Chooser& chooser) { return chooser.below(chances) == 0; }

std::int64_t draw_between(std::int64_t low, std::int64_t high, Chooser& chooser) {
  return low + static_cast<std::int64_t>(chooser.below(high - low + 1));
}

std::int64_t draw_size(std::int64_t most, Chooser& chooser) {
  if (most == 0 || one_in(40, chooser)) return 0;
  if (one_in(2, chooser)) return draw_between(1, std::min<std::int64_t>(most, 6), chooser);
  const std::int64_t any = draw_between(1, most, chooser);
  if (one_in(2, chooser)) return any;
  std::int64_t power = 2;
  while (power < any) power *= 2;
  return std::min(power + draw_between(-1, 1, chooser), most);
}

Shape draw_shape(std::int64_t most_elements, Chooser& chooser) {
  Shape shape;
  const int rank =
      chooser.among(std::array{0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6, 8});
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    // Leave room for each later axis to be more than 1.
    const std::int64_t most = std::max<std::int64_t>(most_elements >> (rank - 1 - axis), 2);
    const std::int64_t size = draw_size(std::min(most, most_elements), chooser);
    shape.insert(shape.begin() + draw_between(0, axis, chooser), size);
    most_elements /= std::max<std::int64_t>(size, 1);
  }
  return shape;
}

void draw_fill(TensorSpec& tensor, Chooser& chooser) {
  const FillKind fill = chooser.among(fill_kinds());
  set_fill(tensor, fill.name, draw_fill_arguments(fill, tensor, chooser));
}

void draw_layout(TensorSpec& tensor, Chooser& chooser) {
  tensor.layout = &layout_kinds()[chooser.below(layout_kinds().size())];
  tensor.layout_argument = 0;
  if (tensor.layout->argument == LayoutKind::Argument::axis && !tensor.shape.empty())
    tensor.layout_argument = draw_between(0, std::ssize(tensor.shape) - 1, chooser);
  if (tensor.layout->argument == LayoutKind::Argument::offset && one_in(2, chooser))
    tensor.layout_argument = draw_between(2, 17, chooser);
}

Value draw_attribute(const Parameter& parameter, const Value& old, const Shape& shape,
                     Chooser& chooser) {
  if (parameter.fallback && one_in(8, chooser)) return *parameter.fallback;
  switch (parameter.kind) {
    case Parameter::Kind::flag: return old != Value(true);
    case Parameter::Kind::integer: return draw_integer(shape, chooser);
    case Parameter::Kind::integers: return draw_integers(old, shape, chooser);
    case Parameter::Kind::dtype: return chooser.among(dtypes).dtype;
    case Parameter::Kind::number:
      return std::visit([](auto number) { return Value(number); }, draw_real(chooser));
    case Parameter::Kind::word: break;  // only the op's forms know its words
  }
  return old;
}

}  // namespace lockstep::corpus
