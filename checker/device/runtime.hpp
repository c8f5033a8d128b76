#pragma once

#include <lockstep/simulator.h>

#include <atomic>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "checker/system/shared_library.hpp"

namespace lockstep::checker {

// A case needs more memory than it may have.
struct OutOfMemory : std::runtime_error {
  std::int64_t needed;  // at least, in bytes

  OutOfMemory(std::int64_t needed, std::int64_t available, const char* place);
};

// What a worker's cases may take of the host's memory. The coordinator sets it.
struct Allowance {
  std::atomic<std::int64_t> share;
  std::atomic<std::int64_t> whole;  // for a case that runs alone
};

// The CUDA runtime that a target is bound to, whether NVIDIA's or the simulator's, or the same
// functions on the host's memory.
class Runtime {
 public:
  using Error = int;  // a cudaError_t

  Runtime(const SharedLibrary& target, int ordinal);
  static Runtime on_cpu();

  // `allocate` gives memory aligned to 256 bytes, or null.
  static Runtime on_cpu(std::byte* (*allocate)(std::size_t), void (*release)(void*));

  // Each copy that the host waits for costs as much as a small case. So on a GPU, a block of up to
  // a few MB has a mirror in pinned host memory, and is copied whole, without waiting.
  struct Block {
    std::byte* device = nullptr;
    std::byte* mirror = nullptr;
    std::size_t bytes = 0;
  };

  // These throw if they fail.
  void require_room(std::int64_t bytes) const;
  [[nodiscard]] Block allocate(std::size_t bytes) const;
  void fill(std::byte* device, std::byte value, std::size_t bytes) const;
  void upload(std::byte* device, std::span<const std::byte> host) const;
  void download(std::span<std::byte> host, const std::byte* device) const;
  void queue_from_mirror(const Block& block) const;
  void queue_to_mirror(const Block& block) const;
  void finish_queued() const;  // fills too

  // Where the host can read a block, or its mirror. Null if it must be downloaded.
  [[nodiscard]] const std::byte* readable(const Block& block) const;

  void release(const Block& block) const;

  // An error from this lasts until the process ends.
  [[nodiscard]] Error synchronize() const { return synchronize_(); }
  [[nodiscard]] Error take_last_error() const { return last_error_(); }
  [[nodiscard]] std::string error_name(Error error) const { return error_name_(error); }
  [[nodiscard]] std::string error_text(Error error) const { return error_text_(error); }

  [[nodiscard]] bool is_gpu() const { return !is_cpu && simulator == nullptr; }
  [[nodiscard]] int ordinal() const { return ordinal_; }

  const LockstepSimulator* simulator = nullptr;  // if that is the device
  bool is_cpu = false;
  const Allowance* allowance = nullptr;

 private:
  Runtime() = default;

  void check(Error error, const char* action) const;
  void join_device() const;
  [[nodiscard]] std::int64_t free_on_device() const;

  std::function<Error(std::byte**, std::size_t)> malloc_;
  std::function<void(void*)> free_;
  Error (*memset_)(void*, int, std::size_t) = nullptr;
  Error (*memcpy_)(void*, const void*, std::size_t, int) = nullptr;
  Error (*memcpy_async_)(void*, const void*, std::size_t, int, void*) = nullptr;
  Error (*malloc_host_)(std::byte**, std::size_t) = nullptr;
  Error (*free_host_)(void*) = nullptr;
  Error (*set_device_)(int) = nullptr;
  Error (*memory_info_)(std::size_t*, std::size_t*) = nullptr;
  Error (*synchronize_)() = nullptr;
  Error (*last_error_)() = nullptr;
  const char* (*error_name_)(Error) = nullptr;
  const char* (*error_text_)(Error) = nullptr;
  int ordinal_ = 0;
  mutable std::int64_t held_ = 0;

  // Mirrored blocks are slow to make, so they are kept for the next case, by size.
  mutable std::map<std::size_t, std::vector<Block>> spare_blocks_;
};

}  // namespace lockstep::checker
