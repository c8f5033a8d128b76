#include <algorithm>

#include "simulator/instructions/access.hpp"
#include "simulator/instructions/float_modes.hpp"
#include "simulator/instructions/half.hpp"
#include "simulator/instructions/opcodes.hpp"
#include "simulator/instructions/types.hpp"

namespace lockstep::sim {
namespace {

enum class Mode : uint8_t { updates, replaces, swaps };

// Lanes take their turns in order. The inputs are the address and the operands b and c.
template <class T, class Update, Mode mode>
void atomic(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  using Change = RaceDetector::Watch::Change;
  warp.require_defined(instruction.in[0], lanes, "an address");
  if (instruction.gives_result) warp.note_poll();
  Block& block = warp.block();
  const Cell<T>* b = cells<T>(warp.row(instruction.in[1]));
  const Cell<T>* c = cells<T>(warp.row(instruction.in[2]));
  Cell<T>* results = cells<T>(warp.row(instruction.out[0]));
  const LaneMask bad_operands =
      warp.undefined(instruction.in[1]) | warp.undefined(instruction.in[2]);
  const auto updated = [&](int lane, Bits<T> old) {
    return std::bit_cast<Bits<T>>(static_cast<T>(
        Update()(std::bit_cast<T>(old), from_cell<T>(b[lane]), from_cell<T>(c[lane]))));
  };
  // Gives the bits that changed.
  const auto update = [&](int lane, std::byte* data, bool is_contested) -> Bits<T> {
    const std::atomic_ref target(*reinterpret_cast<Bits<T>*>(data));
    Bits<T> old = target.load(std::memory_order_relaxed);
    if (!is_contested) target.store(updated(lane, old), std::memory_order_relaxed);
    while (is_contested && !target.compare_exchange_weak(old, updated(lane, old))) {
    }
    const Bits<T> change = updated(lane, old) ^ old;
    results[lane] = to_cell(std::bit_cast<T>(old));
    return change;
  };
  const auto is_contested = [&](const Region& region) {
    return block.launch.is_parallel && !region.is_block_own;
  };

  if (mode != Mode::swaps && (bad_operands & lanes) == 0) {
    const WarpAccess access(warp, instruction, lanes, sizeof(T), Intent::write);
    Region& region = *access.region;
    if (access.pattern != WarpAccess::Pattern::unproven &&
        region.shadow.defined_prefix() >= region.high) {
      Bits<T> changes = 0;
      for_each_lane(lanes, [&, access, contested = is_contested(region)](int lane) {
        changes |= update(lane, access.data(lane), contested);
      });
      block.has_written = block.has_written || changes != 0;
      return warp.set_undefined(instruction.out[0], lanes, 0);
    }
  }

  LaneMask undefined = 0;
  for_each_lane(lanes, [&](int lane) {
    const Place place =
        locate(warp, lane, address_in(warp, instruction, lane), sizeof(T), Intent::write);
    const bool was_defined = place.region->shadow.is_any_defined(place.offset, sizeof(T));
    const Bits<T> old =
        std::atomic_ref(*reinterpret_cast<Bits<T>*>(place.data())).load(std::memory_order_relaxed);
    const bool changes = updated(lane, old) != old;
    if (is_watched(warp, *place.region)) {
      if (instruction.gives_result)
        block.detector->ordering.acquire(warp.ordered(lane), place.data());
      watch_write(warp, instruction, lane, place, sizeof(T),
                  !changes              ? Change::none
                  : mode == Mode::swaps ? Change::swap
                                        : Change::some);
    }
    update(lane, place.data(), is_contested(*place.region));
    block.has_written = block.has_written || changes;
    const bool is_defined =
        (was_defined || mode == Mode::replaces) && !has_lane(bad_operands, lane);
    if (is_defined && was_defined) return;
    // The memory itself may be what is undefined, which the store's message must know.
    if (!was_defined)
      warp.set_undefined(instruction.out[0], lane_bit(lane), undefined |= lane_bit(lane));
    mark_stored(warp, lane, place, sizeof(T), is_defined);
  });
  warp.set_undefined(instruction.out[0], lanes, undefined);
}

template <class T, class Update>
constexpr Effect updating(Update /*update*/) {
  return atomic<T, Update, Mode::updates>;
}

template <class T>
Effect integer_update(std::size_t operation) {
  using U = std::make_unsigned_t<T>;
  constexpr auto exchange = [](U, U b, U) { return b; };
  constexpr auto swap = [](U old, U b, U c) { return old == b ? c : old; };
  const std::array effects{
      updating<U>([](U old, U b, U) { return old + b; }),
      updating<T>([](T old, T b, T) { return std::min(old, b); }),
      updating<T>([](T old, T b, T) { return std::max(old, b); }),
      updating<U>([](U old, U b, U) { return old & b; }),
      updating<U>([](U old, U b, U) { return old | b; }),
      updating<U>([](U old, U b, U) { return old ^ b; }),
      updating<U>([](U old, U b, U) { return old >= b ? 0 : old + 1; }),
      updating<U>([](U old, U b, U) { return old == 0 || old > b ? b : old - 1; }),
      Effect{atomic<U, decltype(swap), Mode::swaps>},
      Effect{atomic<U, decltype(exchange), Mode::replaces>},
  };
  return effects[operation];
}

Effect float_addition(Decoder& decoder, Type type, ptx::Space space) {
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
  take_ordering(decoder);
  const std::size_t operation =
      decoder.take_one({"add", "min", "max", "and", "or", "xor", "inc", "dec", "cas", "exch"});
  constexpr std::size_t commuting_operations = 6;
  const ptx::Space space = take_space(decoder);
  const std::optional<Halves> halves = Halves::take(decoder);
  const Type type = halves ? halves->storage() : decoder.take_type();
  const Effect effect =
      halves ? (halves->is_bfloat ? half_addition<__bf16> : half_addition<_Float16>)(decoder,
                                                                                     halves->count)
      : type.is_float()
          ? float_addition(decoder, type, space)
          : with_integer(decoder, type, [&]<class T>(T) { return integer_update<T>(operation); });
  const bool is_float = halves || type.is_float();
  if (is_float && operation != 0) decoder.refuse();
  const Address address = read_address(decoder, address_operand, space);
  // A vector is updated an element at a time.
  const ptx::Operand& terms = decoder.terms(address_operand + 1);
  if (terms.size() != 1U << decoder.take_any({"v1", "v2", "v4", "v8"}).value_or(0) ||
      (address_operand == 1 && decoder.terms(0).size() != terms.size()))
    decoder.refuse();
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Value b = decoder.read(terms[i], type);
    const bool has_c = decoder.operand_count() > address_operand + 2;
    const std::array inputs{address.base, b, has_c ? decoder.read(address_operand + 2, type) : b};
    const Value old = decoder.temporary(type.is_wide());
    Instruction& access = decoder.emit(Instruction::Kind::effect, effect, inputs, {&old, 1});
    access.immediate = address.offset + static_cast<int64_t>(i) * type.bits / 8;
    make_strong(access, space,
                !is_float && operation < commuting_operations ? Sharing::if_result_is_read
                                                              : Sharing::always);
    if (address_operand == 1) decoder.write(decoder.terms(0)[i], type, old);
  }
}

}  // namespace

Opcodes atomic_opcodes() { return {{"atom", decode_atomic<1>}, {"red", decode_atomic<0>}}; }

}  // namespace lockstep::sim
