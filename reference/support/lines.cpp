#include "reference/support/lines.hpp"

#include <bit>
#include <cmath>
#include <utility>

#include "reference/ops/families.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::reference {
namespace {

Forms reduction_forms(const Shape& shape) {
  Forms forms{{""}, {"keepdims=true"}, {"axis=[]"}, {fmt::format("axis={}", shape.size())}};
  if (!shape.empty()) forms.insert(forms.end(), {{"axis=0"}, {"axis=-1, keepdims=true"}});
  if (shape.size() == 2) forms.push_back({"axis=[1,-1]"});
  if (shape.size() > 2) {
    forms.insert(forms.end(), {{"axis=1"}, {"axis=[-1,0]"}, {"axis=[1,2], keepdims=true"}});
  }
  return forms;
}

// Computes all lines of one index of the outer axes at a time. Each thread keeps its latest.
template <class T>
class Slabs {
 public:
  Slabs(std::int64_t length, std::int64_t inner,
        std::function<void(std::int64_t, std::span<T>)> fill)
      : length_(length), inner_(inner), fill_(std::move(fill)) {}

  // Calls give(position in the range, the elements from there).
  template <class Give>
  void read(Range range, const Give& give) {
    Slab& slab = slabs_.get();
    for (std::int64_t done = 0; done < range.count;) {
      const std::int64_t index = range.first + done;
      if (index < slab.first || index >= slab.first + std::ssize(slab.elements))
        compute(slab, index / (length_ * inner_));
      const std::span rest = std::span<const T>(slab.elements).subspan(index - slab.first);
      const std::int64_t count = std::min(std::ssize(rest), range.count - done);
      give(std::exchange(done, done + count), rest.first(count));
    }
  }

 private:
  struct Slab {
    std::int64_t first = 0;
    std::vector<T> elements;
    std::vector<T> line;
  };

  void compute(Slab& slab, std::int64_t outer) const {
    slab.first = outer * length_ * inner_;
    slab.elements.resize(length_ * inner_);
    if (inner_ == 1) return fill_(outer, slab.elements);
    slab.line.resize(length_);
    for (std::int64_t i = 0; i < inner_; ++i) {
      fill_(outer * inner_ + i, slab.line);
      for (std::int64_t k = 0; k < length_; ++k) slab.elements[k * inner_ + i] = slab.line[k];
    }
  }

  std::int64_t length_;
  std::int64_t inner_;
  std::function<void(std::int64_t, std::span<T>)> fill_;
  PerThread<Slab> slabs_;
};

void separate(std::span<const Estimate> estimates, double* value, double* bound) {
  with_widest_vectors([=, count = estimates.size()] {
#pragma GCC ivdep
    for (std::size_t i = 0; i < count; ++i) {
      value[i] = estimates[i].value;
      bound[i] = estimates[i].bound;
    }
  });
}

Tensor with_axis_last(const Tensor& x, std::size_t axis) {
  View view = View::row_major(x.shape());
  for (Shape* list : {&view.shape, &view.strides})
    std::rotate(list->begin() + axis, list->begin() + axis + 1, list->end());
  return x.viewed(view);
}

}  // namespace

Rows rows_of(const Call& call) {
  const Tensor& x = call.input(0);
  std::vector<bool> is_reduced(x.rank(), !call.has("axis"));
  if (call.has("axis")) {
    for (const std::size_t axis : resolve_axes(call.get<Integers>("axis"), x.rank())) {
      is_reduced[axis] = true;
    }
  }
  const Strides strides = row_major_strides(x.shape());
  View view;
  for (const bool reduced : {false, true}) {
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
      if (is_reduced[axis] != reduced) continue;
      view.shape.push_back(x.shape()[axis]);
      view.strides.push_back(strides[axis]);
    }
  }
  Rows rows{x.viewed(view), {}, 1};
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (is_reduced[axis]) rows.length *= x.shape()[axis];
    if (is_reduced[axis] && !call.get<bool>("keepdims")) continue;
    rows.out_shape.push_back(is_reduced[axis] ? 1 : x.shape()[axis]);
  }
  return rows;
}

