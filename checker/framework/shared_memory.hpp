#pragma once

#include <cstddef>

namespace lockstep::checker {

// Memory that a child process can map. It spans all of the machine's, but takes only what is used.
class SharedMemory {
 public:
  SharedMemory();
  ~SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::byte* data() const { return data_; }

  // Aligned to 256 bytes; null if there is no room. Space is reused once all is released.
  std::byte* allocate(std::size_t bytes);
  void release();

  // Hands back the pages of a large use.
  void shrink(std::size_t used) const;

 private:
  std::size_t size_;
  int descriptor_;
  std::byte* data_ = nullptr;
  std::size_t used_ = 0;
  std::size_t allocations_ = 0;
};

}  // namespace lockstep::checker
