// Ops that move elements to places that their attributes decide.
#include <algorithm>
#include <numeric>
#include <utility>

#include "reference/ops/families.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::reference {
namespace {

Outputs transpose(const Call& call) {
  const Tensor& x = call.input(0);
  Integers order(x.rank());
  std::iota(order.rbegin(), order.rend(), 0);
  if (call.has("axes")) order = call.get<Integers>("axes");
  require(order.size() == x.rank(), "axes must name each of {} axes", x.rank());
  const Strides strides = row_major_strides(x.shape());
  View view;
  for (const std::size_t axis : resolve_axes(order, x.rank())) {
    view.shape.push_back(x.shape()[axis]);
    view.strides.push_back(strides[axis]);
  }
  return {exactly(x.viewed(view))};
}

Forms transpose_forms(const Shape& shape) {
  Integers rotated(shape.size());
  std::iota(rotated.begin(), rotated.end(), -1);
  return {{""}, {"axes=" + bracketed(rotated)}, {"axes=[0,0]"}};
}

Outputs broadcast_to(const Call& call) {
  const Shape shape = checked_shape(call.get<Integers>("shape"));
  require(broadcast(call.input(0).shape(), shape) == shape, "x does not broadcast to {}",
          bracketed(shape));
  return {exactly(call.input(0).broadcast_to(shape))};
}

Forms broadcast_forms(const Shape& shape) {
  Shape grown = shape;
  std::ranges::replace(grown, 1, shape.size() < 5 ? 3 : 2);
  grown.insert(grown.begin(), 2);
  return {{"shape=" + bracketed(shape)}, {"shape=" + bracketed(grown)}, {"shape=[5]"}};
}

Outputs flip(const Call& call) {
  const Tensor& x = call.input(0);
  Integers axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  View view = View::row_major(x.shape());
  for (const std::size_t axis :
       resolve_axes(call.has("axis") ? call.get<Integers>("axis") : axes, x.rank())) {
    view.offset += (view.shape[axis] - 1) * view.strides[axis];
    view.strides[axis] *= -1;
  }
  return {exactly(x.viewed(view))};
}

Outputs diagonal(const Call& call) {
  const Tensor& x = call.input(0);
  const auto axes =
      resolve_axes({call.get<std::int64_t>("axis1"), call.get<std::int64_t>("axis2")}, x.rank());
  const std::int64_t offset =
      std::clamp(call.get<std::int64_t>("offset"), -max_elements, max_elements);
  const Strides strides = row_major_strides(x.shape());
  const std::int64_t row = std::clamp<std::int64_t>(-offset, 0, x.shape()[axes[0]]);
  const std::int64_t column = std::clamp<std::int64_t>(offset, 0, x.shape()[axes[1]]);
  View view{{}, {}, row * strides[axes[0]] + column * strides[axes[1]]};
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (axis == axes[0] || axis == axes[1]) continue;
    view.shape.push_back(x.shape()[axis]);
    view.strides.push_back(strides[axis]);
  }
  view.shape.push_back(std::min(x.shape()[axes[0]] - row, x.shape()[axes[1]] - column));
  view.strides.push_back(strides[axes[0]] + strides[axes[1]]);
  return {exactly(x.viewed(view))};
}

Outputs repeat_interleave(const Call& call) {
  const Tensor x =
      call.has("axis") ? call.input(0) : call.input(0).reshaped({call.input(0).count()});
  const std::size_t axis =
      call.has("axis") ? resolve_axis(call.get<std::int64_t>("axis"), x.rank()) : 0;
  const auto repeats = call.get<std::int64_t>("repeats");
  Shape shape = x.shape();
  shape[axis] = element_count(checked_shape({shape[axis], repeats}));
  View view = View::row_major(x.shape());
  view.shape.insert(view.shape.begin() + axis + 1, repeats);
  view.strides.insert(view.strides.begin() + axis + 1, 0);
  return {exactly(x.viewed(view).reshaped(checked_shape(shape)))};
}

// The axis gets a new size, and position i along it comes from source(i), or is `other` for -1.
Tensor remapped(const Tensor& x, std::size_t axis, std::int64_t size,
                const std::function<std::int64_t(std::int64_t)>& source, Word other = 0) {
  Shape shape = x.shape();
  const std::int64_t old_size = std::exchange(shape[axis], size);
  const std::int64_t inner = element_count(std::span(shape).subspan(axis + 1));
  return Tensor::from_ranges(
      x.dtype(), checked_shape(shape), [=](Range range, std::span<Word> out) {
        for (std::int64_t done = 0; done < range.count;) {
          const std::int64_t index = range.first + done;
          const std::int64_t at = index / inner % size;
          const std::int64_t from = source(at);
          // Neighbours that come from neighbours are one read.
          std::int64_t count = inner - index % inner;
          for (std::int64_t next = 1; count < range.count - done && at + next < size &&
                                      source(at + next) == (from < 0 ? from : from + next);
               ++next)
            count += inner;
          const std::span run = out.subspan(done, std::min(count, range.count - done));
          if (from < 0) {
            std::ranges::fill(run, other);
          } else {
            x.read((index / inner / size * old_size + from) * inner + index % inner, run);
          }
          done += std::ssize(run);
        }
      });
}

