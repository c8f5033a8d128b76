// Rules that give the same elements another shape or order.
#include <algorithm>
#include <cmath>
#include <utility>

#include "corpus/paddle/rules/rule.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::corpus::paddle {
namespace {

// The largest divisor of `count` that is at most its root of that degree, and not vast.
std::int64_t even_factor(std::int64_t count, std::int64_t degree) {
  if (degree == 1 || count == 0) return count;
  auto factor = std::min<std::int64_t>(std::llround(std::pow(count, 1.0 / degree)), 1 << 12);
  while (count % factor != 0) --factor;
  return factor;
}

// Reshape(x, shape): a 0 keeps that axis's size. Sizes held in tensors share what is left.
Value reshape(Builder& builder, const Values& a) {
  const Shape old = builder.shape(a[0]);
  const std::int64_t count = element_count(old);
  const auto kept = [&](std::size_t i, std::int64_t size) {
    return size == 0 && count > 0 && i < old.size() ? old[i] : size;
  };
  std::int64_t left = count;
  std::int64_t open = 0;
  for (std::size_t i = 0; const std::optional<std::int64_t>& entry : builder.entries(a[1])) {
    const std::int64_t size = kept(i++, entry.value_or(-1));
    if (size > 0) left /= size;
    if (size < 0) ++open;
  }
  Shape shape = builder.choose(a[1], [&](std::size_t /*position*/) {
    const std::int64_t size = even_factor(left, open--);
    if (size > 0) left /= size;
    return size;
  });
  for (std::size_t i = 0; i < shape.size(); ++i) shape[i] = kept(i, shape[i]);
  // Beside a -1, a 0 can only be a kept size.
  if (count == 0 && std::ranges::count(shape, -1) > 0)
    a[1].require(std::ranges::count(shape, 0) == 0);
  return builder.call("reshape", {a[0], named("shape", Value::of(shape))});
}

// A step even where the shape stays, since the line is a test of reshaping.
Value with_shape(Builder& builder, const Value& x, const Shape& shape) {
  return builder.shaped(builder.call("reshape", {x, named("shape", Value::of(shape))}), shape);
}

// Squeeze(x, axis): an axis of another size than 1 stays.
Value squeeze(Builder& builder, const Values& a) {
  const Shape old = builder.shape(a[0]);
  Integers axes = a[1].is_none() || old.empty() ? Integers() : a[1].integers();
  for (std::int64_t& axis : axes) axis = builder.axis(a[0], axis);
  Shape shape;
  for (std::int64_t i = 0; i < std::ssize(old); ++i) {
    if (old[i] != 1 || (!axes.empty() && std::ranges::count(axes, i) == 0)) shape.push_back(old[i]);
  }
  return with_shape(builder, a[0], shape);
}

// Unsqueeze(x, axis): the axes are inserted one after another.
Value unsqueeze(Builder& builder, const Values& a) {
  Shape shape = builder.shape(a[0]);
  for (const std::int64_t axis : a[1].integers())
    shape.insert(shape.begin() + reference::resolve_axis(axis, shape.size() + 1), 1);
  return with_shape(builder, a[0], shape);
}

// Flatten(x, start, stop)
Value flatten(Builder& builder, const Values& a) {
  Shape shape = builder.shape(a[0]);
  if (shape.empty()) return with_shape(builder, a[0], {1});
  const auto first = shape.begin() + builder.axis(a[0], a[1].integer());
  const auto last = shape.begin() + builder.axis(a[0], a[2].integer());
  reference::require(first <= last, "the axes are out of order");
  *first = element_count({first, last + 1});
  shape.erase(first + 1, last + 1);
  return with_shape(builder, a[0], shape);
}

// Unflatten(x, axis, sizes)
Value unflatten(Builder& builder, const Values& a) {
  Shape shape = builder.shape(a[0]);
  const Integers sizes = a[2].integers();
  const auto place = shape.erase(shape.begin() + builder.axis(a[0], a[1].integer()));
  shape.insert(place, sizes.begin(), sizes.end());
  return builder.call("reshape", {a[0], named("shape", Value::of(shape))});
}

// Expand(x, shape): a -1 keeps that axis's size.
Value expand(Builder& builder, const Values& a) {
  const Shape old = builder.shape(a[0]);
  const std::int64_t added = std::ssize(builder.entries(a[1])) - std::ssize(old);
  const auto old_size = [&](std::int64_t i) { return i >= added ? old[i - added] : 1; };
  Shape shape = builder.choose(
      a[1], [&](std::int64_t i) { return old_size(i) == 1 ? builder.draw(2, 4) : old_size(i); });
  for (std::int64_t i = std::max<std::int64_t>(added, 0); i < std::ssize(shape); ++i) {
    if (shape[i] == -1) shape[i] = old_size(i);
  }
  return builder.call("broadcast_to", {a[0], named("shape", Value::of(shape))});
}

// MoveAxis(x, source, destination)
Value move_axis(Builder& builder, const Values& a) {
  const std::size_t rank = builder.rank(a[0]);
  const auto from = reference::resolve_axes(a[1].integers(), rank);
  const auto to = reference::resolve_axes(a[2].integers(), rank);
  reference::require(from.size() == to.size(), "the lists of axes differ in length");
  Integers axes(rank, -1);
  for (std::size_t i = 0; i < from.size(); ++i) axes[to[i]] = static_cast<std::int64_t>(from[i]);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (std::ranges::count(from, axis) == 0)
      *std::ranges::find(axes, -1) = static_cast<std::int64_t>(axis);
  }
  return builder.transpose(a[0], axes);
}

// Flipped(x, whether): with the last two axes swapped, if there are two.
Value flipped(Builder& builder, const Values& a) {
  const std::int64_t rank = builder.rank(a[0]);
  if (!a[1].flag() || rank < 2) return a[0];
  return builder.transpose(a[0], axes_with_move(rank, rank - 1, rank - 2));
}

