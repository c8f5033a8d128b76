#include "simulator/instructions/access.hpp"

#include <algorithm>
#include <mutex>

#include "simulator/fault.hpp"

namespace lockstep::sim {

using ptx::Space;

Space take_space(Decoder& decoder) {
  if (decoder.take_any({"shared", "shared::cta"})) return Space::shared;
  if (decoder.take_any({"param", "param::entry"})) return Space::parameter;
  if (decoder.take("local")) return Space::local;
  decoder.take_any({"global", "const"});
  return Space::global;
}

bool take_ordering(Decoder& decoder) {
  decoder.ignore({"weak", "cta", "gpu", "gl", "sys", "cluster"});
  decoder.ignore({"nc", "ca", "cs", "lu", "wb", "wt", "L1::", "L2::"});
  const bool releases = decoder.take_any({"release", "acq_rel"}).has_value();
  if (releases) emit_fence(decoder);
  // Bypassing the cache is how code for old GPUs, CUB's too, spells a relaxed access.
  return decoder.take_any({"volatile", "relaxed", "acquire", "cv", "cg"}) || releases;
}

void emit_fence(Decoder& decoder) {
  decoder.emit(Instruction::Kind::effect, [](Warp& warp, const Instruction&, LaneMask lanes) {
    if (RaceDetector* detector = warp.block().detector)
      detector->ordering.fence(warp.ordered(0), lanes);
  });
}

void make_strong(Instruction& instruction, Space space, Sharing sharing) {
  instruction.is_strong = true;
  if (space == Space::global) instruction.sharing = sharing;
}

Address read_address(Decoder& decoder, std::size_t operand, Space space) {
  const ptx::Term& term = decoder.term(operand);
  const auto window = static_cast<std::int64_t>(Memory::base_of(space));
  if (term.kind != ptx::Term::Kind::reg) return {decoder.read(term, ptx::b64), window};
  if (decoder.is_wide(term)) return {decoder.read(term, ptx::b64), window + term.offset};

  // A 32-bit address wraps before it is widened.
  const auto add = lanewise<std::uint64_t, std::uint32_t, std::uint32_t>(std::plus());
  return {
      decoder.compute(add, {decoder.read(term, ptx::b32), decoder.constant(term.offset, false)}),
      window};
}

Value whole_address(Decoder& decoder, std::size_t operand, Space space) {
  const auto [base, offset] = read_address(decoder, operand, space);
  return decoder.compute(lanewise<std::uint64_t, std::uint64_t, std::uint64_t>(std::plus()),
                         {base, decoder.constant(offset, true)});
}

void WarpAccess::watch(const Warp& warp, const Instruction& instruction, LaneMask lanes,
                       std::uint64_t bytes, Intent intent) {
  const bool is_run = pattern == Pattern::contiguous || pattern == Pattern::compact;
  // A write to bytes that are still undefined is the first, and nobody has read them unnoticed.
  if (!instruction.is_strong && !region->is_block_own &&
      (intent == Intent::read ||
       (is_run &&
        !region->shadow.is_any_defined(offset(first_lane(lanes)), bytes * std::popcount(lanes))))) {
    const std::uint8_t step = is_run                        ? bytes
                              : pattern == Pattern::uniform ? 0
                                                            : RaceDetector::no_step;
    if (warp.block().detector->log(warp, instruction, *region, intent, lanes, bytes, addresses_,
                                   bias_, step))
      return;
  }
  RaceDetector::Watch races(warp, instruction, *region, bytes, intent);
  const bool acquires = (intent == Intent::read || instruction.gives_result) &&
                        warp.block().detector->ordering.has_releases();
  const bool releases = intent == Intent::write && warp.block().order.published != 0;
  if ((instruction.is_strong && (acquires || releases)) ||
      !((pattern == Pattern::contiguous && races.run(offset(0))) ||
        races.scattered(lanes, addresses_, bias_)))
    pattern = Pattern::unproven;
}

bool WarpAccess::is_compact(LaneMask lanes, std::uint64_t bytes) const {
  std::uint64_t differences = 0;
  std::uint64_t next = addresses_[first_lane(lanes)];
  for_each_lane(lanes, [&](int lane) {
    differences |= addresses_[lane] ^ std::exchange(next, next + bytes);
  });
  return differences == 0;
}

void mark_stored(const Warp& warp, int lane, Place place, std::uint64_t bytes, bool defined) {
  Region& region = *place.region;
  if (defined || region.is_on_host()) return region.shadow.define(place.offset, bytes);
  region.shadow.undefine(place.offset, bytes);
  if (region.is_block_own) return;
  // Of several host threads, the one with the lowest offset wins, whichever comes first.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::optional<UndefinedStore>& first = region.undefined_store;
  if (!first || place.offset < first->offset || region.shadow.is_any_defined(first->offset, 1))
    first = {warp.site(lane), warp.first_undefined(), place.offset};
}

void watch_read(const Warp& warp, const Instruction& instruction, int lane, Place place,
                std::uint64_t bytes) {
  if (!is_watched(warp, *place.region)) return;
  if (instruction.is_strong)
    warp.block().detector->ordering.acquire(warp.ordered(lane), place.data());
  RaceDetector::Watch(warp, instruction, *place.region, bytes, Intent::read)
      .lane(lane, place.offset);
}

void watch_write(const Warp& warp, const Instruction& instruction, int lane, Place place,
                 std::uint64_t bytes, RaceDetector::Watch::Change change) {
  if (!is_watched(warp, *place.region)) return;
  RaceDetector::Watch(warp, instruction, *place.region, bytes, Intent::write)
      .lane(lane, place.offset, change);
  if (instruction.is_strong && change != RaceDetector::Watch::Change::none)
    warp.block().detector->ordering.release(warp.ordered(lane), place.data());
}

void watch_flag(const Warp& warp, const Instruction& instruction, int lane, std::uint64_t bytes) {
  const Place place = locate(warp, lane, address_in(warp, instruction, lane), bytes, Intent::write);
  if (!place.region->is_block_own && is_watched(warp, *place.region))
    warp.block().detector->ordering.release_reads(warp.ordered(lane), place.data());
}

bool read_bytes(const Warp& warp, const Instruction& instruction, int lane, std::uint64_t address,
                std::span<std::byte> out) {
  const Place place = locate(warp, lane, address, out.size(), Intent::read);
  watch_read(warp, instruction, lane, place, out.size());
  std::memcpy(out.data(), place.data(), out.size());
  return place.region->shadow.is_any_defined(place.offset, out.size());
}

void write_bytes(const Warp& warp, const Instruction& instruction, int lane, std::uint64_t address,
                 std::span<const std::byte> bytes, bool is_defined) {
  using Change = RaceDetector::Watch::Change;
  const Place place = locate(warp, lane, address, bytes.size(), Intent::write);
  if (is_watched(warp, *place.region)) {
    // Two undefined values are as equal as two values can be said to be.
    const bool was_defined = place.region->shadow.is_any_defined(place.offset, bytes.size());
    const bool is_same =
        was_defined == is_defined &&
        (!is_defined || std::memcmp(place.data(), bytes.data(), bytes.size()) == 0);
    watch_write(warp, instruction, lane, place, bytes.size(),
                is_same ? Change::none : Change::some);
  }
  std::memcpy(place.data(), bytes.data(), bytes.size());
  mark_stored(warp, lane, place, bytes.size(), is_defined);
  if (place.region->thread_stride == 0) warp.block().has_written = true;
}

void report_bad_access(const Region& region, std::uint64_t address, std::uint64_t bytes,
                       Intent intent, int lane) {
  const char* verb = intent == Intent::read ? "read" : "write";
  const auto fault = [&](const std::string& cause, const std::string& where) {
    return Fault(LOCKSTEP_SIM_MEMORY, cause, fmt::format("{} of {} bytes {}", cause, bytes, where),
                 lane);
  };
  const std::uint64_t offset = address - region.address;
  const std::string place =
      fmt::format("at byte {} of {} ({} bytes)", static_cast<std::int64_t>(offset - region.low),
                  region.name, region.high - region.low);
  if (region.name.empty()) {
    throw fault(fmt::format("wild {}", verb), "at an address that is not device memory");
  }
  if (!region.holds(offset, bytes)) {
    const bool is_freed =
        region.data == nullptr && region.address > Memory::base_of(Space::parameter);
    if (is_freed) throw fault(fmt::format("{} after free", verb), "in " + region.name);
    throw fault(fmt::format("out-of-bounds {}", verb), place);
  }
  if (address % bytes != 0) throw fault(fmt::format("misaligned {}", verb), place);
  throw fault("forbidden write", place + ", which is read-only");
}

}  // namespace lockstep::sim