std::int64_t wrapped(std::int64_t at, std::int64_t size) { return (at % size + size) % size; }

Outputs roll(const Call& call) {
  const Tensor& x = call.input(0);
  const auto& shifts = call.get<Integers>("shift");
  const Integers axes = call.has("axis") ? call.get<Integers>("axis") : Integers{0};
  require(shifts.size() == axes.size(), "shift and axis differ in length");
  Tensor result = call.has("axis") ? x : x.reshaped({x.count()});
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = resolve_axis(axes[i], result.rank());
    const std::int64_t size = result.shape()[axis];
    result = remapped(result, axis, size, [=, shift = shifts[i]](std::int64_t at) {
      return wrapped(at - shift % size, size);
    });
  }
  return {exactly(result.reshaped(x.shape()))};
}

Outputs pad(const Call& call) {
  Tensor result = call.input(0);
  const auto& widths = call.get<Integers>("pad");
  const auto& mode = call.get<std::string>("mode");
  require(mode == "constant" || mode == "reflect" || mode == "replicate" || mode == "circular",
          "the mode {} is unknown", mode);
  require(widths.size() % 2 == 0 && widths.size() / 2 <= result.rank(),
          "pad needs two widths for each of some axes");
  const Word value = scalar_word(call, "value", result.dtype());
  for (std::size_t pair = 0; pair < widths.size() / 2; ++pair) {
    const std::size_t axis = result.rank() - 1 - pair;
    const std::int64_t size = result.shape()[axis];
    const std::int64_t before = checked_shape({widths[2 * pair]})[0];
    const std::int64_t after = checked_shape({widths[2 * pair + 1]})[0];
    const std::int64_t widest = std::max(before, after);
    require(widest == 0 || mode == "constant" ||
                (mode == "replicate" ? size > 0 : widest < size + (mode == "circular" ? 1 : 0)),
            "{} cannot pad an axis of {} by {}", mode, size, widest);
    result = remapped(
        result, axis, before + size + after,
        [=](std::int64_t at) -> std::int64_t {
          at -= before;
          if (at >= 0 && at < size) return at;
          if (mode == "reflect") return at < 0 ? -at : 2 * (size - 1) - at;
          if (mode == "replicate") return at < 0 ? 0 : size - 1;
          return mode == "circular" ? wrapped(at, size) : -1;
        },
        value);
  }
  return {exactly(result)};
}

template <bool is_lower>
Outputs triangle(const Call& call) {
  const Tensor& x = call.input(0);
  require(x.rank() >= 2, "x needs two axes");
  const std::int64_t columns = x.shape().back();
  const std::int64_t rows = x.shape()[x.rank() - 2];
  return {exactly(Tensor::from_ranges(
      x.dtype(), x.shape(), [=, k = call.get<std::int64_t>("k")](Range range, std::span<Word> out) {
        x.read(range.first, out);
        for (std::int64_t i = 0; i < range.count; ++i) {
          const std::int64_t above =
              (range.first + i) % columns - (range.first + i) / columns % rows;
          if (is_lower ? above > k : above < k) out[i] = 0;
        }
      }))};
}

template <bool adds_axis>
Outputs join(const Call& call) {
  const std::size_t rank = call.input(0).rank();
  const std::size_t axis = resolve_axis(call.get<std::int64_t>("axis"), rank + (adds_axis ? 1 : 0));
  std::vector<Tensor> parts;
  std::optional<Shape> common;
  std::int64_t size = 0;
  for (const Tensor& input : call.inputs()) {
    require(input.dtype() == call.input(0).dtype() && input.rank() == rank,
            "the inputs differ in dtype or rank");
    Shape shape = input.shape();
    if (adds_axis) shape.insert(shape.begin() + axis, 1);
    parts.push_back(input.reshaped(shape));
    size += std::exchange(shape[axis], 0);
    require(common.value_or(shape) == shape, "the inputs differ in shape");
    common = shape;
  }
  Shape shape = common.value();
  shape[axis] = size;
  const std::int64_t inner = element_count(std::span(shape).subspan(axis + 1));
  return {exactly(Tensor::from_ranges(
      parts[0].dtype(), checked_shape(shape), [=](Range range, std::span<Word> out) {
        for (std::int64_t done = 0; done < range.count;) {
          const std::int64_t outer = (range.first + done) / (size * inner);
          std::int64_t within = (range.first + done) % (size * inner);
          auto part = parts.begin();
          for (; within >= part->shape()[axis] * inner; ++part)
            within -= part->shape()[axis] * inner;
          const std::int64_t count =
              std::min(range.count - done, part->shape()[axis] * inner - within);
          part->read(outer * part->shape()[axis] * inner + within, out.subspan(done, count));
          done += count;
        }
      }))};
}

