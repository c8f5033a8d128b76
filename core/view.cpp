#include "core/view.hpp"

namespace lockstep {

View View::broadcast_to(const Shape& target) const {
  View result{target, Strides(target.size()), offset};
  const std::size_t added = target.size() - shape.size();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) result.strides[added + axis] = strides[axis];
  }
  return result;
}

View View::collapsed() const {
  View result{{}, {}, offset};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (!result.shape.empty() && result.strides.back() == strides[axis] * shape[axis]) {
      result.shape.back() *= shape[axis];
      result.strides.back() = strides[axis];
    } else {
      result.shape.push_back(shape[axis]);
      result.strides.push_back(strides[axis]);
    }
  }
  return result.shape.empty() ? View{{1}, {1}, offset} : result;
}

bool View::is_row_major() const {
  std::int64_t expected = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; expected *= shape[axis]) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
  }
  return offset == 0;
}

std::int64_t View::place_of(std::int64_t index) const {
  std::int64_t place = offset;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    place += index % shape[axis] * strides[axis];
    index /= shape[axis];
  }
  return place;
}

}  // namespace lockstep
