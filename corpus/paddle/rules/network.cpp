// Rules for the layers of paddle.nn.functional.
#include <algorithm>

#include "corpus/paddle/rules/rule.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::corpus::paddle {
namespace {

bool has_channels_last(const Builder& builder, const Value& x, const Value& format) {
  if (format.is_none()) return false;
  const std::string axes = format.word();
  format.require(axes.starts_with("nc") || (axes.starts_with('n') && axes.ends_with('c')));
  return !axes.starts_with("nc") && builder.rank(x) > 2;
}

// First(x, data_format): with the channels on axis 1.
Value first(Builder& builder, const Values& a) {
  if (!has_channels_last(builder, a[0], a[1])) return a[0];
  const std::int64_t rank = builder.rank(a[0]);
  return builder.transpose(a[0], axes_with_move(rank, rank - 1, 1));
}

// Back(result, x, data_format): with the channels where x has them.
Value back(Builder& builder, const Values& a) {
  if (!has_channels_last(builder, a[1], a[2])) return a[0];
  const std::int64_t rank = builder.rank(a[1]);
  return builder.transpose(a[0], axes_with_move(rank, 1, rank - 1));
}

// Padding(padding, axes): one width for each axis, since our ops pad both sides alike.
Value padding(Builder& /*builder*/, const Values& a) {
  if (a[0].is(Value::Kind::text)) {
    a[0].require(a[0].word() == "valid");
    return Value::of(0);
  }
  Integers widths = a[0].integers();
  if (std::ssize(widths) == 2 * a[1].integer()) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      a[0].require(widths[i] == widths[i + 1]);
      widths.erase(widths.begin() + i);
    }
  }
  return Value::of(widths);
}

// Pad(x, pad, mode, value, data_format, from_left_axis)
Value pad(Builder& builder, const Values& a) {
  const bool is_constant = a[2].word() == "constant";
  Integers widths = builder.choose(
      a[1], [&](std::size_t /*position*/) { return builder.draw(0, is_constant ? 3 : 1); });
  a[1].require(widths.size() % 2 == 0 &&
               std::ranges::all_of(widths, [](auto w) { return w >= 0; }));
  const std::int64_t rank = builder.rank(a[0]);
  const bool is_spatial = std::ssize(widths) == 2 * (rank - 2);
  a[1].require(is_spatial || (is_constant && a[1].is_list()));
  if (std::ssize(widths) == 2 * rank && a[5].flag()) {
    std::ranges::reverse(widths);
    for (std::size_t i = 0; i < widths.size(); i += 2) std::swap(widths[i], widths[i + 1]);
  }
  const Value format = is_spatial ? a[4] : Value();
  const Value padded =
      builder.call("pad", {first(builder, {a[0], format}), named("pad", Value::of(widths)),
                           named("mode", a[2]), named("value", is_constant ? a[3] : Value())});
  return back(builder, {padded, a[0], format});
}

// Without aligned corners Paddle samples by the factor, where we sample by the ratio of the sizes,
// so the two must be equal.
Integers scaled_sizes(const Shape& old, const Value& factors, bool aligns) {
  const std::span<const Value> all = factors.elements();
  factors.require(all.size() == 1 || all.size() == old.size());
  Integers sizes;
  for (const std::int64_t size : old) {
    const double scaled =
        static_cast<double>(size) * real_of(all[sizes.size() % all.size()].number());
    factors.require(scaled >= 1 && scaled < 0x1p48);
    sizes.push_back(static_cast<std::int64_t>(scaled));
    factors.require(aligns || static_cast<double>(sizes.back()) == scaled);
  }
  return sizes;
}

// Interpolate(x, size, scale_factor, mode, align_corners, align_mode), with the channels first.
Value interpolate(Builder& builder, const Values& a) {
  const Shape shape = builder.shape(a[0]);
  const std::string mode = a[3].word();
  const bool is_line = mode == "linear";
  a[3].require(shape.size() == (is_line ? 3 : 4) &&
               (is_line || mode == "bilinear" || mode == "nearest"));
  const bool aligns = a[4].flag();
  a[4].require(!aligns || mode != "nearest");
  a[5].require(aligns || mode == "nearest" || a[5].integer() == 0);
  a[2].require(a[1].is_none() != a[2].is_none());

  const Shape old(shape.begin() + 2, shape.end());
  const Integers sizes = a[1].is_none()
                             ? scaled_sizes(old, a[2], aligns)
                             : builder.choose(a[1], [&](auto) { return builder.draw(2, 16); });
  // Paddle takes a single output from the first element, not from the middle.
  a[1].require(sizes.size() == old.size() &&
               (aligns || mode == "nearest" || std::ranges::count(sizes, 1) == 0));
  const Value resized = builder.call(
      "interpolate",
      {is_line ? builder.reshape(a[0], {shape[0], shape[1], 1, shape[2]}) : a[0],
       named("size", Value::of(is_line ? Integers{1, sizes[0]} : sizes)),
       named("mode", is_line ? Value::of("bilinear") : a[3]), named("align_corners", a[4])});
  return is_line ? builder.reshape(resized, {shape[0], shape[1], sizes[0]}) : resized;
}