Forms join_forms(const Shape& shape) {
  Forms forms = axis_forms(shape);
  for (Form& form : forms) form.inputs = {{shape}, {shape}};
  Shape other = shape;
  if (!other.empty()) other.back() = 3;
  Shape empty = shape;
  if (!empty.empty()) empty.back() = 0;
  forms.push_back({.attributes = "axis=-1", .inputs = {{shape}, {empty}, {other}}});
  forms.push_back({.attributes = "axis=0", .inputs = {{shape}}});
  return forms;
}

Op unary(std::string_view name, std::string_view summary, std::vector<Parameter> parameters,
         Outputs (*define)(const Call&), Forms (*forms)(const Shape&)) {
  return {name, summary, {{"x"}}, std::move(parameters), Domain::all, {}, define, forms};
}

Op joining(std::string_view name, std::string_view summary, Outputs (*define)(const Call&)) {
  Op op = unary(name, summary, {{"axis", Kind::integer, std::int64_t{0}}}, define, join_forms);
  op.operands.front().count = Operand::Count::repeated;
  return op;
}

}  // namespace

Ops rearranging_ops() {
  constexpr std::int64_t zero = 0;
  const auto diagonals = [](const Shape&) { return Forms{{""}, {"k=1"}, {"k=-2"}, {"k=100000"}}; };
  Ops ops{
      unary("transpose", "the axes in another order; by default reversed",
            {{"axes", Kind::integers, none}}, transpose, transpose_forms),
      unary("broadcast_to", "x broadcast to a shape", {{"shape", Kind::integers}}, broadcast_to,
            broadcast_forms),
      unary("flip", "x reversed along some axes, or all", {{"axis", Kind::integers, none}}, flip,
            [](const Shape&) { return Forms{{""}, {"axis=0"}, {"axis=-1"}, {"axis=[0,2]"}}; }),
      unary("diagonal", "the diagonal of two axes, as a new last axis",
            {{"offset", Kind::integer, zero},
             {"axis1", Kind::integer, std::int64_t{-2}},
             {"axis2", Kind::integer, std::int64_t{-1}}},
            diagonal,
            [](const Shape&) {
              return Forms{{""}, {"offset=1"}, {"offset=-2, axis1=-1, axis2=0"}, {"offset=1000"}};
            }),
      unary("repeat_interleave", "each element repeated along an axis, or of x flattened",
            {{"repeats", Kind::integer}, {"axis", Kind::integer, none}}, repeat_interleave,
            [](const Shape&) {
              return Forms{{"repeats=2"},
                           {"repeats=3, axis=-1"},
                           {"repeats=2, axis=0"},
                           {"repeats=0, axis=0"},
                           {"repeats=-1"}};
            }),
      unary("roll", "x rotated along some axes, or flattened",
            {{"shift", Kind::integers}, {"axis", Kind::integers, none}}, roll,
            [](const Shape&) {
              return Forms{{"shift=1"},
                           {"shift=-100003, axis=-1"},
                           {"shift=[2,-1], axis=[0,-1]"},
                           {"shift=[1,1]"}};
            }),
      unary("pad",
            "x padded before and after each axis from the last: constant, reflect, replicate or "
            "circular",
            {{"pad", Kind::integers},
             {"mode", Kind::word, std::string("constant")},
             {"value", Kind::number, zero}},
            pad,
            [](const Shape&) {
              return Forms{{"pad=[1,2]"},
                           {"pad=[0,1,2,0], value=1"},
                           {"pad=[2,1], mode=reflect"},
                           {"pad=[3,0,1,1], mode=replicate"},
                           {"pad=[1,2], mode=circular"},
                           {"pad=[1]"}};
            }),
      unary("tril", "the last two axes with zeros above diagonal k", {{"k", Kind::integer, zero}},
            triangle<true>, diagonals),
      unary("triu", "the last two axes with zeros below diagonal k", {{"k", Kind::integer, zero}},
            triangle<false>, diagonals),
      joining("concat", "tensors of one dtype joined along an axis", join<false>),
      joining("stack", "tensors of one dtype and shape joined along a new axis", join<true>),
  };
  return monotonic(std::move(ops));
}

}  // namespace lockstep::reference
