#include "reference/support/rules.hpp"

#include <algorithm>
#include <cmath>

namespace lockstep::reference {

Dtype promote(Dtype a, Dtype b) {
  if (is_float(a) != is_float(b)) return is_float(a) ? a : b;
  // The first dtype of their kind that holds every value of both.
  const auto holds = [](Dtype wide, Dtype narrow) {
    if (is_float(wide) != is_float(narrow)) return false;
    if (is_float(wide)) {
      return info(wide).precision >= info(narrow).precision &&
             info(wide).max_exponent >= info(narrow).max_exponent;
    }
    return lowest_integer(wide) <= lowest_integer(narrow) &&
           highest_integer(wide) >= highest_integer(narrow);
  };
  return std::ranges::find_if(
             dtypes,
             [&](const DtypeInfo& wide) { return holds(wide.dtype, a) && holds(wide.dtype, b); })
      ->dtype;
}

Dtype scalar_dtype(double number, Dtype beside) {
  if (is_float(beside)) return beside;
  if (!std::isfinite(number) || number != std::trunc(number)) return Dtype::f32;
  return beside == Dtype::boolean ? Dtype::i64 : beside;
}

Shape broadcast(const Shape& a, const Shape& b) {
  const std::optional<Shape> shape = broadcast_shapes(a, b);
  if (!shape)
    throw InvalidCall(fmt::format("{} and {} do not broadcast", bracketed(a), bracketed(b)));
  return checked_shape(*shape);
}

std::pair<Tensor, Tensor> promoted_pair(const Call& call, std::size_t first) {
  const Tensor& a = call.input(first);
  const Tensor& b = call.input(first + 1);
  const Dtype dtype = promote(a.dtype(), b.dtype());
  const Shape shape = broadcast(a.shape(), b.shape());
  return {a.broadcast_to(shape).converted(dtype), b.broadcast_to(shape).converted(dtype)};
}

std::size_t resolve_axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  require(axis >= -count && axis < count, "axis {} is out of range for rank {}", axis, rank);
  return (axis + count) % count;
}

std::vector<std::size_t> resolve_axes(const Integers& axes, std::size_t rank) {
  std::vector<std::size_t> resolved;
  for (const std::int64_t axis : axes) {
    const std::size_t position = resolve_axis(axis, rank);
    require(std::ranges::count(resolved, position) == 0, "axis {} is named twice", position);
    resolved.push_back(position);
  }
  return resolved;
}

Word scalar_word(const Call& call, std::string_view attribute, Dtype dtype) {
  const auto* integer = std::get_if<std::int64_t>(&call.attribute(attribute));
  const double real = call.real(attribute);
  Word word = integer != nullptr ? *integer : from_real(dtype, real);
  if (!is_float(dtype) && dtype != Dtype::boolean) {
    require(integer != nullptr
                ? word >= lowest_integer(dtype) && word <= highest_integer(dtype)
                : std::abs(real) < 0x1p63 && to_real(dtype, word) == std::trunc(real),
            "{} does not fit {}", real, name(dtype));
  }
  if (integer != nullptr) convert(Dtype::i64, dtype, {&word, 1});
  return word;
}

Shape checked_shape(Shape shape) {
  for (const std::int64_t size : shape) require(size >= 0, "the size {} is negative", size);
  if (!is_within_limits(shape)) {
    throw BeyondLimits(fmt::format("the shape {} has more than {} axes or 2^48 elements",
                                   bracketed(shape), max_rank));
  }
  return shape;
}

}  // namespace lockstep::reference
