// Instructions that exchange values between lanes. A collective's first input is its member mask.
#include "simulator/machine/warp.hpp"

#include <algorithm>

#include "simulator/instructions/opcodes.hpp"
#include "simulator/instructions/types.hpp"

namespace lockstep::sim {
namespace {

using Kind = Instruction::Kind;
using ptx::b32;
using ptx::pred;

const uint32_t* input(const Warp& warp, const Instruction& instruction, int position) {
  return cells<uint32_t>(warp.row(instruction.in[position]));
}

template <class Value>
void set_output(Warp& warp, Slot slot, LaneMask lanes, LaneMask undefined, const Value& value) {
  if (lanes == all_lanes) {
    uint32_t* out = cells<uint32_t>(warp.row(slot));
#pragma GCC ivdep
    for (uint32_t lane = 0; lane < warp_size; ++lane) out[lane] = value(lane);
  } else {
    blend<uint32_t>(warp.row(slot), lanes, value);
  }
  warp.set_undefined(slot, lanes, undefined & lanes);
}

enum class Shuffle : uint8_t { up, down, butterfly, index };

[[LOCKSTEP_WIDE]] void pick_by_sixteens(const Row* row, const Row& sources, Row& out) {
  const auto* halves = reinterpret_cast<const __m512i*>(row);
  for (int half = 0; half < 2; ++half)
    reinterpret_cast<__m512i*>(&out)[half] = _mm512_permutex2var_epi32(
        halves[0], reinterpret_cast<const __m512i*>(&sources)[half], halves[1]);
}

// Gives each lane the value of its source lane.
void pick(const Row* row, const Row& sources, Row& out) {
  if (has_wide_vectors) return pick_by_sixteens(row, sources, out);
  for (int part = 0; part < 4; ++part) {
    const Narrows lanes = reinterpret_cast<const Narrows*>(&sources)[part];
    const auto from = [&](int eighth) {
      return reinterpret_cast<Narrows>(_mm256_permutevar8x32_epi32(
          reinterpret_cast<const __m256i*>(row)[eighth], reinterpret_cast<__m256i>(lanes)));
    };
    const Narrows is_odd = (lanes & 8) != 0;
    reinterpret_cast<Narrows*>(&out)[part] =
        (lanes & 16) != 0 ? (is_odd ? from(3) : from(2)) : (is_odd ? from(1) : from(0));
  }
}

template <Shuffle mode>
void shuffle(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const uint32_t* members = input(warp, instruction, 0);
  const uint32_t* distances = input(warp, instruction, 2);
  const uint32_t* limits = input(warp, instruction, 3);
  const LaneMask defined_sources = lanes & ~warp.undefined(instruction.in[1]);
  Row sources;
  Row in_range;
  Row defined;
  for (int lane = 0; lane < warp_size; ++lane) {
    const auto distance = static_cast<int>(distances[lane] & 31);
    const auto segment = static_cast<int>((limits[lane] >> 8) & 31);
    const int edge = (lane & segment) | (static_cast<int>(limits[lane] & 31) & ~segment);
    int source = lane - distance;
    if constexpr (mode == Shuffle::down) source = lane + distance;
    if constexpr (mode == Shuffle::butterfly) source = lane ^ distance;
    if constexpr (mode == Shuffle::index) source = (lane & segment) | (distance & ~segment);
    const bool is_in_range = mode == Shuffle::up ? source >= edge : source <= edge;
    source = is_in_range ? source : lane;
    cells<uint32_t>(&sources)[lane] = source;
    cells<uint32_t>(&in_range)[lane] = is_in_range ? 1 : 0;
    // Reading a lane that does not take part gives an undefined value.
    cells<uint32_t>(&defined)[lane] = (members[lane] & defined_sources) >> source;
  }
  Row values;
  pick(warp.row(instruction.in[1]), sources, values);
  const LaneMask lost = warp.undefined(instruction.in[2]) | warp.undefined(instruction.in[3]);
  set_output(warp, instruction.out[0], lanes, ~true_lanes(&defined) | lost, [&](auto lane) {
    return cells<uint32_t>(&values)[lane] & -((lanes >> cells<uint32_t>(&sources)[lane]) & 1);
  });
  if (instruction.output_count > 1)
    set_output(warp, instruction.out[1], lanes, lost,
               [&](auto lane) { return cells<uint32_t>(&in_range)[lane]; });
}

void decode_shuffle(Decoder& decoder) {
  const Effect effects[] = {widest<shuffle<Shuffle::up>>(), widest<shuffle<Shuffle::down>>(),
                            widest<shuffle<Shuffle::butterfly>>(),
                            widest<shuffle<Shuffle::index>>()};
  decoder.take_one({"sync"});
  decoder.take_one({"b32"});
  const Effect effect = effects[decoder.take_one({"up", "down", "bfly", "idx"})];
  const std::array inputs{decoder.read(4, b32), decoder.read(1, b32), decoder.read(2, b32),
                          decoder.read(3, b32)};
  const ptx::Operand& targets = decoder.terms(0);
  std::vector<Value> outputs;
  for (std::size_t i = 0; i < targets.size(); ++i) outputs.push_back(decoder.temporary(false));
  decoder.emit(Kind::collective, effect, inputs, outputs);
  for (std::size_t i = 0; i < targets.size(); ++i) decoder.write(targets[i], b32, outputs[i]);
}

template <class Count>
void vote(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const uint32_t* members = input(warp, instruction, 0);
  const LaneMask ayes = true_lanes(warp.row(instruction.in[1]));
  LaneMask undefined = 0;
  if (const LaneMask unsure = warp.undefined(instruction.in[1]) & lanes; unsure != 0) {
    for_each_lane(lanes, [&](int lane) {
      if ((members[lane] & unsure) != 0) undefined |= lane_bit(lane);
    });
  }
  set_output(warp, instruction.out[0], lanes, undefined, [=](auto lane) -> uint32_t {
    const LaneMask voters = members[lane] & lanes;
    return Count()(ayes & voters, voters);
  });
}

template <class Count>
Effect voting(Count /*count*/) {
  return widest<vote<Count>>();
}

void decode_vote(Decoder& decoder) {
  const Effect effects[] = {
      voting([](LaneMask ayes, LaneMask voters) { return ayes == voters; }),
      voting([](LaneMask ayes, LaneMask) { return ayes != 0; }),
      voting([](LaneMask ayes, LaneMask voters) { return ayes == 0 || ayes == voters; }),
      voting([](LaneMask ayes, LaneMask) { return ayes; }),
  };
  decoder.take_one({"sync"});
  const Effect effect = effects[decoder.take_one({"all", "any", "uni", "ballot"})];
  const std::array inputs{decoder.read(2, b32), decoder.read(1, pred)};
  const Value result = decoder.temporary(false);
  decoder.emit(Kind::collective, effect, inputs, {&result, 1});
  decoder.write(0, decoder.take_type(), result);
}

// Gives each lane result(own lane, the lanes of its mask). Input 1 is what they share.
template <class Result>
void combine(Warp& warp, const Instruction& instruction, LaneMask lanes, const Result& result) {
  const uint32_t* members = input(warp, instruction, 0);
  std::array<uint32_t, warp_size> results{};
  LaneMask undefined = 0;
  for_each_lane(lanes, [&](int lane) {
    results[lane] = result(lane, members[lane] & lanes);
    if ((members[lane] & lanes & warp.undefined(instruction.in[1])) != 0)
      undefined |= lane_bit(lane);
  });
  set_output(warp, instruction.out[0], lanes, undefined, [&](auto lane) { return results[lane]; });
}

// The immediate is 1 if all must match.
void match(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const uint64_t* values = cells<uint64_t>(warp.row(instruction.in[1]));
  combine(warp, instruction, lanes, [&](int lane, LaneMask group) {
    LaneMask equals = 0;
    for_each_lane(
        group, [&](int other) { equals |= values[other] == values[lane] ? lane_bit(other) : 0; });
    return instruction.immediate == 0 || equals == group ? equals : 0;
  });
}

// The immediate is twice the position of the operation, plus 1 for signed values.
void reduce(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const uint32_t* values = input(warp, instruction, 1);
  const uint32_t sign = instruction.immediate % 2 != 0 ? 1U << 31 : 0;
  combine(warp, instruction, lanes, [&](int /*lane*/, LaneMask group) {
    uint32_t total = values[first_lane(group)];
    for_each_lane(group & (group - 1), [&](int other) {
      const uint32_t next = values[other];
      const bool is_less = (next ^ sign) < (total ^ sign);
      total =
          std::array{total + next, is_less ? next : total, is_less ? total : next,
                     total & next, total | next,           total ^ next}[instruction.immediate / 2];
    });
    return total;
  });
}

void elect(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  combine(warp, instruction, lanes, [](int /*lane*/, LaneMask group) { return first_lane(group); });
}

// The member mask is the last operand.
Value emit_combining(Decoder& decoder, Effect effect, Value shared, std::size_t immediate) {
  decoder.take_one({"sync"});
  const Value result = decoder.temporary(false);
  decoder
      .emit(Kind::collective, effect,
            std::array{decoder.read(decoder.operand_count() - 1, b32), shared}, {&result, 1})
      .immediate = static_cast<int64_t>(immediate);
  return result;
}

// To a destination `d|p`, where p says whether d equals, or else differs from, another value.
template <class Compare>
void write_with_test(Decoder& decoder, Value result, Value other) {
  const ptx::Operand& targets = decoder.terms(0);
  if (targets.size() > 1)
    decoder.write(targets[1], pred,
                  decoder.compute(lanewise<bool, uint32_t, uint32_t>(Compare()), {result, other}));
  decoder.write(targets[0], b32, result);
}

void decode_match(Decoder& decoder) {
  const Type type = decoder.take_type();
  const Value own = decoder.read(1, type);
  const Value wide =
      type.is_wide()
          ? own
          : decoder.compute(lanewise<uint64_t, uint32_t>([](uint32_t a) { return a; }), {own});
  write_with_test<std::not_equal_to<>>(
      decoder, emit_combining(decoder, match, wide, decoder.take_one({"any", "all"})),
      decoder.constant(0, false));
}

void decode_reduce(Decoder& decoder) {
  const std::size_t operation = decoder.take_one({"add", "min", "max", "and", "or", "xor"});
  const Type type = decoder.take_type();
  if (type.is_float()) decoder.refuse();
  decoder.write(0, b32,
                emit_combining(decoder, reduce, decoder.read(1, b32),
                               2 * operation + (type.is_signed() ? 1 : 0)));
}

void decode_elect(Decoder& decoder) {
  const Value lane = decoder.read({.kind = ptx::Term::Kind::name, .name = "%laneid"}, b32);
  write_with_test<std::equal_to<>>(decoder, emit_combining(decoder, elect, lane, 0), lane);
}

void decode_active_mask(Decoder& decoder) {
  constexpr Effect active = [](Warp& warp, const Instruction& instruction, LaneMask lanes) {
    set_output(warp, instruction.out[0], lanes, 0, [=](auto /*lane*/) { return lanes; });
  };
  const Value result = decoder.temporary(false);
  decoder.emit(Kind::effect, active, {}, {&result, 1});
  decoder.write(0, decoder.take_type(), result);
}

}  // namespace

Opcodes warp_opcodes() {
  return {{"shfl", decode_shuffle}, {"vote", decode_vote},   {"match", decode_match},
          {"redux", decode_reduce}, {"elect", decode_elect}, {"activemask", decode_active_mask}};
}

}  // namespace lockstep::sim
