#include "checker/framework/shared_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <system_error>
#include <utility>

namespace lockstep::checker {

SharedMemory::SharedMemory()
    : size_(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
      descriptor_(memfd_create("lockstep", MFD_CLOEXEC)) {
  void* address = MAP_FAILED;
  if (descriptor_ >= 0 && ftruncate(descriptor_, static_cast<off_t>(size_)) == 0)
    address = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (address == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot share memory");
  data_ = static_cast<std::byte*>(address);
}

SharedMemory::~SharedMemory() {
  munmap(data_, size_);
  close(descriptor_);
}

std::byte* SharedMemory::allocate(std::size_t bytes) {
  const std::size_t rounded = (bytes + 255) / 256 * 256;
  if (rounded > size_ - used_) return nullptr;
  ++allocations_;
  return data_ + std::exchange(used_, used_ + rounded);
}

void SharedMemory::release() {
  if (--allocations_ == 0) shrink(std::exchange(used_, 0));
}

void SharedMemory::shrink(std::size_t used) const {
  constexpr std::size_t kept = 64 << 20;
  if (used > kept) madvise(data_ + kept, used - kept, MADV_REMOVE);
}

}  // namespace lockstep::checker
