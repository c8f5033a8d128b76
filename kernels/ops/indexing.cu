#include "kernels/ops/ops.hpp"
#include "kernels/support/by_rows.cuh"
#include "kernels/support/compaction.cuh"
#include "kernels/support/element.cuh"
#include "kernels/support/generate.cuh"
#include "kernels/support/indexer.cuh"

namespace lockstep::kernels {
namespace {

// Row-major indices from 0. Fails the call if one is out of range.
const Index* checked(const Call& call, const Tensor& index, Index size,
                     bool may_count_back = true) {
  require(index.dtype == Dtype::i32 || index.dtype == Dtype::i64, "an index must be i32 or i64");
  const Index* given = dense_array<Index>(call, index);
  const Tensor flag = call.scratch(Dtype::i32, {});
  fill(flag, 0);
  int* is_bad = flag.as<int>();
  const Index lowest = may_count_back ? -size : 0;
  const Tensor result = generate<Index>(call, index.shape, [=] __device__(Index i) {
    if (given[i] < lowest || given[i] >= size) *is_bad = 1;
    return given[i] < 0 ? given[i] + size : given[i];
  });
  require(read_back(is_bad) == 0, "an index is out of range");
  return result.as<Index>();
}

Index inner_size(const Sizes& shape, std::size_t axis) {
  return product({shape.begin() + axis + 1, shape.end()});
}

// Whole slices of input 0 along an axis, which the axes of input 1 replace.
struct Slices {
  Sizes shape;

  struct Starts {
    Index size;
    Index inner;
    Index count;
    const Index* chosen;

    // In the selection, and in the input.
    __device__ Offsets<2> operator()(Index slice) const {
      return {{slice * inner, (slice / count * size + chosen[slice % count]) * inner}};
    }
  } starts;

