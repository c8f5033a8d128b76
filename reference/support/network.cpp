#include "reference/support/network.hpp"

#include <algorithm>

namespace lockstep::reference {

Values values_of(const Call& call, std::size_t position) {
  if (position >= call.inputs().size()) return std::nullopt;
  const Tensor& tensor = call.input(position);
  require(tensor.dtype() == call.input(0).dtype(), "the operands differ in dtype");
  return Elements<double>(tensor);
}

Values values_of(const Call& call, std::size_t position, const Shape& shape) {
  require(position >= call.inputs().size() || call.input(position).shape() == shape,
          "operand {} must have the shape {}", position + 1, bracketed(shape));
  return values_of(call, position);
}

std::array<std::int64_t, 2> spatial(const Call& call, const char* name, std::size_t axes,
                                    std::int64_t lowest) {
  const auto& given = call.get<Integers>(name);
  require(given.size() == 1 || given.size() == axes, "{} needs 1 or {} values", name, axes);
  require(std::ranges::min(given) >= lowest && std::ranges::max(given) < 1 << 20,
          "{} is out of range", name);
  return {axes == 1 ? lowest : given.front(), given.back()};
}

Operand optional_operand(std::string_view name) {
  return {.name = name, .count = Operand::Count::optional};
}

Op layer(std::string_view name, std::string_view summary, std::vector<Operand> operands,
         std::vector<Parameter> parameters, Outputs (*define)(const Call&),
         Forms (*forms)(const Shape&)) {
  // Raw bits would overflow nearly every sum, and a case that accepts anything checks nothing.
  for (Operand& operand : operands) {
    if (operand.fills.empty() && operand.role == Operand::Role::data)
      operand.fills = {"random", "random", "signs"};
  }
  return {name,
          summary,
          std::move(operands),
          std::move(parameters),
          Domain::floats,
          {.is_costly = true},
          define,
          forms};
}

Shape shape_like(const Shape& shape, std::size_t rank, std::int64_t limit) {
  Shape result(rank, 2);
  for (std::size_t back = 1; back <= std::min(rank, shape.size()); ++back) {
    const std::int64_t size = shape[shape.size() - back];
    result[rank - back] = size <= limit ? size : limit - size % 5;
  }
  return result;
}

}  // namespace lockstep::reference
