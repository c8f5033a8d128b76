#include "reference/op.hpp"

#include <algorithm>

#include "reference/ops/families.hpp"

namespace lockstep::reference {

bool Op::takes(Dtype dtype) const {
  if (domain == Domain::floats) return is_float(dtype);
  if (is_float(dtype)) return domain == Domain::all || domain == Domain::numbers;
  return dtype != Dtype::boolean || domain == Domain::all || domain == Domain::integers_and_bool;
}

Ops monotonic(Ops ops, std::initializer_list<std::string_view> exceptions) {
  for (Op& op : ops) op.traits.is_monotonic = std::ranges::count(exceptions, op.name) == 0;
  return ops;
}

const Ops& all_ops() {
  static const Ops ops = [] {
    Ops all;
    for (const auto family : families) std::ranges::move(family(), std::back_inserter(all));
    std::ranges::sort(all, {}, &Op::name);
    return all;
  }();
  return ops;
}

const Op* find_op(std::string_view name) {
  const auto found = std::ranges::lower_bound(all_ops(), name, {}, &Op::name);
  return found != all_ops().end() && found->name == name ? &*found : nullptr;
}

Outputs Call::expect() const {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const Operand& operand = op_.operand(i);
    const Dtype dtype = inputs_[i].dtype();
    const bool suits_role = operand.role == Operand::Role::mask
                                ? dtype == Dtype::boolean
                                : dtype == Dtype::i32 || dtype == Dtype::i64;
    require(operand.role == Operand::Role::data ? op_.takes(dtype) : suits_role,
            "{} does not take {} for {}", op_.name, name(dtype), operand.name);
  }
  return op_.define(*this);
}

const Value& Call::attribute(std::string_view name) const {
  const auto found = std::ranges::find(op_.parameters, name, &Parameter::name);
  if (found == op_.parameters.end()) {
    throw std::logic_error(fmt::format("{} has no attribute {}", op_.name, name));
  }
  return attributes_[found - op_.parameters.begin()];
}

std::vector<double> Call::reals() const {
  std::vector<double> values;
  for (const Parameter& parameter : op_.parameters) values.push_back(real(parameter.name));
  return values;
}

double Call::real(std::string_view name) const {
  const auto* integer = std::get_if<std::int64_t>(&attribute(name));
  return integer != nullptr ? static_cast<double>(*integer) : get<double>(name);
}

}  // namespace lockstep::reference
