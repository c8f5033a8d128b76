// A small case makes hundreds of small allocations, far more than malloc caches of a size. So the
// main thread keeps the blocks that it frees, and takes the latest first. mimalloc gains half as
// much, since it walks through whole pages before it reuses a block.
#include <array>
#include <cstdlib>
#include <new>

namespace {

struct Block {
  Block* next;
};

struct Shelf {
  Block* latest;
  int room;
};

// Shelf n has blocks of 16 n + 8 bytes, the sizes that malloc rounds to.
thread_local constinit std::array<Shelf, 20> shelves{};

constexpr std::size_t shelf_for(std::size_t bytes) { return bytes / 16 + (bytes % 16 > 8 ? 1 : 0); }

// Other threads have no room, so that none ends with blocks in hand.
[[gnu::constructor]] void make_room() {
  for (Shelf& shelf : shelves) shelf.room = 4096;
}

}  // namespace

void* operator new(std::size_t bytes) {
  if (const std::size_t number = shelf_for(bytes); number < shelves.size()) {
    Shelf& shelf = shelves[number];
    if (Block* const block = shelf.latest) {
      shelf = {block->next, shelf.room + 1};
      return block;
    }
    bytes = 16 * number + 8;
  }
  void* const memory = std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }

void operator delete(void* memory, std::size_t bytes) noexcept {
  const std::size_t number = shelf_for(bytes);
  if (memory == nullptr || number >= shelves.size() || shelves[number].room == 0)
    return std::free(memory);
  shelves[number] = {new (memory) Block{shelves[number].latest}, shelves[number].room - 1};
}
