#include "kernels/ops/ops.hpp"
#include "kernels/support/generate.cuh"

namespace lockstep::kernels {
namespace {

void give_view(const Call& call, const Tensor& view) {
  copy(call.output(view.dtype, view.shape), view);
}

void transpose(const Call& call) {
  const Tensor x = call.input(0);
  const Sizes order = call.integers("axes");
  require(!call.has("axes") || order.size() == x.rank(), "axes must name every axis");
  std::vector<bool> seen(x.rank());
  Tensor view = x;
  for (std::size_t i = 0; i < x.rank(); ++i) {
    const std::size_t axis = call.has("axes") ? resolve_axis(order[i], x.rank()) : x.rank() - 1 - i;
    require(!seen[axis], "an axis is named twice");
    seen[axis] = true;
    view.shape[i] = x.shape[axis];
    view.strides[i] = x.strides[axis];
  }
  give_view(call, view);
}

void broadcast_to(const Call& call) {
  give_view(call, call.input(0).expand(call.integers("shape")));
}

Tensor reversed(const Tensor& x, std::size_t axis) {
  return x.narrow(axis, x.shape[axis] - 1, x.shape[axis], -1);
}

void flip(const Call& call) {
  Tensor x = call.input(0);
  std::vector<bool> marks(x.rank(), !call.has("axis"));
  for (const Index axis : call.integers("axis")) {
    require(!marks[resolve_axis(axis, x.rank())], "an axis is named twice");
    marks[resolve_axis(axis, x.rank())] = true;
  }
  for (std::size_t axis = 0; axis < x.rank(); ++axis) x = marks[axis] ? reversed(x, axis) : x;
  give_view(call, x);
}

void diagonal(const Call& call) {
  const Tensor x = call.input(0);
  const std::size_t first = resolve_axis(call.attribute("axis1").integer, x.rank());
  const std::size_t second = resolve_axis(call.attribute("axis2").integer, x.rank());
  require(first != second, "the axes are the same");
  give_view(call, x.diagonal(first, second, call.attribute("offset").integer));
}

Tensor flattened_unless_axis(const Call& call) {
  const Tensor x = call.input(0);
  return call.has("axis") ? x
                          : Tensor::row_major(dense(call, x, x.dtype).data, x.dtype, {x.count()});
}

void repeat_interleave(const Call& call) {
  Tensor x = flattened_unless_axis(call);
  const std::size_t axis = resolve_axis(call.attribute("axis").integer, x.rank());
  const Index repeats = call.attribute("repeats").integer;
  require(repeats >= 0, "repeats is negative");
  Sizes shape = x.shape;
  shape[axis] = product({shape[axis], repeats});
  x.shape.insert(x.shape.begin() + axis + 1, repeats);
  x.strides.insert(x.strides.begin() + axis + 1, 0);
  copy(Tensor::row_major(call.output(x.dtype, shape).data, x.dtype, x.shape), x);
}

// Copies the two sides of the cut on each axis from `axis` on.
void copy_rolled(const Tensor& to, const Tensor& from, const Sizes& shifts, std::size_t axis) {
  if (axis == shifts.size()) return copy(to, from);
  const Index shift = shifts[axis];
  const Index rest = from.shape[axis] - shift;
  copy_rolled(to.narrow(axis, shift, rest), from.narrow(axis, 0, rest), shifts, axis + 1);
  if (shift > 0)
    copy_rolled(to.narrow(axis, 0, shift), from.narrow(axis, rest, shift), shifts, axis + 1);
}

void roll(const Call& call) {
  const Tensor x = flattened_unless_axis(call);
  const Sizes given = call.integers("shift");
  const Sizes axes = call.has("axis") ? call.integers("axis") : Sizes{0};
  require(given.size() == axes.size(), "shift and axis differ in length");
  Sizes shifts(x.rank());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = resolve_axis(axes[i], x.rank());
    const Index size = std::max<Index>(x.shape[axis], 1);
    shifts[axis] = (shifts[axis] + given[i] % size + size) % size;
  }
  const Tensor out = call.output(x.dtype, call.input(0).shape);
  copy_rolled(Tensor::row_major(out.data, x.dtype, x.shape), x, shifts, 0);
}

// Copies x into the middle of the output, and then grows it there by one axis at a time.
void pad(const Call& call) {
  const Tensor input = call.input(0);
  const Sizes widths = call.integers("pad");
  const std::string_view mode = call.attribute("mode").text;
  require(mode == "constant" || mode == "reflect" || mode == "replicate" || mode == "circular",
          "unknown mode");
  require(widths.size() % 2 == 0 && widths.size() <= 2 * input.rank(),
          "pad needs two widths for each of some axes");
  fill(call.scratch(input.dtype, {0}), call.attribute("value"));  // which only checks the value
  Sizes shape = input.shape;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    require(widths[i] >= 0, "a width is negative");
    shape[input.rank() - 1 - i / 2] += widths[i];
  }
  Tensor x = call.output(input.dtype, shape);
  for (std::size_t pair = 0; pair < widths.size() / 2; ++pair) {
    const std::size_t axis = x.rank() - 1 - pair;
    x = x.narrow(axis, widths[2 * pair], input.shape[axis]);
  }
  copy(x, input);
  for (std::size_t pair = 0; pair < widths.size() / 2; ++pair) {
    const std::size_t axis = x.rank() - 1 - pair;
    const Index size = x.shape[axis];
    const Index before = widths[2 * pair];
    const Index after = widths[2 * pair + 1];
    const Tensor padded = x.narrow(axis, -before, shape[axis]);
    for (const bool is_front : {true, false}) {
      const Index width = is_front ? before : after;
      const Tensor edge = padded.narrow(axis, is_front ? 0 : before + size, width);
      if (width == 0) continue;
      if (mode == "constant") {
        fill(edge, call.attribute("value"));
        continue;
      }
      const Index needed = mode == "replicate" ? 1 : width;
      const Index skipped = mode == "reflect" ? 1 : 0;
      require(needed + skipped <= size, "the axis is too short for this mode");
      const bool from_front = is_front != (mode == "circular");
      const Tensor source = x.narrow(axis, from_front ? skipped : size - skipped - needed, needed);
      copy(edge, mode == "reflect" ? reversed(source, axis) : source);
    }
    x = padded;
  }
}

