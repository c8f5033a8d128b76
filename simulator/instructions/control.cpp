#include <limits>

#include "simulator/fault.hpp"
#include "simulator/instructions/opcodes.hpp"
#include "simulator/machine/block.hpp"

namespace lockstep::sim {
namespace {

using Kind = Instruction::Kind;

void decode_branch(Decoder& decoder) {
  decoder.ignore({"uni"});
  const ptx::Term& target = decoder.term(0);
  if (target.kind != ptx::Term::Kind::label) decoder.refuse();
  decoder.emit(Kind::branch).taken = static_cast<std::uint32_t>(target.value);
}

// A branch past the last statement, so that lanes meet again before they leave.
void decode_return(Decoder& decoder) {
  decoder.ignore({"uni"});
  decoder.emit(Kind::branch).taken = std::numeric_limits<std::uint32_t>::max();
}

void trap(Warp& /*warp*/, const Instruction& /*instruction*/, LaneMask lanes) {
  throw Fault(LOCKSTEP_SIM_TRAP, "trap", "the kernel trapped", first_lane(lanes));
}

// Its last input names the barrier.
std::uint32_t barrier_of(const Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Row* numbers = warp.row(instruction.in[instruction.input_count - 1]);
  return cells<std::uint32_t>(numbers)[first_lane(lanes)] % Block::barrier_count;
}

void add_to_tally(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.require_defined(instruction.in[0], lanes, "a barrier's result");
  Block::Tally& tally = warp.block().open_tallies[barrier_of(warp, instruction, lanes)];
  tally.threads += std::popcount(lanes);
  tally.true_threads += std::popcount(true_lanes(warp.row(instruction.in[0])) & lanes);
}

// The immediate is the position of the modifier: popc, and, or.
void read_tally(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto [threads, true_threads] =
      warp.block().closed_tallies[barrier_of(warp, instruction, lanes)];
  const std::uint32_t results[] = {true_threads, true_threads == threads ? 1U : 0U,
                                   true_threads != 0 ? 1U : 0U};
  const std::uint32_t result = results[instruction.immediate];
  blend<std::uint32_t>(warp.row(instruction.out[0]), lanes, [=](auto /*lane*/) { return result; });
  warp.set_undefined(instruction.out[0], lanes, 0);
}

void arrive(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.block().arrive(warp, lanes, barrier_of(warp, instruction, lanes));
}

// `bar` is `barrier.aligned`. An instruction's immediate says whether it is.
template <bool is_bar>
void decode_barrier(Decoder& decoder) {
  decoder.ignore({"cta"});
  const bool is_aligned = decoder.take("aligned") || is_bar;
  const bool reduces = decoder.take("red");
  const Value number = decoder.read(reduces ? 1 : 0, ptx::b32);
  if (decoder.take("arrive")) return void(decoder.emit(Kind::effect, arrive, {&number, 1}));
  if (!reduces) decoder.take_one({"sync"});
  if (decoder.take("warp")) return void(decoder.emit(Kind::warp_barrier, nullptr, {&number, 1}));

  const bool has_count = decoder.operand_count() > (reduces ? 3 : 1);
  const Value count =
      has_count ? decoder.read(reduces ? 2 : 1, ptx::b32) : decoder.constant(0, false);
  if (reduces)
    decoder.emit(Kind::effect, add_to_tally,
                 std::array{decoder.read(decoder.operand_count() - 1, ptx::pred), number});
  decoder.emit(Kind::barrier, nullptr, std::array{number, count}).immediate = is_aligned ? 1 : 0;
  if (!reduces) return;
  const Value result = decoder.temporary(false);
  const auto operation = static_cast<std::int64_t>(decoder.take_one({"popc", "and", "or"}));
  decoder.emit(Kind::effect, read_tally, {&number, 1}, {&result, 1}).immediate = operation;
  decoder.write(0, decoder.take_type(), result);
}

}  // namespace

Opcodes control_opcodes() {
  return {
      {"bra", decode_branch},
      {"ret", decode_return},
      {"exit", [](Decoder& d) { d.is_function() ? d.refuse() : decode_return(d); }},
      {"trap", [](Decoder& d) { d.emit(Kind::effect, trap); }},
      {"bar", decode_barrier<true>},
      {"barrier", decode_barrier<false>},
      // An earlier launch has always ended.
      {"griddepcontrol", [](Decoder& d) { d.take_one({"wait", "launch_dependents"}); }},
      {"nanosleep", [](Decoder& d) { d.take_type(); }},
  };
}

}  // namespace lockstep::sim