// AtLeast(tensors, rank, axis): a vector's elements go along that axis.
Value at_least(Builder& builder, const Values& a) {
  Values all;
  for (const Value& x : a[0].elements()) {
    Shape shape = builder.shape(x);
    if (shape.size() == 1) shape.insert(shape.begin(), a[2].integer(), 1);
    shape.resize(std::max<std::size_t>(shape.size(), a[1].integer()), 1);
    all.push_back(builder.reshape(x, shape));
  }
  return Value::of(all);
}

// Broadcast(tensors)
Value broadcast(Builder& builder, const Values& a) {
  Shape shape;
  for (const Value& x : a[0].elements()) shape = reference::broadcast(shape, builder.shape(x));
  Values all;
  for (const Value& x : a[0].elements())
    all.push_back(builder.call("broadcast_to", {x, named("shape", Value::of(shape))}));
  return Value::of(all);
}

// Grid(vectors): each along its own axis, and repeated along the others.
Value grid(Builder& builder, const Values& a) {
  Shape shape;
  for (const Value& x : a[0].elements()) {
    x.require(builder.rank(x) <= 1);
    shape.push_back(element_count(builder.shape(x)));
  }
  shape = reference::checked_shape(shape);
  Values all;
  for (const Value& x : a[0].elements()) {
    Shape own(shape.size(), 1);
    own[all.size()] = shape[all.size()];
    all.push_back(builder.broadcast_to(builder.reshape(x, own), shape));
  }
  return Value::of(all);
}

// Sections(x, count_or_cuts, axis): the sizes of the parts, of which the first may be larger.
Value sections(Builder& builder, const Values& a) {
  const std::int64_t size = builder.size(a[0], a[2].integer());
  Integers sizes;
  if (a[1].is_list()) {
    std::int64_t done = 0;
    for (std::int64_t cut : a[1].integers()) {
      cut = std::clamp<std::int64_t>(cut < 0 ? cut + size : cut, 0, size);
      a[1].require(cut >= done);
      sizes.push_back(cut - std::exchange(done, cut));
    }
    sizes.push_back(size - done);
  } else {
    const std::int64_t count = a[1].integer();
    a[1].require(count > 0 && count <= reference::max_outputs);
    for (std::int64_t i = 0; i < count; ++i) sizes.push_back(size / count + (i < size % count));
  }
  return Value::of(sizes);
}

// Diagonal(x, offset): matrices with x's last axis on that diagonal, and zeros elsewhere.
Value diagonal(Builder& builder, const Values& a) {
  const std::int64_t offset = a[1].integer();
  a[1].require(offset > -max_elements && offset < max_elements);
  const std::int64_t size = builder.size(a[0], -1) + std::abs(offset);
  Shape shape = builder.shape(a[0]);
  shape.insert(shape.end() - 1, 1);
  Value row = builder.reshape(a[0], shape);
  if (offset != 0) {
    const Integers pad = offset > 0 ? Integers{offset, 0} : Integers{0, -offset};
    row = builder.call("pad", {row, named("pad", Value::of(pad))});
  }
  const Value mask = builder.call("eye", {named("rows", Value::of(size)), named("k", a[1]),
                                          named("dtype", Value::of(Dtype::boolean))});
  return builder.call("where", {mask, row, builder.scalar(builder.dtype(a[0]), Value::of(0))});
}

}  // namespace

Rules shape_rules() {
  return {
      {"Reshape", reshape},
      {"Squeeze", squeeze},
      {"Unsqueeze", unsqueeze},
      {"Flatten", flatten},
      {"Unflatten", unflatten},
      {"Expand", expand},
      {"MoveAxis", move_axis},
      {"Flipped", flipped},
      {"AtLeast", at_least},
      {"Broadcast", broadcast},
      {"Grid", grid},
      {"Sections", sections},
      {"Diagonal", diagonal},
      {"ShapeOf", [](Builder& b, const Values& a) { return Value::of(b.shape(a[0])); }},
      // Covering(x, other): x broadcast with the other.
      {"Covering",
       [](Builder& b, const Values& a) {
         return b.broadcast_to(a[0], reference::broadcast(b.shape(a[0]), b.shape(a[1])));
       }},
      {"Rank", [](Builder& b, const Values& a) { return Value::of(b.rank(a[0])); }},
      {"Size", [](Builder& b, const Values& a) { return Value::of(b.size(a[0], a[1].integer())); }},
      {"Flat",
       [](Builder& b, const Values& a) { return b.reshape(a[0], {element_count(b.shape(a[0]))}); }},
      // Across(tensors): the axis that `hstack` joins and `hsplit` cuts.
      {"Across",
       [](Builder& b, const Values& a) {
         a[0].require(!a[0].elements().empty());
         return Value::of(b.rank(a[0].elements().front()) > 1 ? 1 : 0);
       }},
      // LastAxes(x, sizes): the first of x's last axes, which must have those sizes.
      {"LastAxes",
       [](Builder& b, const Values& a) {
         const Shape shape = b.shape(a[0]);
         const Integers sizes = a[1].integers();
         a[1].require(!sizes.empty() && sizes.size() <= shape.size() &&
                      std::equal(sizes.rbegin(), sizes.rend(), shape.rbegin()));
         return Value::of(-std::ssize(sizes));
       }},
      // Shaped(x, shape): for a weight, which may be None.
      {"Shaped",
       [](Builder& b, const Values& a) {
         return a[0].is_none() ? a[0] : b.reshape(a[0], reference::checked_shape(a[1].integers()));
       }},
  };
}

}  // namespace lockstep::corpus::paddle
