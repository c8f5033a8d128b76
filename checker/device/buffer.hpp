#pragma once

#include <optional>

#include "checker/device/runtime.hpp"
#include "core/result.hpp"

namespace lockstep::checker {

// In every dtype this reads as a large, finite, positive number, and it is no valid bool. NaN
// would pass for any computed NaN, and zero for many results.
inline constexpr std::byte poison{0x5a};

// How much of an output is copied from the device at a time.
inline constexpr std::size_t transfer_bytes = 1 << 18;

inline Finding lack_of_memory(const OutOfMemory& error) {
  return {Verdict::skipped, "not enough memory", error.what()};
}

// Poisoned device memory between guard bytes.
class Buffer {
 public:
  // On the simulator, kernels may touch only these bytes, which start out undefined. Bytes that
  // will all be uploaded need no poison.
  Buffer(const Runtime& runtime, std::size_t bytes, std::string name, bool needs_poison = true);
  ~Buffer() { runtime_.release(base_, size_ + 2 * guard_bytes); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  [[nodiscard]] const Runtime& runtime() const { return runtime_; }
  [[nodiscard]] std::byte* data() const { return base_ + guard_bytes; }
  [[nodiscard]] std::size_t size() const { return size_; }

  // From now on the buffer has this name, and must not change.
  void seal(std::string name);

  // A change to the guards, or to sealed contents.
  [[nodiscard]] std::optional<Finding> find_damage() const;

 private:
  static constexpr std::size_t guard_bytes = 256;

  // `readable` is where the host can read them, or null if they must be downloaded.
  [[nodiscard]] std::uint64_t hash_contents(const std::byte* readable) const;

  const Runtime& runtime_;
  std::size_t size_;
  std::byte* base_;
  std::string name_;
  std::optional<std::uint64_t> sealed_hash_;
};

}  // namespace lockstep::checker
