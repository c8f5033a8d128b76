// `cp.async` reads at once, but writes only when its group is waited for, so a missing wait shows.
#include <algorithm>

#include "simulator/instructions/access.hpp"
#include "simulator/instructions/opcodes.hpp"

namespace lockstep::sim {
namespace {

using Kind = Instruction::Kind;

// The inputs are the two addresses, the size, and how much of that is read rather than zero.
void start_copy(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (int i = 0; i < instruction.input_count; ++i)
    warp.require_defined(instruction.in[i], lanes, "an address");
  const auto input = [&](int i, int lane) {
    return cells<std::uint64_t>(warp.row(instruction.in[i]))[lane];
  };
  WarpExtras& extras = warp.extras();
  for_each_lane(lanes, [&](int lane) {
    WarpExtras::Copy copy{&instruction,   lane, extras.groups[lane], input(0, lane), {},
                          input(2, lane), true};
    const std::uint64_t wanted = std::min(input(3, lane), copy.size);
    locate(warp, lane, copy.address, copy.size, Intent::write);
    const std::uint64_t piece = wanted == copy.size ? wanted : 1;
    for (std::uint64_t done = 0; done < wanted; done += piece) {
      const bool is_defined = read_bytes(warp, instruction, lane, input(1, lane) + done,
                                         std::span(copy.bytes).subspan(done, piece));
      copy.is_defined = is_defined || piece != copy.size;
    }
    extras.copies.push_back(copy);
  });
}

void commit(Warp& warp, const Instruction& /*instruction*/, LaneMask lanes) {
  for_each_lane(lanes, [&](int lane) { ++warp.extras().groups[lane]; });
}

// The immediate is how many of the latest groups may stay pending.
void wait(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  WarpExtras& extras = warp.extras();
  std::erase_if(extras.copies, [&](const WarpExtras::Copy& copy) {
    if (!has_lane(lanes, copy.lane) ||
        copy.group + instruction.immediate >= extras.groups[copy.lane])
      return false;
    write_bytes(warp, *copy.instruction, copy.lane, copy.address,
                std::span(copy.bytes).first(copy.size), copy.is_defined);
    return true;
  });
}

void decode_copy(Decoder& decoder) {
  decoder.take_one({"async"});
  const bool waits_for_all = decoder.take("wait_all");
  if (waits_for_all || decoder.take("commit_group")) {
    decoder.emit(Kind::effect, commit);
    if (waits_for_all) decoder.emit(Kind::effect, wait);
    return;
  }
  if (decoder.take("wait_group"))
    return void(decoder.emit(Kind::effect, wait).immediate =
                    static_cast<std::uint16_t>(decoder.term(0).value));

  decoder.take_one({"ca", "cg"});
  const ptx::Space space = take_space(decoder);
  const std::size_t operands = decoder.operand_count() - (decoder.take("L2::cache_hint") ? 1 : 0);
  decoder.ignore({"global", "L2::"});
  const ptx::Term& size = decoder.term(2);
  if (size.kind != ptx::Term::Kind::integer ||
      (size.value != 4 && size.value != 8 && size.value != 16))
    decoder.refuse();
  // The last operand may also be a predicate that skips the source.
  const ptx::Term& wanted = decoder.term(operands > 3 ? 3 : 2);
  if (wanted.name.starts_with("%p") || wanted.name == "p") decoder.refuse();
  decoder.emit(
      Kind::effect, start_copy,
      std::array{whole_address(decoder, 0, space), whole_address(decoder, 1, ptx::Space::global),
                 decoder.read(size, ptx::b64), decoder.read(wanted, ptx::b64)});
}

}  // namespace

Opcodes async_copy_opcodes() { return {{"cp", decode_copy}}; }

}  // namespace lockstep::sim
