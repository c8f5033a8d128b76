#include <algorithm>
#include <utility>

#include "reference/ops/families.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::reference {
namespace {

// Sets a -1 to `stand_in`, and returns its position if there was one.
std::optional<std::size_t> take_unknown(Integers& sizes, std::int64_t stand_in) {
  const auto unknown = std::ranges::find(sizes, -1);
  require(std::ranges::count(sizes, -1) <= 1, "only one size may be -1");
  if (unknown == sizes.end()) return std::nullopt;
  *unknown = stand_in;
  return unknown - sizes.begin();
}

Outputs reshape(const Call& call) {
  const Tensor& x = call.input(0);
  Shape shape = call.get<Integers>("shape");
  const auto unknown = take_unknown(shape, 1);
  const std::int64_t known = element_count(checked_shape(shape));
  if (unknown) {
    require(known != 0, "a -1 beside a 0 could be any size");
    shape[*unknown] = x.count() / known;
  }
  require(element_count(shape) == x.count(), "{} elements do not make {}", x.count(),
          bracketed(call.get<Integers>("shape")));
  return {exactly(x.reshaped(shape))};
}

Forms reshape_forms(const Shape& shape) {
  const std::int64_t count = element_count(shape);
  Forms forms;
  for (const Shape& target : {Shape{-1}, Shape{1, count, 1}, Shape(shape.rbegin(), shape.rend()),
                              Shape{-1, 2}, count % 2 == 0 ? Shape{count + 1} : Shape{-1, -1},
                              count > 1 ? Shape{count, -1} : Shape{0, -1}}) {
    forms.push_back({"shape=" + bracketed(target)});
  }
  return forms;
}

Outputs tile(const Call& call) {
  const Tensor& x = call.input(0);
  Integers reps = checked_shape(call.get<Integers>("reps"));
  Shape sizes = x.shape();
  const std::size_t rank = std::max(reps.size(), sizes.size());
  reps.insert(reps.begin(), rank - reps.size(), 1);
  sizes.insert(sizes.begin(), rank - sizes.size(), 1);

  // Each axis is viewed as two, of which the outer repeats the inner.
  const Strides strides = row_major_strides(sizes);
  View view;
  Shape shape;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    view.shape.insert(view.shape.end(), {reps[axis], sizes[axis]});
    view.strides.insert(view.strides.end(), {0, strides[axis]});
    shape.push_back(element_count(checked_shape({reps[axis], sizes[axis]})));
  }
  checked_shape(shape);
  return {exactly(x.viewed(view).reshaped(shape))};
}

Forms tile_forms(const Shape& shape) {
  Forms forms{{"reps=[2]"}, {"reps=[]"}};
  if (element_count(shape) > 5000) return forms;
  Integers each(shape.size(), 1);
  for (std::size_t axis = 0; axis < each.size(); axis += 2) each[axis] = 2;
  each.insert(each.begin(), 3);
  forms.insert(
      forms.end(),
      {{"reps=[1,4]"}, {"reps=[3,1]"}, {"reps=[2,0]"}, {"reps=[-1]"}, {"reps=" + bracketed(each)}});
  return forms;
}

Integers sections_of(const Call& call, std::int64_t size) {
  require(call.has("count") != call.has("sections"), "split takes either count or sections");
  if (call.has("count")) {
    const auto count = call.get<std::int64_t>("count");
    require(count > 0 && size % count == 0, "{} does not divide into {} equal parts", size, count);
    Integers equal(std::min(count, max_outputs + 1), size / count);
    return equal;
  }
  Integers sections = call.get<Integers>("sections");
  const auto unknown = take_unknown(sections, 0);
  std::int64_t left = size;
  for (const std::int64_t section : sections) {
    require(section >= 0, "the section {} is negative", section);
    require(section <= left, "the sections add up to more than {}", size);
    left -= section;
  }
  if (unknown) sections[*unknown] = std::exchange(left, 0);
  require(!sections.empty(), "there are no sections");
  require(left == 0, "the sections add up to {}, not {}", size - left, size);
  return sections;
}

Outputs split(const Call& call) {
  const Tensor& x = call.input(0);
  const std::size_t axis = resolve_axis(call.get<std::int64_t>("axis"), x.rank());
  const Integers sections = sections_of(call, x.shape()[axis]);
  if (std::ssize(sections) > max_outputs) {
    throw BeyondLimits(fmt::format("the call has more than {} outputs", max_outputs));
  }
  View view = View::row_major(x.shape());
  Outputs pieces;
  for (const std::int64_t section : sections) {
    view.shape[axis] = section;
    pieces.push_back(exactly(x.viewed(view)));
    view.offset += section * view.strides[axis];
  }
  return pieces;
}

Forms split_forms(const Shape& shape) {
  if (shape.empty()) return {{"count=1"}};
  const std::int64_t first = shape.front();
  const std::int64_t last = shape.back();
  Forms forms{{"count=1"},
              {"count=2, axis=-1"},
              {fmt::format("sections=[{},-1]", first / 3)},
              {fmt::format("sections=[{},0,{}], axis=-1", last / 2, last - last / 2)},
              {fmt::format("sections=[{},1]", first)},
              {fmt::format("sections=[{}], axis=-1", last / 2)}};
  if (first <= 8) {
    forms.insert(forms.end(), {{fmt::format("count={}", first)},
                               {"sections=[-1,-1]"},
                               {fmt::format("count=1, axis={}", shape.size())}});
  }
  return forms;
}

}  // namespace

Ops movement_ops() {
  Ops ops{
      {.name = "reshape",
       .summary = "the same elements in another shape, where one size may be -1",
       .operands = {{"x"}},
       .parameters = {{"shape", Kind::integers}},
       .define = reshape,
       .forms = reshape_forms},
      {.name = "tile",
       .summary = "x repeated along each axis; the shorter of reps and x's shape gains leading 1s",
       .operands = {{"x"}},
       .parameters = {{"reps", Kind::integers}},
       .define = tile,
       .forms = tile_forms},
      {.name = "split",
       .summary = "x cut into `count` equal parts, or into sections of which one may be -1",
       .operands = {{"x"}},
       .parameters = {{"count", Kind::integer, none},
                      {"sections", Kind::integers, none},
                      {"axis", Kind::integer, std::int64_t{0}}},
       .define = split,
       .forms = split_forms}};
  return monotonic(std::move(ops));
}

}  // namespace lockstep::reference
