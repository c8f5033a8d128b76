// A line has no values. These are the Builder's choices of them.
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/hash.hpp"
#include "corpus/inputs/fill.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/paddle/builder.hpp"

namespace lockstep::corpus::paddle {
namespace {

// From here on, the bound for a sum of random f32 terms passes 1% of a typical result.
constexpr std::int64_t longest_random_sum = 2048;

// Sums of small integers are exact in f32 up to about here.
constexpr std::int64_t longest_dense_sum = 1 << 20;

// More hits would make the output of `nonzero` far larger than its input.
constexpr std::int64_t most_hits = 1 << 23;

// A random mask that is no longer might well hold only one value.
constexpr std::int64_t longest_short_mask = 128;

constexpr std::int64_t longest_attribute = 2 * max_rank;

const reference::Value* find_attribute(const reference::Op& op,
                                       std::span<const reference::Value> attributes,
                                       std::string_view name) {
  const auto found = std::ranges::find(op.parameters, name, &reference::Parameter::name);
  return found != op.parameters.end() ? &attributes[found - op.parameters.begin()] : nullptr;
}

// How many terms make one result, given the first operand's shape.
std::int64_t sum_length(const Shape& shape, const reference::Value* axis,
                        const reference::Value* reduction) {
  if (shape.empty() || (reduction != nullptr && *reduction == reference::Value("none"))) return 1;
  if (axis == nullptr && reduction == nullptr) return shape.back();
  Integers axes;
  if (const auto* one = std::get_if<std::int64_t>(axis)) axes = {*one};
  if (const auto* several = std::get_if<Integers>(axis)) axes = *several;
  std::int64_t length = 1;
  for (std::int64_t i = 0, rank = std::ssize(shape); i < rank; ++i) {
    if (axes.empty() || std::ranges::count(axes, i) + std::ranges::count(axes, i - rank) > 0)
      length *= shape[i];
  }
  return length;
}

// A power of two, so that it reads well.
Number density(std::int64_t hits, std::int64_t count) {
  return std::ldexp(1.0, std::ilogb(static_cast<double>(hits) / static_cast<double>(count)));
}

}  // namespace

void Builder::fill(const Value& x, std::string_view kind, std::vector<Number> arguments) {
  if (!x.is_tensor() || !node(x).source) return;
  Node& source = nodes_[*node(x).source];
  if (std::exchange(source.is_filled, true)) return;
  source.input->fill = kind == listed_values().name
                           ? &listed_values()
                           : &*std::ranges::find(fill_kinds(), kind, &FillKind::name);
  source.input->fill_arguments = std::move(arguments);
  x.require(!find_fill_problem(*source.input));
}

void Builder::fill_integers(const Value& x, std::int64_t low, std::int64_t high) {
  if (!x.is_tensor() || !node(x).source) return;
  if (const Dtype type = nodes_[*node(x).source].dtype; !is_float(type)) {
    low = std::max(low, lowest_integer(type));
    high = std::min(high, highest_integer(type));
  }
  fill(x, "integers", {low, std::max(low, high)});
}

void Builder::fill_mask(const Value& x, bool is_compacted) {
  const std::int64_t count = element_count(stored_shape(*nodes_[*node(x).source].input));
  if (is_compacted && count > 2 * most_hits) return fill(x, "mask", {density(most_hits, count)});
  if (count < 2 || count > longest_short_mask) return;
  // One element of each value, at places that depend on the seed.
  const std::int64_t hit = draw(0, count - 1);
  const std::int64_t hole = (hit + draw(1, count - 1)) % count;
  std::vector<Number> hits;
  for (std::int64_t i = 0; i < count; ++i) {
    if (i == hit || (i != hole && draw(0, 1) == 1)) hits.emplace_back(i);
  }
  fill(x, "hits", std::move(hits));
}

void Builder::choose_fills(const Node& step, const Values& operands) {
  const reference::Op& op = *step.op;
  const reference::Value* reduction = find_attribute(op, step.attributes, "reduction");
  std::optional<Shape> terms = op.traits.accumulates ? node(operands.front()).shape : std::nullopt;
  if (terms && op.traits.broadcasts && node(operands.back()).shape)
    terms = broadcast_shapes(*terms, shape(operands.back()));
  const std::int64_t length =
      terms && is_within_limits(*terms)
          ? sum_length(*terms, find_attribute(op, step.attributes, "axis"), reduction)
          : 1;
  const bool is_mean =
      op.name == "mean" || (reduction != nullptr && *reduction == reference::Value("mean"));

  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Value& x = operands[i];
    if (!node(x).source || nodes_[*node(x).source].is_filled) continue;
    const bool is_compacted = op.traits.compacts && i + 1 == operands.size();
    if (is_compacted || op.operand(i).role == reference::Operand::Role::mask) {
      fill_mask(x, is_compacted);
    } else if (length > longest_dense_sum && dtype(x) != Dtype::f64) {
      const bool may_overflow = dtype(x) == Dtype::f16 && !is_mean;
      fill(x, "mask", {density(may_overflow ? longest_random_sum : longest_dense_sum, length)});
    } else if (length > longest_random_sum && is_float(dtype(x)) && dtype(x) != Dtype::f64) {
      fill_integers(x, -2, 2);
    }
  }
}

std::vector<std::optional<std::int64_t>> Builder::entries(const Value& attribute) const {
  std::vector<std::optional<std::int64_t>> all;
  for (const Value& element : attribute.elements()) {
    if (!element.is_tensor()) {
      all.emplace_back(element.integer());
      continue;
    }
    const std::int64_t count = element_count(shape(element));
    attribute.require(count <= longest_attribute);
    all.resize(all.size() + count);
  }
  return all;
}

Integers Builder::choose(const Value& attribute,
                         const std::function<std::int64_t(std::size_t)>& pick) {
  Integers all;
  for (const std::optional<std::int64_t>& entry : entries(attribute))
    all.push_back(entry ? *entry : pick(all.size()));
  auto next = all.begin();
  for (const Value& element : attribute.elements()) {
    const std::int64_t count = element.is_tensor() ? element_count(shape(element)) : 1;
    fill(element, listed_values().name, {next, next + count});
    next += count;
  }
  return all;
}

std::int64_t Builder::draw(std::int64_t low, std::int64_t high) {
  if (high <= low) return low;
  const auto choices = static_cast<std::uint64_t>(high - low) + 1;
  return low + static_cast<std::int64_t>(random_bits(first_seed_, draws_++) % choices);
}

}  // namespace lockstep::corpus::paddle
