#include "reference/support/elements.hpp"

#include <utility>

#include "core/hash.hpp"

namespace lockstep::reference {
namespace {

constexpr std::int64_t page_size = 128;

}  // namespace

template <class T>
struct Elements<T>::Pages {
  struct Page {
    std::int64_t number = -1;
    Eigen::ArrayX<T> elements;
  };
  std::array<Page, 1 << 14> slots;
};

template <class T>
Elements<T>::Elements(Tensor tensor) : tensor_(std::move(tensor)) {
  if (tensor_.count() <= largest_held) {
    whole_ = std::make_shared<Eigen::ArrayX<T>>(read_range({0, tensor_.count()}));
  } else {
    pages_ = std::make_shared<PerThread<Pages>>();
  }
}

template <class T>
Eigen::ArrayX<T> Elements<T>::read_range(Range range) const {
  if constexpr (std::is_same_v<T, Word>) {
    return read_words(tensor_, range);
  } else {
    return read_reals(tensor_, range);
  }
}

template <class T>
T Elements<T>::paged(std::int64_t index) const {
  const std::int64_t number = index / page_size;
  auto& slots = pages_->get().slots;
  auto& page = slots[random_bits(0, number) % slots.size()];
  if (std::exchange(page.number, number) != number) {
    const std::int64_t first = number * page_size;
    page.elements = read_range({first, std::min(page_size, tensor_.count() - first)});
  }
  return page.elements[index % page_size];
}

template class Elements<Word>;
template class Elements<double>;

Row::Row(const Tensor& tensor, Range range) : first_(range.first), size_(range.count) {
  if (size_ <= piece_size) {
    held_ = read_reals(tensor, range);
  } else {
    tensor_ = tensor;
  }
}

void Row::for_each_block(const std::function<void(const Reals&)>& visit) const {
  if (tensor_) {
    for_each_chunk({first_, size_}, block_size,
                   [&](Range block) { visit(read_reals(*tensor_, block)); });
  } else if (size_ > 0) {
    visit(held_);
  }
}

}  // namespace lockstep::reference
