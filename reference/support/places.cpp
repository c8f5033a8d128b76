#include "reference/support/places.hpp"

#include <utility>

#include "reference/support/rules.hpp"

namespace lockstep::reference {

Elements<Word> checked_indices(const Tensor& index, const Shape& sizes, bool may_count_back) {
  const Tensor resolved =
      Tensor::from_ranges(Dtype::i64, index.shape(), [=](Range range, std::span<Word> out) {
        index.read(range.first, out);
        for (std::size_t turn = range.first % sizes.size(); Word& one : out) {
          const std::int64_t size = sizes[turn];
          require(one < size && one >= (may_count_back ? -size : 0),
                  "the index {} is out of range for a size of {}", one, size);
          if (one < 0) one += size;
          if (++turn == sizes.size()) turn = 0;
        }
      });
  for_each_chunk({0, index.count()}, block_size, [&](Range block) { read_words(resolved, block); });
  return Elements<Word>(resolved);
}

Places slices(const Shape& shape, std::size_t axis, const Tensor& index, bool may_count_back) {
  const Elements<Word> chosen = checked_indices(index, {shape[axis]}, may_count_back);
  Shape selected = shape;
  selected.insert(selected.erase(selected.begin() + axis), index.shape().begin(),
                  index.shape().end());
  const std::int64_t inner = element_count(std::span(shape).subspan(axis + 1));
  return {checked_shape(selected),
          [=, size = shape[axis], count = index.count()](std::int64_t i) {
            return (i / inner / count * size + chosen[i / inner % count]) * inner + i % inner;
          },
          inner};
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
  return {index.shape(),
          [=, size = shape[axis], chosen = checked_indices(index, {shape[axis]})](std::int64_t i) {
            return (i / inner / length * size + chosen[i]) * inner + i % inner;
          }};
}

Places by_coordinates(const Call& call) {
  const Shape& shape = call.input(0).shape();
  const Tensor& index = call.input(1);
  const std::int64_t depth = index.rank() > 0 ? index.shape().back() : 0;
  require(depth >= 1 && depth <= std::ssize(shape),
          "the index's last axis must hold 1 to {} coordinates", shape.size());
  Shape selected(index.shape().begin(), index.shape().end() - 1);
  selected.insert(selected.end(), shape.begin() + depth, shape.end());
  const std::int64_t inner = element_count(std::span(shape).subspan(depth));
  const Elements<Word> coordinates = checked_indices(index, {shape.begin(), shape.begin() + depth});
  return {checked_shape(selected),
          [=](std::int64_t i) {
            Word start = 0;
            for (std::int64_t axis = 0; axis < depth; ++axis)
              start = start * shape[axis] + coordinates[i / inner * depth + axis];
            return start * inner + i % inner;
          },
          inner};
}

}  // namespace lockstep::reference
