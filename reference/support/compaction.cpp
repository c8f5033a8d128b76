#include "reference/support/compaction.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/parallel.hpp"
#include "reference/support/chunks.hpp"

namespace lockstep::reference {
namespace {

Reals read_block(const Tensor& tensor, std::int64_t first) {
  return read_reals(tensor, {first, std::min(block_size, tensor.count() - first)});
}

class Compaction {
 public:
  explicit Compaction(const Tensor& tensor) : tensor_(tensor), hits_before_(count_hits(tensor)) {}

  [[nodiscard]] std::int64_t count() const { return hits_before_.back(); }

  void read(Range range, std::span<Word> out) {
    Listed& listed = listed_.get();
    for (std::int64_t done = 0; done < range.count;) {
      const std::int64_t ordinal = range.first + done;
      const auto next = std::ranges::upper_bound(hits_before_, ordinal);
      list_hits(listed, next - hits_before_.begin() - 1);
      const std::int64_t count = std::min(range.count - done, *next - ordinal);
      std::copy_n(&listed.hits[ordinal - next[-1]], count, &out[done]);
      done += count;
    }
  }

 private:
  struct Listed {
    std::int64_t block = -1;
    std::vector<Word> hits;
  };

  void list_hits(Listed& listed, std::int64_t block) const {
    if (std::exchange(listed.block, block) == block) return;
    const Reals values = read_block(tensor_, block * block_size);
    listed.hits.resize(values.size());
    // Without a branch, which a random mask would defeat.
    for (std::int64_t i = 0, found = 0; i < values.size(); ++i) {
      listed.hits[found] = block * block_size + i;
      found += values[i] != 0 ? 1 : 0;
    }
  }

  Tensor tensor_;
  std::vector<std::int64_t> hits_before_;
  PerThread<Listed> listed_;
};

}  // namespace

std::vector<std::int64_t> count_hits(const Tensor& tensor) {
  std::vector<std::int64_t> before((tensor.count() + block_size - 1) / block_size + 1);
  for_each_piece({0, tensor.count()}, [&](Range piece) -> InOrder {
    for_each_chunk(piece, block_size, [&](Range block) {
      before[block.first / block_size + 1] = is_float(tensor.dtype())
                                                 ? (read_reals(tensor, block) != 0).count()
                                                 : (read_words(tensor, block) != 0).count();
    });
    return [] {};
  });
  std::partial_sum(before.begin(), before.end(), before.begin());
  return before;
}

Tensor nonzero_indices(const Tensor& tensor) {
  const auto compaction = std::make_shared<Compaction>(tensor);
  return Tensor::from_ranges(
      Dtype::i64, {compaction->count()},
      [=](Range range, std::span<Word> out) { compaction->read(range, out); });
}

}  // namespace lockstep::reference
