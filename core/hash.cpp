#include "core/hash.hpp"

#include <fmt/compile.h>

#include <charconv>

// Compiled here to get this build's vector width.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace lockstep {

std::uint64_t hash(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

struct Hasher::State {
  XXH3_state_t xxh;
};

Hasher::Hasher() : state_(std::make_unique<State>()) { XXH3_64bits_reset(&state_->xxh); }
Hasher::~Hasher() = default;

void Hasher::add(std::span<const std::byte> bytes) {
  XXH3_64bits_update(&state_->xxh, bytes.data(), bytes.size());
}

std::uint64_t Hasher::value() const { return XXH3_64bits_digest(&state_->xxh); }

std::string hash_text(std::uint64_t value) { return fmt::format(FMT_COMPILE("{:016x}"), value); }

std::optional<std::uint64_t> parse_hash(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, 16);
  if (text.size() != 16 || error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

}  // namespace lockstep
