#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace lockstep::sim {

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

// Zeroed memory whose pages cost nothing until they are touched.
template <class T>
using Zeroed = std::unique_ptr<T[], Free>;

enum class Contents : std::uint8_t { zeros, any };

// Null if memory is short. A vector may be loaded from any of its bytes.
void* allocate_block(std::uint64_t bytes, Contents contents = Contents::zeros);

// Which bytes of a region are defined. Memory written from the front needs only the length of
// that prefix; a bit per byte appears when something beyond it is written.
class Shadow {
 public:
  Shadow() = default;
  explicit Shadow(std::uint64_t size) : size_(size) {}

  // While this is set, several threads may use the shadow, for different bytes.
  void share(bool is_shared);

  // All bytes below this offset are defined. It catches up with the bits only when asked.
  std::uint64_t defined_prefix() {
    const std::uint64_t known = prefix();
    return bits_ && known < size_ ? catch_up(known) : known;
  }

  [[nodiscard]] bool is_all_defined(std::uint64_t offset, std::uint64_t bytes) const {
    return offset + bytes <= prefix() || find(offset, offset + bytes, false) == offset + bytes;
  }

  [[nodiscard]] bool is_any_defined(std::uint64_t offset, std::uint64_t bytes) const {
    return offset < prefix() || find(offset, offset + bytes, true) != offset + bytes;
  }

  // The first byte from `offset` that is in the given state, or `end`.
  [[nodiscard]] std::uint64_t find(std::uint64_t offset, std::uint64_t end, bool defined) const;

  void define(std::uint64_t offset, std::uint64_t bytes) {
    if (offset + bytes <= prefix()) return;
    if (is_shared_ || offset > prefix_) {
      set_bits(offset, offset + bytes, true);
    } else {
      prefix_ = offset + bytes;
    }
  }

  // Defines `bytes` at each offset that `for_each_offset` passes on, all aligned to that size.
  template <std::uint64_t bytes, class ForEachOffset>
  void define_each(const ForEachOffset& for_each_offset) {
    if (prefix() == size_) return;
    std::uint64_t* const words = bits();
    std::uint64_t word = 0;
    std::uint64_t mask = 0;
    for_each_offset([&](std::uint64_t offset) {
      if (offset / 64 != word) {
        set_word(words[word], mask, true);
        word = offset / 64;
        mask = 0;
      }
      mask |= ((std::uint64_t{1} << bytes) - 1) << (offset % 64);
    });
    set_word(words[word], mask, true);
  }

  void undefine(std::uint64_t offset, std::uint64_t bytes);
  void copy(std::uint64_t to, const Shadow& source, std::uint64_t from, std::uint64_t bytes);

 private:
  [[nodiscard]] std::uint64_t prefix() const {
    return std::atomic_ref(prefix_).load(std::memory_order_relaxed);
  }

  void set_word(std::uint64_t& word, std::uint64_t mask, bool defined) const {
    if (!is_shared_) {
      word = defined ? word | mask : word & ~mask;
    } else if (!defined) {
      std::atomic_ref(word) &= ~mask;
    } else if (~mask == 0) {
      std::atomic_ref(word).store(mask, std::memory_order_relaxed);
    } else if (mask != 0) {
      std::atomic_ref(word) |= mask;
    }
  }

  std::uint64_t catch_up(std::uint64_t known);
  std::uint64_t* bits();
  void set_bits(std::uint64_t offset, std::uint64_t end, bool defined);

  std::uint64_t size_ = 0;
  mutable std::uint64_t prefix_ = 0;  // mutable for atomic_ref alone
  Zeroed<std::uint64_t> bits_;        // meaningless within the prefix
  bool is_shared_ = false;
};

}  // namespace lockstep::sim
