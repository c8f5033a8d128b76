#include "simulator/machine/shadow.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <new>
#include <span>

namespace lockstep::sim {

void* allocate_block(std::uint64_t bytes, Contents contents) {
  constexpr std::uint64_t slack = 32;
  auto* memory = static_cast<std::byte*>(contents == Contents::zeros ? std::calloc(bytes + slack, 1)
                                                                     : std::malloc(bytes + slack));
  constexpr std::uintptr_t huge_page = 2 << 20;
  if (memory != nullptr && bytes >= 4 * huge_page) {
    const std::uintptr_t lead = -reinterpret_cast<std::uintptr_t>(memory) % huge_page;
    madvise(memory + lead, bytes - lead, MADV_HUGEPAGE);
  }
  return memory;
}

void Shadow::share(bool is_shared) {
  if (is_shared) bits();
  is_shared_ = is_shared;
}

std::uint64_t Shadow::find(std::uint64_t offset, std::uint64_t end, bool defined) const {
  const std::uint64_t known = prefix();
  if (offset < known) offset = defined ? offset : known;
  if (offset >= end) return end;
  if (offset < known) return offset;
  if (!bits_) return defined ? end : offset;
  // Unless other threads are at work, whole words are passed over eight at a time.
  for (const std::uint64_t other = defined ? 0 : ~std::uint64_t{0};
       !is_shared_ && offset % 64 == 0 && offset + 512 <= end; offset += 512) {
    std::uint64_t matches = 0;
    for (const std::uint64_t word : std::span<const std::uint64_t, 8>(&bits_[offset / 64], 8))
      matches |= word ^ other;
    if (matches != 0) break;
  }
  for (; offset < end; offset = (offset | 63) + 1) {
    const std::uint64_t word = std::atomic_ref(bits_[offset / 64]).load(std::memory_order_relaxed);
    const std::uint64_t matches = (defined ? word : ~word) >> (offset % 64);
    if (matches != 0) return std::min(end, offset + std::countr_zero(matches));
  }
  return end;
}

std::uint64_t Shadow::catch_up(std::uint64_t known) {
  const std::uint64_t found = find(known, size_, false);
  if (found != known) std::atomic_ref(prefix_).compare_exchange_strong(known, found);
  return prefix();
}

void Shadow::undefine(std::uint64_t offset, std::uint64_t bytes) {
  if (bits_) set_bits(offset, offset + bytes, false);
  for (std::uint64_t known = prefix(); offset < known && bytes > 0;) {
    set_bits(offset + bytes, known, true);
    if (std::atomic_ref(prefix_).compare_exchange_strong(known, offset)) return;
  }
}

void Shadow::copy(std::uint64_t to, const Shadow& source, std::uint64_t from, std::uint64_t bytes) {
  bool defined = true;
  for (std::uint64_t done = 0; done < bytes; defined = !defined) {
    const std::uint64_t next = source.find(from + done, from + bytes, !defined) - from;
    defined ? define(to + done, next - done) : undefine(to + done, next - done);
    done = next;
  }
}

std::uint64_t* Shadow::bits() {
  if (!bits_) bits_.reset(static_cast<std::uint64_t*>(allocate_block((size_ / 64 + 1) * 8)));
  if (!bits_) throw std::bad_alloc();
  return bits_.get();
}

void Shadow::set_bits(std::uint64_t offset, std::uint64_t end, bool defined) {
  if (offset >= end) return;
  std::uint64_t* words = bits();
  for (; !is_shared_ && offset % 64 == 0 && offset + 128 <= end; offset += 128)
    words[offset / 64] = words[offset / 64 + 1] = defined ? ~std::uint64_t{0} : 0;
  for (; offset < end; offset = (offset | 63) + 1) {
    const std::uint64_t count = std::min<std::uint64_t>(end - offset, 64);
    set_word(words[offset / 64], ~std::uint64_t{0} >> (64 - count) << (offset % 64), defined);
  }
}

}  // namespace lockstep::sim
