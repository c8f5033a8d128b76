#pragma once

#include <optional>

#include "checker/device/runtime.hpp"
#include "core/result.hpp"
#include "core/shape.hpp"

namespace lockstep::checker {

// In every dtype this reads as a large, finite, positive number, and it is no valid bool. NaN
// would pass for any computed NaN, and zero for many results.
inline constexpr std::byte poison{0x5a};

inline Finding lack_of_memory(const OutOfMemory& error) {
  return {Verdict::skipped, "not enough memory", error.what()};
}

// Poisoned device memory between guard bytes.
class Buffer {
 public:
  // How much of it `store` will set. The rest is poisoned.
  enum class Stored : std::uint8_t { none, some, all };

  // On the simulator, kernels may touch only these bytes, which are undefined until they are set.
  Buffer(const Runtime& runtime, std::size_t bytes, std::string name, Stored stored = Stored::none);
  ~Buffer() { runtime_.release(block_); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  [[nodiscard]] const Runtime& runtime() const { return runtime_; }
  [[nodiscard]] std::byte* data() const { return block_.device + guard_bytes; }
  [[nodiscard]] std::size_t size() const { return block_.bytes - 2 * guard_bytes; }

  // A GPU has these bytes once the buffer is sealed, and the runtime's queue is finished.
  void store(std::size_t offset, std::span<const std::byte> bytes);

  // From now on the buffer has this name, and must not change.
  void seal(std::string name);

  // What the device has written shows below only after this, and the end of the runtime's queue.
  void fetch() const;

  // Null if the contents must be downloaded.
  [[nodiscard]] const std::byte* readable() const;

  // A change to the guards, or to sealed contents.
  [[nodiscard]] std::optional<Finding> find_damage() const;

 private:
  static constexpr std::int64_t guard_bytes = 256;

  // `contents` is what `readable` gave. If that is null, the bytes are downloaded to `spare`.
  std::string_view read(const std::byte* contents, Range range, std::string& spare) const;
  [[nodiscard]] std::uint64_t hash_contents(const std::byte* contents) const;

  const Runtime& runtime_;
  Runtime::Block block_;
  bool is_staged_;  // only the mirror has the contents
  std::string name_;
  std::optional<std::uint64_t> sealed_hash_;
};

}  // namespace lockstep::checker
