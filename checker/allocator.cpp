// A small case makes hundreds of small allocations, which mimalloc serves three times as quickly.
// Large ones stay with malloc, which gives them back at once, as the limits on memory need.
#include <mimalloc.h>

#include <cstdlib>
#include <new>

namespace {

// It would reserve 1 GiB of addresses, which a cluster may limit.
[[gnu::constructor(101)]] void reserve_little() {
  mi_option_set(mi_option_arena_reserve, 32 << 10);
}

}  // namespace

void* operator new(std::size_t bytes) {
  void* const memory = bytes <= MI_SMALL_SIZE_MAX ? mi_malloc_small(bytes) : std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept {
  mi_is_in_heap_region(memory) ? mi_free(memory) : std::free(memory);
}

void operator delete(void* memory, std::size_t bytes) noexcept {
  bytes <= MI_SMALL_SIZE_MAX ? mi_free(memory) : operator delete(memory);
}