template <bool is_lower>
void triangle(const Call& call) {
  const Tensor x = call.input(0);
  require(x.rank() >= 2, "x needs two axes");
  const Tensor out = call.output(x.dtype, x.shape);
  copy(out, x);
  const Index columns = x.shape.back();
  const Index rows = x.shape[x.rank() - 2];
  const Index k = call.attribute("k").integer;
  const int bytes = size_of(x.dtype);
  auto* data = out.as<std::uint8_t>();
  for_each_index(x.count(), [=] __device__(Index i) {
    const Index above = i % columns - i / columns % rows;
    for (int byte = 0; (is_lower ? above > k : above < k) && byte < bytes; ++byte)
      data[i * bytes + byte] = 0;
  });
}

template <bool adds_axis>
void join(const Call& call) {
  const Tensor first = call.input(0);
  const std::size_t axis =
      resolve_axis(call.attribute("axis").integer, first.rank() + (adds_axis ? 1 : 0));
  std::vector<Tensor> parts;
  Index size = 0;
  for (std::size_t i = 0; i < call.input_count(); ++i) {
    Tensor& part = parts.emplace_back(call.input(i));
    require(part.dtype == first.dtype && part.rank() == first.rank(),
            "the inputs differ in dtype or rank");
    if (adds_axis) {
      part.shape.insert(part.shape.begin() + axis, 1);
      part.strides.insert(part.strides.begin() + axis, 0);
    }
    require(part.narrow(axis, 0, 0).shape == parts[0].narrow(axis, 0, 0).shape,
            "the inputs differ in shape");
    size += part.shape[axis];
  }
  const Tensor out = call.output(first.dtype, parts[0].narrow(axis, 0, size).shape);
  Index start = 0;
  for (const Tensor& part : parts) {
    copy(out.narrow(axis, start, part.shape[axis]), part);
    start += part.shape[axis];
  }
}

}  // namespace

Ops rearranging_ops() {
  return {
      {"transpose", entry<transpose>},
      {"broadcast_to", entry<broadcast_to>},
      {"flip", entry<flip>},
      {"diagonal", entry<diagonal>},
      {"repeat_interleave", entry<repeat_interleave>},
      {"roll", entry<roll>},
      {"pad", entry<pad>},
      {"tril", entry<triangle<true>>},
      {"triu", entry<triangle<false>>},
      {"concat", entry<join<false>>},
      {"stack", entry<join<true>>},
  };
}

}  // namespace lockstep::kernels
