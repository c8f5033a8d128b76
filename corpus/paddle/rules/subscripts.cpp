// Rules for x[index], for assigning to it, and for the functions that cut slices.
#include <algorithm>

#include "corpus/paddle/rules/rule.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::corpus::paddle {
namespace {

using Kind = Value::Kind;

// What the integers, slices and new axes of an index select.
class Window {
 public:
  Window(Builder& builder, const Value& x, const Value& index)
      : builder_(builder), x_(x), sizes_(builder.shape(x)) {
    const std::span<const Value> parts =
        index.is(Kind::tuple) ? index.elements() : std::span(&index, 1);
    const std::int64_t addressed = std::ranges::count_if(
        parts, [](const Value& part) { return !part.is_none() && !part.is(Kind::ellipsis); });
    reference::require(addressed <= std::ssize(sizes_), "there are too many indices");
    index.require(std::ranges::count(parts, Kind::ellipsis, &Value::kind) <= 1);
    for (const Value& part : parts) {
      part.is(Kind::ellipsis) ? keep(std::ssize(sizes_) - addressed) : add(part);
    }
    keep(std::ssize(sizes_) - std::ssize(sliced_));
  }

  Value read() {
    const Value cut = axes_.empty() ? x_ : builder_.shaped(slicing("slice", {x_}), sliced_);
    if (!picked_) return builder_.reshape(cut, shape_);
    const auto [index, axis] = *picked_;
    const Shape places = builder_.shape(index);
    const Value selected =
        builder_.call("index_select", {builder_.reshape(cut, shape_),
                                       builder_.reshape(index, {element_count(places)}),
                                       named("axis", Value::of(axis))});
    Shape shape = shape_;
    shape.insert(shape.erase(shape.begin() + axis), places.begin(), places.end());
    return places.size() == 1 ? selected : builder_.reshape(selected, shape);
  }

  Value write(const Value& given) {
    if (picked_) picked_->first.refuse();
    const Dtype dtype = builder_.dtype(x_);
    Value value = given.is_number() ? builder_.scalar(dtype, given) : builder_.cast(given, dtype);
    Shape own = builder_.shape(value);
    while (own.size() > shape_.size() && own.front() == 1) own.erase(own.begin());
    reference::require(broadcast_shapes(own, shape_) == shape_, "the value does not fit");
    if (!own.empty()) {
      // The op's slice keeps the axes that integers remove, and lacks the new ones.
      own.insert(own.begin(), shape_.size() - own.size(), 1);
      Shape spread(sizes_.size(), 1);
      for (const auto& [from, to] : kept_) spread[from] = own[to];
      own = spread;
    }
    return slicing("slice_assign", {x_, builder_.reshape(value, own)});
  }

 private:
  [[nodiscard]] std::int64_t size() const { return sizes_[sliced_.size()]; }

  void take(std::int64_t count) {
    kept_.emplace_back(sliced_.size(), shape_.size());
    shape_.push_back(count);
    sliced_.push_back(count);
  }

  void keep(std::int64_t axes) {
    for (std::int64_t i = 0; i < axes; ++i) take(size());
  }

  void cut(std::int64_t start, std::int64_t stop, std::int64_t step) {
    axes_.push_back(std::ssize(sliced_));
    starts_.push_back(start);
    stops_.push_back(stop);
    steps_.push_back(step);
  }

  std::int64_t integer(const Value& given, std::int64_t low, std::int64_t high) {
    const Integers all =
        builder_.choose(given, [&](std::size_t /*position*/) { return builder_.draw(low, high); });
    given.require(all.size() == 1);
    return std::clamp(all.front(), -max_elements - 1, max_elements + 1);
  }

  void add(const Value& part) {
    if (part.is_none()) return shape_.push_back(1);
    if (part.is(Kind::slice)) return add_slice(part.items);
    if (part.is_list() || (part.is_tensor() && builder_.rank(part) > 0)) return add_picks(part);
    part.require(part.is(Kind::integer) || is_index(builder_.dtype(part)));
    const std::int64_t given = integer(part, 0, size() - 1);
    reference::require(given >= -size() && given < size(), "the index is out of range");
    const std::int64_t place = given < 0 ? given + size() : given;
    cut(place, place + 1, 1);
    sliced_.push_back(1);
  }

  void add_slice(const Values& ends) {
    const std::int64_t step = ends[2].is_none() ? 1 : integer(ends[2], 1, 2);
    reference::require(step != 0, "a step is 0");
    if (ends[0].is_none() && ends[1].is_none() && step == 1) return keep(1);
    const std::int64_t before_all = -size() - 1;
    const std::int64_t start = !ends[0].is_none() ? integer(ends[0], 0, size() / 4)
                               : step > 0         ? 0
                                                  : size();
    const std::int64_t stop = !ends[1].is_none() ? integer(ends[1], size() / 2 + 1, size())
                              : step > 0         ? size()
                                                 : before_all;
    cut(start, stop, step);
    const std::int64_t shift = step > 0 ? 0 : 1;
    const auto place = [&](std::int64_t end) {
      return std::clamp(end < 0 ? end + size() : end, -shift, size() - shift);
    };
    const std::int64_t reach = (place(stop) - place(start)) * (step > 0 ? 1 : -1);
    take(reach > 0 ? (reach - 1) / std::abs(step) + 1 : 0);
  }