// CrossEntropy(logits, label, weight, ignore_index, reduction), with the classes last.
Value cross_entropy(Builder& builder, const Values& a) {
  const std::int64_t classes = builder.size(a[0], -1);
  Shape rows = builder.shape(a[0]);
  Shape labels = builder.shape(a[1]);
  if (labels.size() == rows.size() && labels.back() == 1) labels.pop_back();
  rows.pop_back();
  a[1].require(labels == rows && !is_float(builder.dtype(a[1])));
  const std::int64_t count = element_count(rows);
  // Never a negative ignore_index, which Paddle's mean would still count.
  builder.fill_integers(a[1], 0, classes - 1);
  builder.fill(a[2], "unit");
  const Value loss = builder.call(
      "cross_entropy", {builder.reshape(a[0], {count, classes}), builder.reshape(a[1], {count}),
                        a[2], named("ignore_index", a[3]), named("reduction", a[4])});
  const Shape shape = builder.shape(a[1]);
  return a[4].word() == "none" && shape.size() != 1 ? builder.reshape(loss, shape) : loss;
}

// Pooled(op, x, kernel_size, stride, padding, attributes...): over one axis, as an image of one
// row.
Value pooled(Builder& builder, const Values& a) {
  const Shape shape = builder.shape(a[1]);
  a[1].require(shape.size() == 3);
  const Value& stride = a[3].is_none() ? a[2] : a[3];
  Values arguments{builder.reshape(a[1], {shape[0], shape[1], 1, shape[2]}),
                   named("kernel_size", Value::of(Integers{1, a[2].integer()})),
                   named("stride", Value::of(Integers{1, stride.integer()})),
                   named("padding", Value::of(Integers{0, a[4].integer()}))};
  arguments.insert(arguments.end(), a.begin() + 5, a.end());
  for (const Value& size : {a[2], stride, a[4]}) reference::checked_shape({size.integer()});
  reference::require(stride.integer() > 0, "the stride is 0");
  const std::int64_t windows =
      (shape[2] + 2 * a[4].integer() - a[2].integer()) / stride.integer() + 1;
  return builder.reshape(builder.call(a[0].text, arguments), {shape[0], shape[1], windows});
}

// Ceil(x, kernel_size, stride, padding, ceil_mode), with the channels first: gives ceil_mode,
// unless it adds a window that starts past the input, which Paddle keeps and our ops drop.
Value ceil_mode(Builder& builder, const Values& a) {
  for (std::int64_t i = 0; a[4].flag() && i + 2 < builder.rank(a[0]); ++i) {
    const auto on_axis = [&](const Value& list) {
      const Integers all = list.integers();
      list.require(!all.empty());
      return std::clamp<std::int64_t>(all[i % all.size()], 0, max_elements);
    };
    const std::int64_t size = builder.size(a[0], i + 2);
    const std::int64_t step = std::max<std::int64_t>(on_axis(a[2].is_none() ? a[1] : a[2]), 1);
    const std::int64_t reach = size + 2 * on_axis(a[3]) - on_axis(a[1]);
    a[4].require((reach + step - 1) / step * step < size + on_axis(a[3]));
  }
  return a[4];
}

}  // namespace

Rules network_rules() {
  return {{"First", first},
          {"Back", back},
          {"Padding", padding},
          {"Pad", pad},
          {"Interpolate", interpolate},
          {"CrossEntropy", cross_entropy},
          {"Pooled", pooled},
          {"Ceil", ceil_mode},
          {"Not", [](Builder&, const Values& a) { return Value::of(a[0].flag() ? 0 : 1); }},
          // Counted(index, size): an index that may count from the end, counted from the start.
          {"Counted", [](Builder&, const Values& a) {
             return Value::of(static_cast<std::int64_t>(
                 reference::resolve_axis(a[0].integer(), a[1].integer())));
           }}};
}

}  // namespace lockstep::corpus::paddle