Op reduction(std::string_view name, std::string_view summary, Domain domain,
             Outputs (*define)(const Call&)) {
  return {.name = name,
          .summary = summary,
          .operands = {{"x"}},
          .parameters = {{"axis", Kind::integers, none}, {"keepdims", Kind::flag, false}},
          .domain = domain,
          .traits = {.accumulates = true},
          .define = define,
          .forms = reduction_forms};
}

Lines::Lines(const Tensor& x, std::size_t axis)
    : terms_(with_axis_last(x, axis)),
      shape_(x.shape()),
      axis_(axis),
      length_(shape_[axis]),
      inner_(element_count(std::span(shape_).subspan(axis + 1))) {}

Lines::Lines(const Rows& rows) : terms_(rows.terms), shape_(rows.out_shape), length_(rows.length) {}

Lines Lines::of(const Call& call) {
  return {call.input(0), resolve_axis(call.get<std::int64_t>("axis"), call.input(0).rank())};
}

Shape Lines::shape(std::int64_t length) const {
  Shape result = shape_;
  if (axis_) result[*axis_] = length;
  return result;
}

Output Lines::estimates(std::int64_t length,
                        std::function<void(std::int64_t, std::span<Estimate>)> fill) const {
  const auto slabs = std::make_shared<Slabs<Estimate>>(length, inner_, std::move(fill));
  const auto estimate = [=](Range range, std::span<double> value, std::span<double> bound) {
    slabs->read(range, [&](std::int64_t i, std::span<const Estimate> some) {
      separate(some, &value[i], &bound[i]);
    });
  };
  return {dtype(), checked_shape(shape(length)), std::nullopt, estimate, true};
}

Tensor Lines::exact(Dtype dtype, std::int64_t length,
                    std::function<void(std::int64_t, std::span<Word>)> fill) const {
  const auto slabs = std::make_shared<Slabs<Word>>(length, inner_, std::move(fill));
  return Tensor::from_ranges(dtype, shape(length), [=](Range range, std::span<Word> out) {
    slabs->read(range, [&](std::int64_t i, std::span<const Word> some) {
      std::ranges::copy(some, &out[i]);
    });
  });
}

Output by_element(Dtype dtype, const Shape& shape, std::function<Estimate(std::int64_t)> element) {
  return by_row(dtype, shape, max_elements,
                [element = std::move(element)](std::int64_t first, std::span<Estimate> out) {
                  for (Estimate& one : out) one = element(first++);
                });
}

Output by_row(Dtype dtype, const Shape& shape, std::int64_t length, RowFill fill) {
  const auto estimate = [length, fill = std::move(fill)](Range range, std::span<double> value,
                                                         std::span<double> bound) {
    std::vector<Estimate> row(std::min(range.count, length));
    for (std::int64_t done = 0, count = 0; done < range.count; done += count) {
      count = std::min(range.count - done, length - (range.first + done) % length);
      fill(range.first + done, std::span(row).first(count));
      separate(std::span(row).first(count), &value[done], &bound[done]);
    }
  };
  return {dtype, checked_shape(shape), std::nullopt, estimate, true};
}

Output by_value(const Tensor& tensor) {
  if (!is_float(tensor.dtype())) return exactly(tensor);
  return with_free_zero_sign(map_reals(tensor.dtype(), std::identity(), correctly_rounded, tensor));
}

Words order_keys(Dtype dtype, Words words) {
  if (!is_float(dtype)) return words;
  Reals reals(words.size());
  to_reals(dtype, as_span(words), as_span(reals));
  with_widest_vectors([in = reals.data(), out = as_span(words)] {
    for (std::size_t i = 0; i < out.size(); ++i) {
      const auto size = std::bit_cast<Word>(std::abs(in[i]));
      const Word key = in[i] < 0 ? -size : size;
      out[i] = std::isnan(in[i]) ? std::numeric_limits<Word>::max() : key;
    }
  });
  return words;
}

Forms axis_forms(const Shape& shape, const std::string& more) {
  Forms forms;
  for (const std::int64_t axis :
       {std::int64_t{-1}, std::int64_t{0}, std::ssize(shape) / 2, std::ssize(shape)}) {
    forms.push_back({fmt::format("axis={}{}{}", axis, more.empty() ? "" : ", ", more)});
  }
  return forms;
}

}  // namespace lockstep::reference
