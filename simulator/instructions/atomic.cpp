#include <algorithm>

#include "simulator/instructions/access.hpp"
#include "simulator/instructions/float_modes.hpp"
#include "simulator/instructions/half.hpp"
#include "simulator/instructions/opcodes.hpp"
#include "simulator/instructions/types.hpp"

namespace lockstep::sim {
namespace {

// Lanes take their turns in order. The inputs are the address and the operands b and c.
template <class T, class Update, bool replaces>
void atomic(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.require_defined(instruction.in[0], lanes, "an address");
  const auto operand = [&](int input, int lane) {
    return from_cell<T>(cells<T>(warp.row(instruction.in[input]))[lane]);
  };
  const LaneMask bad_operands =
      warp.undefined(instruction.in[1]) | warp.undefined(instruction.in[2]);
  LaneMask undefined = 0;
  for_each_lane(lanes, [&](int lane) {
    const uint64_t address =
        cells<uint64_t>(warp.row(instruction.in[0]))[lane] + instruction.immediate;
    const Place place = locate(warp, lane, address, sizeof(T), Intent::write);
    const bool was_defined = place.region->shadow.is_any_defined(place.offset, sizeof(T));
    T& target = *reinterpret_cast<T*>(place.data());
    const T old = target;
    target = static_cast<T>(Update()(old, operand(1, lane), operand(2, lane)));
    mark_stored(warp, lane, place, sizeof(T),
                (was_defined || replaces) && !has_lane(bad_operands, lane));
    cells<T>(warp.row(instruction.out[0]))[lane] = to_cell(old);
    if (!was_defined) undefined |= lane_bit(lane);
  });
  warp.set_undefined(instruction.out[0], lanes, undefined);
}

template <class T, class Update>
constexpr Effect updating(Update /*update*/) {
  return atomic<T, Update, false>;
}

template <class T>
Effect integer_update(Decoder& decoder) {
  using U = std::make_unsigned_t<T>;
  constexpr auto exchange = [](U, U b, U) { return b; };
  const std::array effects{
      updating<U>([](U old, U b, U) { return old + b; }),
      updating<T>([](T old, T b, T) { return std::min(old, b); }),
      updating<T>([](T old, T b, T) { return std::max(old, b); }),
      updating<U>([](U old, U b, U) { return old >= b ? 0 : old + 1; }),
      updating<U>([](U old, U b, U) { return old == 0 || old > b ? b : old - 1; }),
      updating<U>([](U old, U b, U) { return old & b; }),
      updating<U>([](U old, U b, U) { return old | b; }),
      updating<U>([](U old, U b, U) { return old ^ b; }),
      updating<U>([](U old, U b, U c) { return old == b ? c : old; }),
      Effect{atomic<U, decltype(exchange), true>},
  };
  return effects[decoder.take_one(
      {"add", "min", "max", "inc", "dec", "and", "or", "xor", "cas", "exch"})];
}

Effect float_addition(Decoder& decoder, Type type, ptx::Space space) {
  decoder.take_one({"add"});
  // An f32 addition flushes subnormals in global memory, but not in shared memory.
  if (type == ptx::f32 && space != ptx::Space::shared) {
    return updating<float>([](float old, float b, float) {
      return canonical(flush_subnormal(flush_subnormal(old) + flush_subnormal(b)));
    });
  }
  return with_float(decoder, type, []<class T>(T) {
    return updating<T>([](T old, T b, T) { return canonical(old + b); });
  });
}

template <class Half>
uint16_t half_sum(uint16_t a, uint16_t b) {
  return half_bits<Half>(static_cast<double>(std::bit_cast<Half>(a)) +
                         static_cast<double>(std::bit_cast<Half>(b)));
}

template <class Half>
Effect half_addition(Decoder& decoder, int count) {
  decoder.take_one({"add"});
  decoder.take("noftz");
  if (count == 1)
    return updating<uint16_t>(
        [](uint16_t old, uint16_t b, uint16_t) { return half_sum<Half>(old, b); });
  return updating<uint32_t>([](uint32_t old, uint32_t b, uint32_t) {
    return half_sum<Half>(old, b) | uint32_t{half_sum<Half>(old >> 16, b >> 16)} << 16;
  });
}

// `red` is `atom` without the result operand.
template <std::size_t address_operand>
void decode_atomic(Decoder& decoder) {
  ignore_memory_hints(decoder);
  const ptx::Space space = take_space(decoder);
  const std::optional<Halves> halves = Halves::take(decoder);
  const Type type = halves ? halves->storage() : decoder.take_type();
  const Effect effect =
      halves ? (halves->is_bfloat ? half_addition<__bf16> : half_addition<_Float16>)(decoder,
                                                                                     halves->count)
      : type.is_float()
          ? float_addition(decoder, type, space)
          : with_integer(decoder, type, [&]<class T>(T) { return integer_update<T>(decoder); });
  const Address address = read_address(decoder, address_operand, space);
  const std::array inputs{address.base, decoder.read(address_operand + 1, type),
                          decoder.read(decoder.operand_count() - 1, type)};
  const Value old = decoder.temporary(type.is_wide());
  decoder.emit(Instruction::Kind::effect, effect, inputs, {&old, 1}).immediate = address.offset;
  if (address_operand == 1) decoder.write(0, type, old);
}

}  // namespace

Opcodes atomic_opcodes() { return {{"atom", decode_atomic<1>}, {"red", decode_atomic<0>}}; }

}  // namespace lockstep::sim
