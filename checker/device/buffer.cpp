#include "checker/device/buffer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "core/hash.hpp"
#include "core/parallel.hpp"

namespace lockstep::checker {

Buffer::Buffer(const Runtime& runtime, std::size_t bytes, std::string name, bool needs_poison)
    : runtime_(runtime),
      size_(bytes),
      base_(runtime.allocate(bytes + 2 * guard_bytes)),
      name_(std::move(name)) {
  if (needs_poison) {
    runtime.fill(base_, poison, bytes + 2 * guard_bytes);
  } else {
    for (std::byte* guard : {base_, data() + bytes}) runtime.fill(guard, poison, guard_bytes);
  }
  if (runtime.simulator == nullptr) return;
  runtime.simulator->confine(data(), size_, name_.c_str(), 0);
  if (needs_poison) runtime.simulator->mark_undefined(data(), size_);
}

void Buffer::seal(std::string name) {
  name_ = std::move(name);
  if (runtime_.simulator != nullptr) {
    runtime_.simulator->confine(data(), size_, name_.c_str(), 1);
  } else if (!sealed_hash_) {
    sealed_hash_ = hash_contents(runtime_.readable(data(), size_));
  }
}

std::uint64_t Buffer::hash_contents(const std::byte* readable) const {
  std::uint64_t total = 0;
  for_each_piece({0, static_cast<std::int64_t>(size_)}, [&](Range piece) -> InOrder {
    std::string spare(readable != nullptr ? 0 : piece.count, '\0');
    if (readable == nullptr)
      runtime_.download(std::as_writable_bytes(std::span(spare)), data() + piece.first);
    const std::uint64_t part = hash(
        readable != nullptr
            ? std::string_view(reinterpret_cast<const char*>(readable + piece.first), piece.count)
            : spare);
    return [&total, part] { total = random_bits(total, part); };
  });
  return total;
}

std::optional<Finding> Buffer::find_damage() const {
  // Each copy from a GPU waits for it, so a small buffer comes in one.
  std::vector<std::byte> copy(runtime_.is_gpu() && size_ <= transfer_bytes ? size_ + 2 * guard_bytes
                                                                           : 0);
  if (!copy.empty()) runtime_.download(copy, base_);
  const std::byte* const whole =
      copy.empty() ? runtime_.readable(base_, size_ + 2 * guard_bytes) : copy.data();
  const std::byte* const readable = whole != nullptr ? whole + guard_bytes : nullptr;
  static const std::vector intact(guard_bytes, poison);
  for (const std::byte* start : {data() + size_, base_}) {
    std::array<std::byte, guard_bytes> spare;
    const std::span guard(readable != nullptr ? readable + (start - data()) : spare.data(),
                          guard_bytes);
    if (readable == nullptr) runtime_.download(spare, start);
    if (std::memcmp(guard.data(), intact.data(), guard_bytes) == 0) continue;
    const auto changed = std::ranges::find_if(guard, [](std::byte byte) { return byte != poison; });
    return Finding{Verdict::memory, "out-of-bounds write",
                   fmt::format("out-of-bounds write at byte {} of {} ({} bytes)",
                               start - data() + (changed - guard.begin()), name_, size_)};
  }
  if (sealed_hash_ && *sealed_hash_ != hash_contents(readable)) {
    return Finding{Verdict::memory, "forbidden write", "the call changed " + name_};
  }
  return std::nullopt;
}

}  // namespace lockstep::checker
