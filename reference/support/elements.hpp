#pragma once

#include "core/parallel.hpp"
#include "reference/support/chunks.hpp"

namespace lockstep::reference {

// The most elements of one tensor that a reference keeps in memory by choice.
inline constexpr std::int64_t largest_held = 1 << 22;

// A tensor's elements in any order, as Words or as reals. A small tensor is held whole, and of a
// large one each thread keeps the pages that it read last.
template <class T>
class Elements {
 public:
  explicit Elements(Tensor tensor);

  T operator[](std::int64_t index) const { return pages_ ? paged(index) : (*whole_)[index]; }

  void gather(std::int64_t first, std::span<const std::int64_t> offsets, T* out) const {
    if (pages_) {
      for (const std::int64_t offset : offsets) *out++ = paged(first + offset);
    } else {
      for (const T* whole = whole_->data(); const std::int64_t offset : offsets)
        *out++ = whole[first + offset];
    }
  }

  // Of a large tensor, the elements are read into `spare`.
  [[nodiscard]] Eigen::Map<const Eigen::ArrayX<T>> segment(Range range,
                                                           Eigen::ArrayX<T>& spare) const {
    if (pages_) spare = read_range(range);
    return {pages_ ? spare.data() : whole_->data() + range.first, range.count};
  }

 private:
  struct Pages;

  [[nodiscard]] Eigen::ArrayX<T> read_range(Range range) const;
  [[nodiscard]] T paged(std::int64_t index) const;

  Tensor tensor_;
  std::shared_ptr<const Eigen::ArrayX<T>> whole_;
  std::shared_ptr<PerThread<Pages>> pages_;
};

// Reals that are read from start to end, perhaps more than once. A long row is not held.
class Row {
 public:
  Row(const Tensor& tensor, Range range);
  Row(Reals reals) : size_(reals.size()), held_(std::move(reals)) {}

  [[nodiscard]] std::int64_t size() const { return size_; }
  void for_each_block(const std::function<void(const Reals&)>& visit) const;

  template <class Visit>
  void for_each(const Visit& visit) const {
    for_each_block([&](const Reals& block) {
      for (const double real : block) visit(real);
    });
  }

 private:
  std::optional<Tensor> tensor_;
  std::int64_t first_ = 0;
  std::int64_t size_;
  Reals held_;
};

}  // namespace lockstep::reference
