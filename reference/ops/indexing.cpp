// Ops that take positions from a tensor. An index out of range makes the call invalid.
#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "reference/ops/families.hpp"
#include "reference/support/compaction.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/places.hpp"
#include "reference/support/rules.hpp"
#include "reference/support/total.hpp"

namespace lockstep::reference {
namespace {

Outputs taken(const Tensor& x, const Places& places) {
  return {
      exactly(Tensor::from_ranges(x.dtype(), places.shape, [=](Range range, std::span<Word> out) {
        places.for_each_run(range, [&](std::int64_t done, Word place, std::int64_t count) {
          x.read(place, out.subspan(done, count));
        });
      }))};
}

template <Places (*find)(const Call&)>
Outputs take(const Call& call) {
  return taken(call.input(0), find(call));
}

// A call's third operand, in order of where each element goes.
class Updates {
 public:
  struct Update {
    Word place;
    Word word;
  };

  Updates(const Call& call, Places places) : places_(std::move(places)), words_(call.input(2)) {
    require(words_.dtype() == call.input(0).dtype() && words_.shape() == places_.shape,
            "the updates must be {}{}", name(call.input(0).dtype()), bracketed(places_.shape));
  }

  // Calls visit(position in the range, its updates) for each place that has any.
  template <class Visit>
  void for_each_in(Range range, const Visit& visit) {
    std::call_once(once_, [&] { sort(); });
    auto first = std::ranges::lower_bound(sorted_, range.first, {}, &Update::place);
    while (first != sorted_.end() && first->place < range.first + range.count) {
      const auto end = std::find_if(first, sorted_.end(),
                                    [&](const Update& next) { return next.place != first->place; });
      visit(first->place - range.first, std::span<const Update>(first, end));
      first = end;
    }
  }

 private:
  void sort() {
    sorted_.reserve(words_.count());
    for_each_chunk({0, words_.count()}, block_size, [&](Range block) {
      const Words words = read_words(words_, block);
      places_.for_each_run(block, [&](std::int64_t done, Word place, std::int64_t count) {
        for (std::int64_t i = 0; i < count; ++i) sorted_.push_back({place + i, words[done + i]});
      });
    });
    std::ranges::stable_sort(sorted_, {}, &Update::place);
  }

  Places places_;
  Tensor words_;
  std::once_flag once_;
  std::vector<Update> sorted_;
};

using Meeting = std::span<const Updates::Update>;

// `base`, with change(old word, updates) at each place that has updates.
Tensor updated(const Tensor& base, const std::shared_ptr<Updates>& updates,
               Word (*change)(Word, Meeting)) {
  return Tensor::from_ranges(base.dtype(), base.shape(), [=](Range range, std::span<Word> out) {
    base.read(range.first, out);
    updates->for_each_in(range, [&](std::int64_t i, Meeting met) { out[i] = change(out[i], met); });
  });
}

Outputs put_along_axis(const Call& call) {
  const Tensor& x = call.input(0);
  const auto updates = std::make_shared<Updates>(call, along_axis(call));
  Output output = exactly(updated(x, updates, [](Word, Meeting met) { return met.back().word; }));
  const Tensor nowhere = Tensor::from_words(Dtype::boolean, {}, {0}).broadcast_to(x.shape());
  output.undefined = updated(nowhere, updates, [](Word, Meeting met) -> Word {
    return std::ranges::count(met, met.back().word, &Updates::Update::word) != std::ssize(met);
  });
  return {output};
}

// Atomic additions in f32 flush subnormals.
template <Places (*find)(const Call&)>
Outputs add_at(const Call& call) {
  const Tensor& x = call.input(0);
  const Dtype dtype = x.dtype();
  const auto updates = std::make_shared<Updates>(call, find(call));
  if (!is_float(dtype)) {
    const auto add = [](Word old, Meeting met) {
      auto sum = static_cast<std::uint64_t>(old);
      for (const Updates::Update& update : met) sum += update.word;
      return static_cast<Word>(sum);
    };
    return {exactly(updated(x.converted(Dtype::i64), updates, add).converted(dtype))};
  }
  const auto estimate = [=](Range range, std::span<double> value, std::span<double> bound) {
    as_array(value) = read_reals(x, range);
    updates->for_each_in(range, [&](std::int64_t i, Meeting met) {
      Total total(dtype);
      total.add(value[i]);
      for (const Updates::Update& update : met) {
        const double term = to_real(dtype, update.word);
        total.add(term);
        if (dtype == Dtype::f32 && std::abs(term) < 0x1p-100)
          total.add_input_error(3 * smallest_normal(dtype));
      }
      const Estimate sum = total.estimate();
      value[i] = sum.value;
      bound[i] = sum.bound;
    });
  };
  return {{dtype, x.shape(), std::nullopt, estimate, true}};
}

Outputs embedding(const Call& call) {
  require(call.input(0).rank() == 2, "the table must be a matrix");
  return taken(call.input(0), slices(call.input(0).shape(), 0, call.input(1), false));
}

Outputs one_hot(const Call& call) {
  const auto classes = call.get<std::int64_t>("classes");
  require(classes > 0, "there must be a class");
  const Elements<Word> hot = checked_indices(call.input(0), {classes}, false);
  Shape shape = call.input(0).shape();
  shape.push_back(classes);
  return {by_element(Dtype::i64, shape, [=](std::int64_t i) {
    return Estimate{hot[i / classes] == i % classes ? 1.0 : 0.0};
  })};
}

Outputs bincount(const Call& call) {
  const Tensor& x = call.input(0);
  require(x.rank() == 1, "x must be a vector");
  Word bins = checked_shape({call.get<std::int64_t>("minlength")})[0];
  constexpr Word most_bins = Word{1} << 28;
  for_each_chunk({0, x.count()}, block_size, [&](Range block) {
    const Words words = read_words(x, block);
    require((words >= 0).all(), "an element is negative");
    bins = std::max(bins, std::min(words.maxCoeff(), most_bins) + 1);
  });
  if (bins > most_bins) throw BeyondLimits("bincount has more than 2^28 bins");
  std::vector<Word> counts(bins);
  for_each_chunk({0, x.count()}, block_size, [&](Range block) {
    for (const Word bin : read_words(x, block)) ++counts[bin];
  });
  return {exactly(Tensor::from_words(Dtype::i64, {bins}, std::move(counts)))};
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
  const Tensor mask = call.input(1).broadcast_to(x.shape());
  const Tensor& source = call.input(2);
  const std::vector<std::int64_t> hits_before = count_hits(mask);
  require(hits_before.back() <= source.count(), "the mask has {} hits, but the source {} elements",
          hits_before.back(), source.count());
  return {exactly(Tensor::from_ranges(x.dtype(), x.shape(), [=](Range range, std::span<Word> out) {
    const std::int64_t lead = range.first % block_size;
    const Words hits = read_words(mask, {range.first - lead, lead + range.count});
    const Words taken =
        read_words(source, {hits_before[range.first / block_size] + hits.head(lead).sum(),
                            hits.tail(range.count).sum()});
    x.read(range.first, out);
    for (std::int64_t i = 0, next = 0; i < range.count; ++i) {
      if (hits[lead + i] != 0) out[i] = taken[next++];
    }
  }))};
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
