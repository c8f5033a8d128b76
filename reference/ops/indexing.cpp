// Ops that take positions from a tensor. An index out of range makes the call invalid.
#include <algorithm>
#include <cmath>
#include <utility>

#include "reference/ops/families.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/rules.hpp"
#include "reference/support/total.hpp"

namespace lockstep::reference {
namespace {

// A row-major index into x for each element of a shape.
struct Places {
  Shape shape;
  std::vector<Word> indices;
};

Words whole(const Tensor& tensor) { return read_words(tensor, {0, tensor.count()}); }

Word checked_index(Word index, std::int64_t size, bool may_count_back = true) {
  require(index < size && index >= (may_count_back ? -size : 0),
          "the index {} is out of range for a size of {}", index, size);
  return index < 0 ? index + size : index;
}

// Whole slices along an axis, which the index's axes replace.
Places slices(const Shape& shape, std::size_t axis, const Tensor& index,
              bool may_count_back = true) {
  const Words chosen = whole(index).unaryExpr(
      [&](Word one) { return checked_index(one, shape[axis], may_count_back); });
  Places places{shape};
  places.shape.insert(places.shape.erase(places.shape.begin() + axis), index.shape().begin(),
                      index.shape().end());
  const std::int64_t inner = element_count(std::span(shape).subspan(axis + 1));
  for (std::int64_t i = 0, count = element_count(checked_shape(places.shape)); i < count; ++i) {
    places.indices.push_back(
        (i / inner / chosen.size() * shape[axis] + chosen[i / inner % chosen.size()]) * inner +
        i % inner);
  }
  return places;
}

Places selected(const Call& call) {
  require(call.input(1).rank() == 1, "the index must be a vector");
  return slices(call.input(0).shape(),
                resolve_axis(call.get<std::int64_t>("axis"), call.input(0).rank()), call.input(1));
}

Places along_axis(const Call& call) {
  const Shape& shape = call.input(0).shape();
  const Tensor& index = call.input(1);
  const std::size_t axis = resolve_axis(call.get<std::int64_t>("axis"), shape.size());
  Shape others = index.shape();
  require(others.size() == shape.size(), "the index has another rank");
  const std::int64_t length = std::exchange(others[axis], shape[axis]);
  require(others == shape, "the index differs from x on another axis");
  const std::int64_t inner = element_count(std::span(shape).subspan(axis + 1));
  Places places{index.shape()};
  for (std::int64_t i = 0; const Word one : whole(index)) {
    places.indices.push_back(
        (i / inner / length * shape[axis] + checked_index(one, shape[axis])) * inner + i % inner);
    ++i;
  }
  return places;
}

Places by_coordinates(const Call& call) {
  const Shape& shape = call.input(0).shape();
  const Tensor& index = call.input(1);
  const std::int64_t depth = index.rank() > 0 ? index.shape().back() : 0;
  require(depth >= 1 && depth <= std::ssize(shape),
          "the index's last axis must hold 1 to {} coordinates", shape.size());
  Places places{{index.shape().begin(), index.shape().end() - 1}};
  places.shape.insert(places.shape.end(), shape.begin() + depth, shape.end());
  checked_shape(places.shape);
  const std::int64_t inner = element_count(std::span(shape).subspan(depth));
  const Words coordinates = whole(index);
  for (std::int64_t row = 0; row < coordinates.size(); row += depth) {
    Word start = 0;
    for (std::int64_t axis = 0; axis < depth; ++axis)
      start = start * shape[axis] + checked_index(coordinates[row + axis], shape[axis]);
    for (std::int64_t i = 0; i < inner; ++i) places.indices.push_back(start * inner + i);
  }
  return places;
}

Outputs taken(const Tensor& x, Places places) {
  const Words words = whole(x);
  for (Word& index : places.indices) index = words[index];
  return {exactly(Tensor::from_words(x.dtype(), places.shape, std::move(places.indices)))};
}

template <Places (*find)(const Call&)>
Outputs take(const Call& call) {
  return taken(call.input(0), find(call));
}

const Tensor& updates_of(const Call& call, const Places& places) {
  const Tensor& updates = call.input(2);
  require(updates.dtype() == call.input(0).dtype() && updates.shape() == places.shape,
          "the updates must be {}{}", name(call.input(0).dtype()), bracketed(places.shape));
  return updates;
}

Outputs put_along_axis(const Call& call) {
  const Tensor& x = call.input(0);
  const Places places = along_axis(call);
  const Words updates = whole(updates_of(call, places));
  const Words old = whole(x);
  std::vector<Word> words(old.begin(), old.end());
  std::vector<bool> is_written(words.size());
  std::vector<Word> is_contested(words.size());
  for (std::int64_t i = 0; const Word at : places.indices) {
    if (is_written[at] && words[at] != updates[i]) is_contested[at] = 1;
    is_written[at] = true;
    words[at] = updates[i++];
  }
  Output output = exactly(Tensor::from_words(x.dtype(), x.shape(), words));
  output.undefined = Tensor::from_words(Dtype::boolean, x.shape(), is_contested);
  return {output};
}

// Atomic additions in f32 flush subnormals.
template <Places (*find)(const Call&)>
Outputs add_at(const Call& call) {
  const Tensor& x = call.input(0);
  const Dtype dtype = x.dtype();
  const Places places = find(call);
  const Tensor& updates = updates_of(call, places);
  if (!is_float(dtype)) {
    Words sums = whole(x);
    for (auto at = places.indices.begin(); const std::uint64_t update : whole(updates)) {
      Word& sum = sums[*at++];
      sum = static_cast<Word>(sum + update);
    }
    return {exactly(
        Tensor::from_words(Dtype::i64, x.shape(), {sums.begin(), sums.end()}).converted(dtype))};
  }
  const auto totals = std::make_shared<std::vector<Total>>(x.count(), Total(dtype));
  for (auto total = totals->begin(); const double old : read_reals(x, {0, x.count()}))
    total++->add(old);
  for (auto at = places.indices.begin();
       const double update : read_reals(updates, {0, updates.count()})) {
    Total& total = (*totals)[*at++];
    total.add(update);
    if (dtype == Dtype::f32 && std::abs(update) < 0x1p-100)
      total.add_input_error(3 * smallest_normal(dtype));
  }
  return {by_element(dtype, x.shape(),
                     [=](std::int64_t index) { return (*totals)[index].estimate(); })};
}

Outputs embedding(const Call& call) {
  require(call.input(0).rank() == 2, "the table must be a matrix");
  return taken(call.input(0), slices(call.input(0).shape(), 0, call.input(1), false));
}

Outputs one_hot(const Call& call) {
  const auto classes = call.get<std::int64_t>("classes");
  require(classes > 0, "there must be a class");
  const Words hot = whole(call.input(0)).unaryExpr([=](Word index) {
    return checked_index(index, classes, false);
  });
  Shape shape = call.input(0).shape();
  shape.push_back(classes);
  return {by_element(Dtype::i64, shape, [=](std::int64_t i) {
    return Estimate{hot[i / classes] == i % classes ? 1.0 : 0.0};
  })};
}

Outputs bincount(const Call& call) {
  require(call.input(0).rank() == 1, "x must be a vector");
  const Words bins = whole(call.input(0));
  require((bins >= 0).all(), "an element is negative");
  constexpr Word most_bins = Word{1} << 28;
  const Word least = checked_shape({call.get<std::int64_t>("minlength")})[0];
  if ((bins >= most_bins).any() || least > most_bins)
    throw BeyondLimits("bincount has more than 2^28 bins");
  std::vector<Word> counts(std::max(least, bins.size() == 0 ? 0 : bins.maxCoeff() + 1));
  for (const Word bin : bins) ++counts[bin];
  const Shape shape{std::ssize(counts)};
  return {exactly(Tensor::from_words(Dtype::i64, shape, std::move(counts)))};
}

Outputs masked_fill(const Call& call) {
  const Tensor& x = call.input(0);
  require(broadcast(x.shape(), call.input(1).shape()) == x.shape(),
          "the mask does not broadcast to x");
  const auto fill = [value = scalar_word(call, "value", x.dtype())](const Words& in,
                                                                    const Words& mask) -> Words {
    return (mask != 0).select(value, in);
  };
  const Tensor filled = map_words(x.dtype(), fill, x, call.input(1).broadcast_to(x.shape()));
  return {std::isnan(call.real("value")) ? by_value(filled) : exactly(filled)};
}

Outputs masked_scatter(const Call& call) {
  const Tensor& x = call.input(0);
  require(broadcast(x.shape(), call.input(1).shape()) == x.shape(),
          "the mask does not broadcast to x");
  require(call.input(2).dtype() == x.dtype(), "the source has another dtype");
  const Words mask = whole(call.input(1).broadcast_to(x.shape()));
  const Words source = whole(call.input(2));
  require(mask.sum() <= source.size(), "the mask has {} hits, but the source {} elements",
          mask.sum(), source.size());
  Words words = whole(x);
  for (std::int64_t i = 0, next = 0; i < words.size(); ++i)
    words[i] = mask[i] != 0 ? source[next++] : words[i];
  return {exactly(Tensor::from_words(x.dtype(), x.shape(), {words.begin(), words.end()}))};
}

std::string indices_for(std::int64_t size, bool is_valid) {
  return is_valid && size > 0 ? fmt::format("integers({},{})", -size, size - 1)
                              : fmt::format("constant({})", size);
}

// With `with_updates`, each form has a third operand of the shape of what it selects.
template <bool is_slices, bool with_updates>
Forms axis_index_forms(const Shape& shape) {
  if (shape.empty())
    return {{.attributes = "axis=0",
             .inputs = std::vector<Form::Input>(with_updates ? 3 : 2, {{}, "zeros"})}};
  Forms forms;
  const std::size_t last = shape.size() - 1;
  for (const auto& [axis, length, is_valid] : {std::tuple(last, shape[last], true),
                                               {0, 3, true},
                                               {last / 2, 5, true},
                                               {0, 0, true},
                                               {last, 1, false}}) {
    Shape chosen = shape;
    chosen[axis] = length;
    forms.push_back(
        {.attributes = fmt::format("axis={}", axis),
         .inputs = {{shape},
                    {is_slices ? Shape{length} : chosen, indices_for(shape[axis], is_valid)}}});
    if (with_updates) forms.back().inputs.push_back({chosen});
  }
  return forms;
}

template <bool with_updates>
Forms coordinate_forms(const Shape& shape) {
  Forms forms;
  for (const auto& [depth, is_valid] :
       {std::pair(std::size_t{1}, true), {shape.size(), true}, {1, false}}) {
    const std::span used(shape.begin(), std::min(depth, shape.size()));
    Shape chosen{2, 3};
    chosen.insert(chosen.end(), shape.begin() + std::ssize(used), shape.end());
    forms.push_back(
        {.inputs = {{shape},
                    {{2, 3, static_cast<std::int64_t>(depth)},
                     indices_for(used.empty() ? 0 : std::ranges::min(used), is_valid)}}});
    if (with_updates) forms.back().inputs.push_back({chosen});
  }
  return forms;
}

}  // namespace

Ops indexing_ops() {
  const Operand index{"index", Operand::Role::index};
  const Operand mask{"mask", Operand::Role::mask};
  const std::vector<Parameter> axis{{"axis", Kind::integer}};
  constexpr Traits costly{.is_costly = true};
  constexpr Traits scattering{.is_costly = true, .scatters = true};
  using enum Domain;
  Ops ops{
      {"index_select",
       "the slices of x at a vector of indices",
       {{"x"}, index},
       axis,
       all,
       costly,
       take<selected>,
       axis_index_forms<true, false>},
      {"index_add",
       "x with slices added at a vector of indices",
       {{"x"}, index, {"updates"}},
       axis,
       numbers,
       scattering,
       add_at<selected>,
       axis_index_forms<true, true>},
      {"take_along_axis",
       "x at indices that have x's shape on all other axes",
       {{"x"}, index},
       axis,
       all,
       costly,
       take<along_axis>,
       axis_index_forms<false, false>},
      {"put_along_axis",
       "x with updates put there; undefined where different ones meet",
       {{"x"}, index, {"updates"}},
       axis,
       all,
       scattering,
       put_along_axis,
       axis_index_forms<false, true>},
      {"gather_nd",
       "the slices of x at the leading coordinates in the index's last axis",
       {{"x"}, index},
       {},
       all,
       costly,
       take<by_coordinates>,
       coordinate_forms<false>},
      {"scatter_nd_add",
       "x with slices added there",
       {{"x"}, index, {"updates"}},
       {},
       numbers,
       scattering,
       add_at<by_coordinates>,
       coordinate_forms<true>},
      {"embedding",
       "the rows of a table at indices that are not negative",
       {{"table"}, index},
       {},
       all,
       costly,
       embedding,
       [](const Shape& shape) {
         return Forms{{.inputs = {{{11, 5}}, {shape, "integers(0,10)"}}},
                      {.inputs = {{{3, 33}}, {shape, "integers(0,2)"}}},
                      {.inputs = {{{3, 2}}, {shape, "integers(-1,3)"}}}};
       }},
      {"one_hot",
       "a new last axis of i64, with a 1 at each index",
       {{"index", Operand::Role::index, {"integers(0,6)"}}},
       {{"classes", Kind::integer}},
       all,
       costly,
       one_hot,
       [](const Shape&) { return Forms{{"classes=7"}, {"classes=9"}, {"classes=6"}}; }},
      {"bincount",
       "how often each integer from 0 occurs in a vector",
       {{"x"}},
       {{"minlength", Kind::integer, std::int64_t{0}}},
       integers,
       costly,
       bincount,
       [](const Shape& shape) {
         const Shape flat{element_count(shape)};
         return Forms{{.inputs = {{flat, "integers(0,127)"}}},
                      {.attributes = "minlength=40", .inputs = {{flat, "integers(0,1)"}}}};
       }},
      {"masked_fill",
       "x with a value where the mask is true",
       {{"x"}, mask},
       {{"value", Kind::number}},
       all,
       {.broadcasts = true},
       masked_fill,
       [](const Shape&) { return Forms{{"value=1"}, {"value=0"}, {"value=-inf"}}; }},
      {"masked_scatter",
       "x with the source's elements, in order, where the mask is true",
       {{"x"}, mask, {"source"}},
       {},
       all,
       costly,
       masked_scatter,
       [](const Shape& shape) {
         return Forms{{""},
                      {.inputs = {{shape},
                                  {shape.empty() ? shape : Shape{shape.back()}},
                                  {{element_count(shape) + 2}}}},
                      {.inputs = {{shape}, {shape, "ones"}, {{element_count(shape) / 2}}}}};
       }},
  };
  return monotonic(std::move(ops));
}

}  // namespace lockstep::reference