  Slices(const Call& call, std::size_t axis, bool may_count_back) : shape(call.input(0).shape) {
    const Tensor index = call.input(1);
    starts = {shape[axis], inner_size(shape, axis), index.count(),
              checked(call, index, shape[axis], may_count_back)};
    shape.insert(shape.erase(shape.begin() + axis), index.shape.begin(), index.shape.end());
  }
};

Slices selected_slices(const Call& call) {
  require(call.input(1).rank() == 1, "the index must be a vector");
  return {call, resolve_axis(call.attribute("axis").integer, call.input(0).rank()), true};
}

Slices table_rows(const Call& call) {
  require(call.input(0).rank() == 2, "the table must be a matrix");
  return {call, 0, false};
}

template <Slices (*find)(const Call&)>
void gather_slices(const Call& call) {
  const auto [shape, starts] = find(call);
  const Tensor x = call.input(0);
  const Tensor out = call.output(x.dtype, shape);
  if (out.count() == 0) return;
  copy_rows(out, dense(call, x, x.dtype), {starts.inner, {1, 1}, starts.inner & -starts.inner},
            starts);
}

// These give row-major places in input 0, in the shape of what they select.

Tensor selected(const Call& call) {
  const Slices slices = selected_slices(call);
  const Slices::Starts starts = slices.starts;
  return fill_rows<Index>(call.scratch(Dtype::i64, slices.shape), starts.inner,
                          [=] __device__(Index slice) {
                            return [first = starts(slice).of[1]](Index at) { return first + at; };
                          });
}

Tensor along_axis(const Call& call) {
  const Tensor x = call.input(0);
  const Tensor index = call.input(1);
  const std::size_t axis = resolve_axis(call.attribute("axis").integer, x.rank());
  require(index.rank() == x.rank() && index.narrow(axis, 0, 0).shape == x.narrow(axis, 0, 0).shape,
          "the index does not match x");
  const Index size = x.shape[axis];
  const Index inner = inner_size(x.shape, axis);
  const Index length = index.shape[axis];
  const Index* chosen = checked(call, index, size);
  return generate<Index>(call, index.shape, [=] __device__(Index i) {
    return (i / inner / length * size + chosen[i]) * inner + i % inner;
  });
}

Tensor by_coordinates(const Call& call) {
  const Tensor x = call.input(0);
  const Tensor index = call.input(1);
  require(index.rank() > 0 && index.shape.back() >= 1 &&
              index.shape.back() <= static_cast<Index>(x.rank()),
          "the index does not match x");
  const Index depth = index.shape.back();
  Sizes shape(index.shape.begin(), index.shape.end() - 1);
  const Tensor starts = call.scratch(Dtype::i64, shape);
  fill(starts, 0);
  Index* start = starts.as<Index>();
  for (Index axis = 0; axis < depth; ++axis) {
    const Index size = x.shape[axis];
    const Index* coordinate = checked(call, index.narrow(index.rank() - 1, axis, 1), size);
    for_each_index(starts.count(),
                   [=] __device__(Index i) { start[i] = start[i] * size + coordinate[i]; });
  }
  const Index inner = inner_size(x.shape, depth - 1);
  shape.insert(shape.end(), x.shape.begin() + depth, x.shape.end());
  return generate<Index>(call, shape,
                         [=] __device__(Index i) { return start[i / inner] * inner + i % inner; });
}

template <Tensor (*find)(const Call&)>
void gather(const Call& call) {
  const Tensor places = find(call);
  take(call, call.output(call.input(0).dtype, places.shape), call.input(0), places);
}

Tensor updates_of(const Call& call, const Tensor& places) {
  Tensor updates = call.input(2);
  require(updates.dtype == call.input(0).dtype && updates.shape == places.shape,
          "the updates do not match");
  return updates;
}

template <class T>
void put(const Tensor& out, const Tensor& places, const Tensor& updates) {
  volatile T* to = out.as<T>();  // since updates may meet
  const T* from = updates.as<T>();
  const Index* place = places.as<Index>();
  for_each_index(places.count(), [=] __device__(Index i) { to[place[i]] = from[i]; });
}

void put_along_axis(const Call& call) {
  const Tensor x = call.input(0);
  const Tensor places = along_axis(call);
  const Tensor updates = dense(call, updates_of(call, places), x.dtype);
  const Tensor out = call.output(x.dtype, x.shape);
  copy(out, x);
  with_bits(x.dtype, [&]<class T>(T) { put<T>(out, places, updates); });
}

template <class T>
void add_as(const Call& call, const Tensor& places, const Tensor& updates) {
  const Tensor x = call.input(0);
  const Tensor sums = call.scratch(dtype_for<T>, x.shape);
  copy(sums, x);
  T* sum = sums.as<T>();
  const T* update = dense_array<T>(call, updates);
  const Index* place = places.as<Index>();
  for_each_index(places.count(), [=] __device__(Index i) { atomicAdd(sum + place[i], update[i]); });
  copy(call.output(x.dtype, x.shape), sums);
}

template <Tensor (*find)(const Call&)>
void add_at(const Call& call) {
  const Tensor places = find(call);
  const Tensor updates = updates_of(call, places);
  require(updates.dtype != Dtype::boolean, "bool cannot be added");
  is_float(updates.dtype) ? add_as<double>(call, places, updates)
                          : add_as<unsigned long long>(call, places, updates);
}

void one_hot(const Call& call) {
  const Index classes = call.attribute("classes").integer;
  require(classes > 0, "there must be a class");
  const Index* hot = checked(call, call.input(0), classes, false);
  Sizes shape = call.input(0).shape;
  shape.push_back(classes);
  Index* out = call.output(Dtype::i64, shape).as<Index>();
  for_each_index(product(shape),
                 [=] __device__(Index i) { out[i] = hot[i / classes] == i % classes ? 1 : 0; });
}

void bincount(const Call& call) {
  const Tensor x = call.input(0);
  const Index least = call.attribute("minlength").integer;
  require(x.rank() == 1 && !is_float(x.dtype) && x.dtype != Dtype::boolean && least >= 0,
          "bincount takes a vector of integers");
  const Index* bins = checked(call, converted(call, x, Dtype::i64), INT64_MAX, false);
  const Tensor size = call.scratch(Dtype::i64, {});
  fill(size, least);
  auto* needed = size.as<long long>();
  for_each_index(x.count(), [=] __device__(Index i) {
    atomicMax(needed, static_cast<long long>(bins[i]) + 1);
  });
  const Tensor out = call.output(Dtype::i64, {read_back(needed)});
  fill(out, 0);
  auto* counts = out.as<unsigned long long>();
  for_each_index(x.count(), [=] __device__(Index i) { atomicAdd(counts + bins[i], 1ULL); });
}

void masked_fill(const Call& call) {
  const Tensor x = call.input(0);
  const Tensor mask = call.input(1).expand(x.shape);
  const Tensor value = call.scratch(x.dtype, {});
  fill(value, call.attribute("value"));
  choose(call, call.output(x.dtype, x.shape), mask, value, x);
}

template <class T>
struct Scatter {
  Indexer<1> indexer;
  const T* source;
  T* out;

  __device__ void operator()(Index ordinal, Index at) const {
    out[at] = source[indexer(ordinal).of[0]];
  }
};

void masked_scatter(const Call& call) {
  const Tensor x = call.input(0);
  const Tensor source = call.input(2);
  require(call.input(1).dtype == Dtype::boolean, "the mask must be bool");
  const Hits hits = find_hits(call, call.input(1).expand(x.shape));
  require(source.dtype == x.dtype && source.count() >= hits.count, "the source does not match");
  const Tensor out = call.output(x.dtype, x.shape);
  copy(out, x);
  with_bits(x.dtype, [&]<class T>(T) {
    emit_hits(hits, Scatter<T>{{source.shape, {&source.strides}}, source.as<T>(), out.as<T>()});
  });
}

}  // namespace

Ops indexing_ops() {
  return {
      {"index_select", entry<gather_slices<selected_slices>>},
      {"embedding", entry<gather_slices<table_rows>>},
      {"take_along_axis", entry<gather<along_axis>>},
      {"gather_nd", entry<gather<by_coordinates>>},
      {"put_along_axis", entry<put_along_axis>},
      {"index_add", entry<add_at<selected>>},
      {"scatter_nd_add", entry<add_at<by_coordinates>>},
      {"one_hot", entry<one_hot>},
      {"bincount", entry<bincount>},
      {"masked_fill", entry<masked_fill>},
      {"masked_scatter", entry<masked_scatter>},
  };
}

}  // namespace lockstep::kernels
