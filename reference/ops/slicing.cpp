#include <algorithm>
#include <numeric>

#include "reference/ops/families.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::reference {
namespace {

// The coordinates start, start + step and so on along one axis.
struct Stretch {
  std::int64_t start;
  std::int64_t step;
  std::int64_t count;

  // As Python's start:stop:step.
  static Stretch of(std::int64_t size, std::int64_t start, std::int64_t stop, std::int64_t step) {
    require(step != 0, "a step is 0");
    step = std::clamp(step, -size - 1, size + 1);
    const auto place = [&](std::int64_t at) {
      if (at < 0) at += size;
      return step > 0 ? std::clamp<std::int64_t>(at, 0, size)
                      : std::clamp<std::int64_t>(at, -1, size - 1);
    };
    const std::int64_t distance =
        step > 0 ? place(stop) - place(start) : place(start) - place(stop);
    const std::int64_t count =
        std::max<std::int64_t>(0, (distance + std::abs(step) - 1) / std::abs(step));
    return {place(start), step, count};
  }

  // Which of them a coordinate is, or -1.
  [[nodiscard]] std::int64_t position_of(std::int64_t coordinate) const {
    const std::int64_t position = (coordinate - start) / step;
    const bool is_hit = position >= 0 && position < count && start + position * step == coordinate;
    return is_hit ? position : -1;
  }
};

using Stretches = std::vector<Stretch>;

Stretches window_of(const Call& call) {
  const Shape& shape = call.input(0).shape();
  const auto& starts = call.get<Integers>("starts");
  const auto& stops = call.get<Integers>("stops");
  Integers axes(starts.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (call.has("axes")) axes = call.get<Integers>("axes");
  const Integers steps =
      call.has("steps") ? call.get<Integers>("steps") : Integers(starts.size(), 1);
  require(stops.size() == starts.size() && axes.size() == starts.size() &&
              steps.size() == starts.size(),
          "starts, stops, axes and steps differ in length");

  Stretches window;
  for (const std::int64_t size : shape) window.push_back({0, 1, size});
  for (std::size_t i = 0; const std::size_t axis : resolve_axes(axes, shape.size())) {
    window[axis] = Stretch::of(shape[axis], starts[i], stops[i], steps[i]);
    ++i;
  }
  return window;
}

View view_of(const Stretches& window, const Shape& shape) {
  View view = View::row_major(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    view.offset += window[axis].start * view.strides[axis];
    view.strides[axis] *= window[axis].step;
    view.shape[axis] = window[axis].count;
  }
  return view;
}

Outputs slice(const Call& call) {
  const Tensor& x = call.input(0);
  return {exactly(x.viewed(view_of(window_of(call), x.shape())))};
}

// The row-major index within the window of an element of the whole, or -1.
std::int64_t index_in(const Stretches& window, const Shape& shape, std::int64_t index) {
  std::int64_t inner = 0;
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const std::int64_t position = window[axis].position_of(index % shape[axis]);
    if (position < 0) return -1;
    inner += position * stride;
    stride *= window[axis].count;
    index /= shape[axis];
  }
  return inner;
}

Outputs slice_assign(const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& given = call.input(1);
  require(given.dtype() == x.dtype(), "the value is {}, but x is {}", name(given.dtype()),
          name(x.dtype()));
  const Stretches window = window_of(call);
  const Shape inner = view_of(window, x.shape()).shape;
  require(broadcast(given.shape(), inner) == inner, "the value does not fit the slice {}",
          bracketed(inner));
  const Tensor value = given.broadcast_to(inner);

  return {exactly(Tensor::from_ranges(x.dtype(), x.shape(), [=](Range range, std::span<Word> out) {
    x.read(range.first, out);
    std::vector<std::pair<std::int64_t, std::int64_t>> replaced;  // from the value, to the output
    for (std::int64_t i = 0; i < range.count; ++i) {
      const std::int64_t from = index_in(window, x.shape(), range.first + i);
      if (from >= 0) replaced.emplace_back(from, i);
    }
    // Sorted, they are a few runs of neighbours, and each run is one read.
    std::ranges::sort(replaced);
    std::vector<Word> words(replaced.size());
    for (std::size_t first = 0, end = 1; first < replaced.size(); ++end) {
      if (end < replaced.size() && replaced[end].first == replaced[end - 1].first + 1) continue;
      value.read(replaced[first].first, std::span(words).subspan(first, end - first));
      first = end;
    }
    for (std::size_t i = 0; i < replaced.size(); ++i) out[replaced[i].second] = words[i];
  }))};
}

// Each form's `others` is the shape of its slice.
Forms slice_forms(const Shape& shape) {
  Forms forms{{"starts=[], stops=[]"}};
  if (shape.empty()) return {forms[0], {"starts=[0], stops=[1]"}};
  const auto add = [&](std::size_t axis, std::int64_t start, std::int64_t stop, std::int64_t step) {
    Shape inner = shape;
    inner[axis] = Stretch::of(shape[axis], start, stop, step).count;
    forms.push_back({fmt::format("starts=[{}], stops=[{}], axes=[{}], steps=[{}]", start, stop,
                                 static_cast<std::int64_t>(axis) - std::ssize(shape), step),
                     inner});
  };
  constexpr std::int64_t end = std::numeric_limits<std::int64_t>::max();
  const std::size_t last = shape.size() - 1;
  add(0, 1, end, 1);
  add(last, 1, -1, 1);
  add(last, 0, shape[last] + 5, 3);
  add(last / 2, -1, -end - 1, -1);
  add(last, -2, 0, -2);
  add(0, 3, 1, 1);
  forms.push_back({"starts=[1,0], stops=[3,-1], steps=[1,2]", Shape{}});
  if (shape.size() > 2) {
    forms.insert(forms.end(), {{"starts=[0], stops=[1], steps=[0]", Shape{}},
                               {"starts=[0,0], stops=[1,1], axes=[0,0]", Shape{}},
                               {"starts=[0], stops=[1,1]", Shape{}}});
  }
  return forms;
}

Forms slice_assign_forms(const Shape& shape) {
  Forms forms = slice_forms(shape);
  if (shape.empty()) return forms;
  forms.insert(forms.end(), {{"starts=[0], stops=[2]", Shape(shape.size(), 1)},
                             {"starts=[0], stops=[1]", Shape{shape.back()}},
                             {"starts=[0], stops=[1]", Shape{shape.back() + 2}}});
  return forms;
}

}  // namespace

Ops slicing_ops() {
  const std::vector<Parameter> window{{"starts", Kind::integers},
                                      {"stops", Kind::integers},
                                      {"axes", Kind::integers, none},
                                      {"steps", Kind::integers, none}};
  Ops ops{{.name = "slice",
           .summary = "x[start:stop:step] on each of the axes, or the leading ones, as in Python",
           .operands = {{"x"}},
           .parameters = window,
           .define = slice,
           .forms = slice_forms},
          {.name = "slice_assign",
           .summary = "a copy of x with that slice set to a value of x's dtype, which broadcasts",
           .operands = {{"x"}, {"value"}},
           .parameters = window,
           .define = slice_assign,
           .forms = slice_assign_forms}};
  return monotonic(std::move(ops));
}

}  // namespace lockstep::reference