  // A tensor or a list of indices. Several would be broadcast together, which no op does.
  void add_picks(const Value& part) {
    part.require(!picked_);
    Value index = part;
    if (part.is_list()) {
      std::vector<Number> places;
      for (const Value& item : part.items) {
        item.require(item.is(Kind::integer));
        places.emplace_back(item.whole < 0 ? item.whole + size() : item.whole);
      }
      index = builder_.constant(Dtype::i64, {std::ssize(part.items)}, places);
      index.origin = part.origin;
    }
    part.require(is_index(builder_.dtype(index)));
    builder_.fill_integers(index, 0, size() - 1);
    picked_ = {index, std::ssize(shape_)};
    keep(1);
  }

  static bool is_index(Dtype dtype) { return dtype == Dtype::i32 || dtype == Dtype::i64; }

  Value slicing(std::string_view op, Values arguments) {
    arguments.push_back(named("starts", Value::of(starts_)));
    arguments.push_back(named("stops", Value::of(stops_)));
    arguments.push_back(named("axes", Value::of(axes_)));
    if (std::ranges::count(steps_, 1) < std::ssize(steps_))
      arguments.push_back(named("steps", Value::of(steps_)));
    return builder_.call(op, arguments);
  }

  Builder& builder_;
  Value x_;
  Shape sizes_;
  Integers axes_, starts_, stops_, steps_;
  Shape sliced_;  // a size for each axis of x so far
  Shape shape_;   // the same without the axes that integers remove, and with the new ones
  std::vector<std::pair<std::size_t, std::size_t>> kept_;  // an axis's place in each
  std::optional<std::pair<Value, std::int64_t>> picked_;   // the indices, and their axis
};

bool is_mask(const Builder& builder, const Value& index) {
  return index.is_tensor() && builder.dtype(index) == Dtype::boolean && builder.rank(index) > 0;
}

// GetItem(x, index)
Value get_item(Builder& builder, const Values& a) {
  if (!is_mask(builder, a[1])) return Window(builder, a[0], a[1]).read();
  const Shape shape = builder.shape(a[0]);
  const Shape leading = builder.shape(a[1]);
  if (leading == shape) return builder.call("masked_select", a);
  a[1].require(std::ranges::mismatch(leading, shape).in1 == leading.end());
  return builder.call("gather_nd", {a[0], builder.call("nonzero", {a[1]})});
}

// SetItem(x, index, value): what x holds afterwards.
Value set_item(Builder& builder, const Values& a) {
  if (!is_mask(builder, a[1])) return Window(builder, a[0], a[1]).write(a[2]);
  a[1].require(builder.shape(a[1]) == builder.shape(a[0]));
  return builder.call("masked_fill", {a[0], a[1], named("value", a[2])});
}

// Slices(x, axes, starts, ends, strides): the same as an index.
Value slices(Builder& builder, const Values& a) {
  const Integers axes = a[1].integers();
  const auto size = [&](std::size_t i) { return builder.size(a[0], axes[i]); };
  for (const Value& list : std::span(a).subspan(2))
    list.require(list.is_none() || builder.entries(list).size() == axes.size());
  const Integers starts =
      builder.choose(a[2], [&](auto i) { return builder.draw(0, size(i) / 4); });
  const Integers ends = builder.choose(a[3], [&](auto i) {
    return builder.draw(std::max(size(i) / 2, std::min(starts[i], size(i))) + 1, size(i));
  });
  const Integers steps = a[4].is_none() ? Integers(axes.size(), 1) : a[4].integers();
  Value index{.kind = Kind::tuple,
              .items = Values(builder.rank(a[0]), {.kind = Kind::slice, .items = Values(3)})};
  for (std::size_t i = 0; const auto axis : reference::resolve_axes(axes, index.items.size())) {
    index.items[axis].items = {Value::of(starts[i]), Value::of(ends[i]), Value::of(steps[i])};
    ++i;
  }
  return index;
}

// At(x, axis, place): the index of one place on an axis.
Value at(Builder& builder, const Values& a) {
  Values parts(builder.axis(a[0], a[1].integer()), {.kind = Kind::slice, .items = Values(3)});
  parts.push_back(a[2]);
  return {.kind = Kind::tuple, .items = parts};
}

// Unbind(x, axis)
Value unbind(Builder& builder, const Values& a) {
  Values all;
  for (std::int64_t i = 0; i < builder.size(a[0], a[1].integer()); ++i)
    all.push_back(Window(builder, a[0], at(builder, {a[0], a[1], Value::of(i)})).read());
  return Value::of(all);
}

}  // namespace

Rules subscript_rules() {
  return {{"GetItem", get_item},
          {"SetItem", set_item},
          {"Slices", slices},
          {"At", at},
          {"Unbind", unbind}};
}

}  // namespace lockstep::corpus::paddle
