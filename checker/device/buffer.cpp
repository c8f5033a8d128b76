#include "checker/device/buffer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/hash.hpp"
#include "core/parallel.hpp"

namespace lockstep::checker {

Buffer::Buffer(const Runtime& runtime, std::size_t bytes, std::string name, Stored stored)
    : runtime_(runtime),
      block_(runtime.allocate(bytes + 2 * guard_bytes)),
      is_staged_(block_.mirror != nullptr && stored != Stored::none),
      name_(std::move(name)) {
  const auto fill = [&](std::size_t offset, std::size_t count) {
    if (is_staged_) return void(std::fill_n(block_.mirror + offset, count, poison));
    runtime.fill(block_.device + offset, poison, count);
  };
  if (stored == Stored::all) {
    fill(0, guard_bytes);
    fill(guard_bytes + bytes, guard_bytes);
  } else {
    fill(0, block_.bytes);
  }
  if (runtime.simulator == nullptr) return;
  runtime.simulator->confine(data(), bytes, name_.c_str(), 0);
  if (stored != Stored::all) runtime.simulator->mark_undefined(data(), bytes);
}

void Buffer::store(std::size_t offset, std::span<const std::byte> bytes) {
  if (!is_staged_) return runtime_.upload(data() + offset, bytes);
  std::ranges::copy(bytes, block_.mirror + guard_bytes + offset);
}

void Buffer::seal(std::string name) {
  name_ = std::move(name);
  if (std::exchange(is_staged_, false)) runtime_.queue_from_mirror(block_);
  if (runtime_.simulator != nullptr) {
    runtime_.simulator->confine(data(), size(), name_.c_str(), 1);
  } else if (!sealed_hash_) {
    sealed_hash_ = hash_contents(readable());
  }
}

void Buffer::fetch() const {
  if (block_.mirror != nullptr) runtime_.queue_to_mirror(block_);
}

const std::byte* Buffer::readable() const {
  const std::byte* const block = runtime_.readable(block_);
  return block != nullptr ? block + guard_bytes : nullptr;
}

std::string_view Buffer::read(const std::byte* contents, Range range, std::string& spare) const {
  if (contents != nullptr)
    return {reinterpret_cast<const char*>(contents + range.first), std::size_t(range.count)};
  spare.resize(range.count);
  runtime_.download(std::as_writable_bytes(std::span(spare)), data() + range.first);
  return spare;
}

std::uint64_t Buffer::hash_contents(const std::byte* contents) const {
  std::uint64_t total = 0;
  for_each_piece({0, static_cast<std::int64_t>(size())}, [&](Range piece) -> InOrder {
    std::string spare;
    return
        [&total, part = hash(read(contents, piece, spare))] { total = random_bits(total, part); };
  });
  return total;
}

std::optional<Finding> Buffer::find_damage() const {
  static const std::string intact(guard_bytes, static_cast<char>(poison));
  const std::byte* const contents = readable();
  for (const std::int64_t start : {static_cast<std::int64_t>(size()), -guard_bytes}) {
    std::string spare;
    const std::string_view guard = read(contents, {start, guard_bytes}, spare);
    if (guard == intact) continue;
    return Finding{
        Verdict::memory, "out-of-bounds write",
        fmt::format("out-of-bounds write at byte {} of {} ({} bytes)",
                    start + std::int64_t(guard.find_first_not_of(intact[0])), name_, size())};
  }
  if (sealed_hash_ && *sealed_hash_ != hash_contents(contents)) {
    return Finding{Verdict::memory, "forbidden write", "the call changed " + name_};
  }
  return std::nullopt;
}

}  // namespace lockstep::checker
