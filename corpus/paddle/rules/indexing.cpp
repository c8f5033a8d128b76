// Rules for functions that take tensors of indices.
#include <algorithm>

#include "corpus/paddle/rules/rule.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::corpus::paddle {
namespace {

void fill_indices(Builder& builder, const Value& index, std::int64_t count) {
  index.require(!is_float(builder.dtype(index)));
  builder.fill_integers(index, 0, std::max<std::int64_t>(count, 0) - 1);
}

// Gather(x, index, axis): the index is a vector or a column. One without axes removes the axis.
Value gather(Builder& builder, const Values& a) {
  const std::int64_t axis = builder.axis(a[0], a[2].integer());
  const Shape places = builder.shape(a[1]);
  a[1].require(places.size() < 2 || (places.size() == 2 && places[1] == 1));
  Shape shape = builder.shape(a[0]);
  fill_indices(builder, a[1], shape[axis]);
  Value result = builder.call("index_select", {a[0], builder.reshape(a[1], {element_count(places)}),
                                               named("axis", Value::of(axis))});
  if (!places.empty()) return result;
  shape.erase(shape.begin() + axis);
  return builder.reshape(result, shape);
}

// Coordinates(index, shape): the index, with values that suit each of the axes that it addresses.
Value coordinates(Builder& builder, const Values& a) {
  const Shape shape = a[1].integers();
  const std::int64_t depth = builder.size(a[0], -1);
  a[0].require(depth >= 1 && depth <= std::ssize(shape));
  fill_indices(builder, a[0], *std::min_element(shape.begin(), shape.begin() + depth));
  return a[0];
}

// Along(x, index, axis): the index, broadcast to x on the other axes.
Value along(Builder& builder, const Values& a) {
  const std::int64_t axis = builder.axis(a[0], a[2].integer());
  Shape shape = builder.shape(a[0]);
  const Shape given = builder.shape(a[1]);
  a[1].require(given.size() == shape.size());
  fill_indices(builder, a[1], shape[axis]);
  shape[axis] = given[axis];
  a[1].require(broadcast_shapes(shape, given) == shape);
  return builder.broadcast_to(a[1], shape);
}

// PutAlong(x, index, values, axis)
Value put_along(Builder& builder, const Values& a) {
  const Value index = along(builder, {a[0], a[1], a[3]});
  const Dtype dtype = builder.dtype(a[0]);
  const Value values = a[2].is_number() ? builder.scalar(dtype, a[2]) : a[2];
  return builder.call(
      "put_along_axis",
      {a[0], index, builder.broadcast_to(values, builder.shape(index)), named("axis", a[3])});
}

}  // namespace

Rules indexing_rules() {
  return {
      {"Gather", gather}, {"Coordinates", coordinates}, {"Along", along}, {"PutAlong", put_along}};
}

}  // namespace lockstep::corpus::paddle
