#include <algorithm>

#include "simulator/instructions/access.hpp"
#include "simulator/instructions/opcodes.hpp"
#include "simulator/instructions/shared_words.hpp"
#include "simulator/instructions/types.hpp"

namespace lockstep::sim {
namespace {

using Kind = Instruction::Kind;
using Pattern = WarpAccess::Pattern;
using ptx::Space;

template <class T, int count>
void broadcast(Warp& warp, const Instruction& instruction, LaneMask lanes, const std::byte* data) {
  for (int k = 0; k < count; ++k) {
    const Cell<T> value = to_cell(reinterpret_cast<const T*>(data)[k]);
    Row* out = warp.row(instruction.out[k]);
    if (lanes == all_lanes || instruction.has_scratch_outputs) {
      std::fill_n(cells<T>(out), warp_size, value);
    } else {
      blend<T>(out, lanes, [=](auto /*lane*/) { return value; });
    }
    warp.set_undefined(instruction.out[k], lanes, 0);
  }
}

// Between four words for each of lanes i and i + 4, and each word for eight lanes.
void transpose(__m256 (&rows)[4]) {
  const __m256 low[] = {_mm256_unpacklo_ps(rows[0], rows[1]), _mm256_unpacklo_ps(rows[2], rows[3])};
  const __m256 high[] = {_mm256_unpackhi_ps(rows[0], rows[1]),
                         _mm256_unpackhi_ps(rows[2], rows[3])};
  rows[0] = _mm256_shuffle_ps(low[0], low[1], 0x44);
  rows[1] = _mm256_shuffle_ps(low[0], low[1], 0xee);
  rows[2] = _mm256_shuffle_ps(high[0], high[1], 0x44);
  rows[3] = _mm256_shuffle_ps(high[0], high[1], 0xee);
}

[[LOCKSTEP_WIDE]] void store_joined(std::uint32_t* to, __m256 low, __m256 high) {
  _mm512_store_ps(
      to, __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
}

// A whole warp's `.v4.b32`, which is how tuned kernels move most of their data.
void load_quads(const WarpAccess access, std::uint32_t* const (&out)[4]) {
  const auto quad = [&](int lane) { return reinterpret_cast<const float*>(access.data(lane)); };
  for (int first = 0; first < warp_size; first += 16) {
    __m256 rows[2][4];
    for (int half = 0, lane = first; half < 2; ++half, lane += 8) {
      for (int i = 0; i < 4; ++i)
        rows[half][i] = _mm256_loadu2_m128(quad(lane + i + 4), quad(lane + i));
      transpose(rows[half]);
    }
    for (int k = 0; k < 4; ++k) {
      if (has_wide_vectors) {
        store_joined(out[k] + first, rows[0][k], rows[1][k]);
      } else {
        for (int half = 0; half < 2; ++half)
          reinterpret_cast<__m256*>(out[k] + first)[half] = rows[half][k];
      }
    }
  }
}

void store_quads(const WarpAccess access, const std::uint32_t* const* in) {
  const auto quad = [&](int lane) { return reinterpret_cast<float*>(access.data(lane)); };
  for (int first = 0; first < warp_size; first += 8) {
    __m256 rows[4];
    for (int k = 0; k < 4; ++k) rows[k] = *reinterpret_cast<const __m256*>(in[k] + first);
    transpose(rows);
    for (int i = 0; i < 4; ++i) _mm256_storeu2_m128(quad(first + i + 4), quad(first + i), rows[i]);
  }
}

// The slow way, which finds what is wrong with an access, if anything.
template <class T>
[[gnu::noinline]] void load_lane_by_lane(Warp& warp, const Instruction& instruction,
                                         LaneMask lanes) {
  const uint64_t* addresses = cells<uint64_t>(warp.row(instruction.in[0]));
  const int count = instruction.output_count;
  std::array<LaneMask, 4> undefined{};
  for_each_lane(lanes, [&](int lane) {
    const Place place = locate(warp, lane, addresses[lane] + instruction.immediate,
                               sizeof(T) * count, Intent::read);
    watch_read(warp, instruction, lane, place, sizeof(T) * count);
    for (int k = 0; k < count; ++k) {
      cells<T>(warp.row(instruction.out[k]))[lane] =
          to_cell(reinterpret_cast<const T*>(place.data())[k]);
      // A word with some defined bytes is often a struct with padding, so it counts as defined.
      if (!place.region->shadow.is_any_defined(place.offset + k * sizeof(T), sizeof(T))) {
        undefined[k] |= lane_bit(lane);
      }
    }
  });
  for (int k = 0; k < count; ++k) warp.set_undefined(instruction.out[k], lanes, undefined[k]);
}

template <class T, int count>
void load(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  if (instruction.is_strong) warp.note_poll();
  const WarpAccess access(warp, instruction, lanes, sizeof(T) * count, Intent::read);
  if (access.pattern == Pattern::unproven) return load_lane_by_lane<T>(warp, instruction, lanes);
  if (access.pattern == Pattern::uniform) {
    return broadcast<T, count>(warp, instruction, lanes, access.data(first_lane(lanes)));
  }
  Cell<T>* out[count];
  for (int k = 0; k < count; ++k) {
    out[k] = cells<T>(warp.row(instruction.out[k]));
    warp.set_undefined(instruction.out[k], lanes, 0);
  }
  if constexpr (sizeof(T) == 4 && count == 4) {
    // AVX-512 has the permutations to take a run apart by itself.
    if (lanes == all_lanes && !(has_wide_vectors && access.pattern == Pattern::contiguous))
      return load_quads(access, out);
  }
  const auto take = [&](int lane, const std::byte* from) {
    for (int k = 0; k < count; ++k) out[k][lane] = to_cell(reinterpret_cast<const T*>(from)[k]);
  };
  if (access.pattern != Pattern::contiguous) {
    return for_each_lane_quickly(lanes, [&, access](int lane) { take(lane, access.data(lane)); });
  }
  const std::byte* run = access.data(0);
#pragma GCC ivdep
  for (int lane = 0; lane < warp_size; ++lane) take(lane, run + lane * sizeof(T) * count);
}

// The decoder has checked the offset.
template <class T, int count>
void load_parameter(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Region& parameters = warp.block().launch.memory.parameters();
  broadcast<T, count>(warp, instruction, lanes, &parameters.data[instruction.immediate]);
}

template <class T>
[[gnu::noinline]] void store_lane_by_lane(Warp& warp, const Instruction& instruction,
                                          LaneMask lanes) {
  const int count = instruction.input_count - 1;
  for_each_lane(lanes, [&](int lane) {
    std::array<T, 4> values;
    unsigned undefined = 0;
    for (int k = 0; k < count; ++k) {
      values[k] = static_cast<T>(cells<T>(warp.row(instruction.in[k + 1]))[lane]);
      if (has_lane(warp.undefined(instruction.in[k + 1]), lane)) undefined |= 1U << k;
    }
    const uint64_t address = address_in(warp, instruction, lane);
    const bool is_any_defined = std::popcount(undefined) < count;
    write_bytes(warp, instruction, lane, address, std::as_bytes(std::span(values).first(count)),
                is_any_defined);
    // Beside defined ones, undefined elements are often a struct's padding, so no store is blamed.
    for_each_lane(is_any_defined ? undefined : 0, [&](int k) {
      const Place place = locate(warp, lane, address + k * sizeof(T), sizeof(T), Intent::write);
      if (!place.region->is_on_host()) place.region->shadow.undefine(place.offset, sizeof(T));
    });
  });
}

template <class T, int count>
void store(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  constexpr uint64_t bytes = sizeof(T) * count;
  const Cell<T>* in[count];
  LaneMask undefined = 0;
  for (int k = 0; k < count; ++k) {
    in[k] = cells<T>(warp.row(instruction.in[k + 1]));
    undefined |= warp.undefined(instruction.in[k + 1]) & lanes;
  }
  const WarpAccess access(warp, instruction, lanes, bytes, Intent::write);
  if (instruction.is_strong && std::has_single_bit(lanes))
    watch_flag(warp, instruction, first_lane(lanes), bytes);
  if (access.pattern == Pattern::unproven || undefined != 0) {
    return store_lane_by_lane<T>(warp, instruction, lanes);
  }
  warp.block().has_written = true;
  const auto put = [&](int lane, std::byte* to) {
    for (int k = 0; k < count; ++k) reinterpret_cast<T*>(to)[k] = static_cast<T>(in[k][lane]);
  };
  Shadow& shadow = access.region->shadow;
  if (access.pattern != Pattern::contiguous) {
    for_each_lane_quickly(lanes, [&, access](int lane) { put(lane, access.data(lane)); });
  } else if (sizeof(T) == 4 && count == 4 && !has_wide_vectors) {
    store_quads(access, reinterpret_cast<const std::uint32_t* const*>(in));
  } else {
    std::byte* run = access.data(0);
#pragma GCC ivdep
    for (int lane = 0; lane < warp_size; ++lane) put(lane, run + lane * bytes);
  }
  if (access.pattern == Pattern::contiguous || access.pattern == Pattern::compact)
    return shadow.define(access.offset(first_lane(lanes)), bytes * std::popcount(lanes));
  shadow.define_each<bytes>([&, access](const auto& define) {
    for_each_lane(lanes, [&](int lane) { define(access.offset(lane)); });
  });
}

// The element type and vector size of a load or store.
struct Format {
  Type type;
  std::size_t log_count;
  bool is_strong;

  Format(Decoder& decoder, const ptx::Operand& values)
      : type(decoder.take_type()),
        log_count(decoder.take_any({"v1", "v2", "v4"}).value_or(0)),
        is_strong(take_ordering(decoder)) {
    if (values.size() != 1U << log_count) decoder.refuse();
  }

  // Only a narrow signed load needs a type of its own, to extend the sign.
  [[nodiscard]] Type storage(bool extends) const {
    const bool is_signed = extends && type.is_signed() && type.bits < 32;
    return {is_signed ? Type::Base::signed_int : Type::Base::bits, type.bits};
  }
};

bool is_shared_word(const Decoder& decoder, const ptx::Term& address, const Format& format,
                    Space space) {
  return space == Space::shared && format.type.bits == 32 && format.log_count == 0 &&
         !format.is_strong && (address.kind != ptx::Term::Kind::reg || !decoder.is_wide(address));
}

// Reading a name adds its offset already.
std::int64_t word_offset(const ptx::Term& address) {
  return address.kind == ptx::Term::Kind::reg ? address.offset : 0;
}

// The general way takes the access, with wide addresses, if the quick one cannot.
template <bool (*quick)(Warp&, const Instruction&, LaneMask), Effect general>
void by_word(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.require_defined(instruction.in[0], lanes, "an address");
  if (quick(warp, instruction, lanes)) return;
  for (int lane = 0; lane < warp_size; ++lane) {
    cells<uint64_t>(warp.row(spare_slot))[lane] = static_cast<uint32_t>(
        cells<uint32_t>(warp.row(instruction.in[0]))[lane] + instruction.immediate);
  }
  Instruction widened = instruction;
  widened.in[0] = spare_slot;
  widened.immediate = Memory::base_of(Space::shared);
  general(warp, widened, lanes);
}

Space space_of(Decoder& decoder, std::size_t address_operand) {
  const Space stated = take_space(decoder);
  return decoder.term(address_operand).is_call_argument ? Space::local : stated;
}

void decode_load(Decoder& decoder) {
  const ptx::Operand& targets = decoder.terms(0);
  const Format format(decoder, targets);
  const Space space = space_of(decoder, 1);
  std::vector<Value> outputs;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    outputs.push_back(decoder.temporary(format.type.is_wide()));
  }

  const auto parameter =
      space == Space::parameter
          ? decoder.parameter_offset(decoder.term(1), targets.size() * format.type.bits / 8)
          : std::nullopt;
  const Effect effect = with_byte_or_integer(decoder, format.storage(true), [&]<class T>(T) {
    using E = std::conditional_t<sizeof(T) >= 4, Cell<T>, T>;
    const Effect loads[2][3] = {{widest<load<E, 1>>(), widest<load<E, 2>>(), widest<load<E, 4>>()},
                                {load_parameter<E, 1>, load_parameter<E, 2>, load_parameter<E, 4>}};
    return loads[parameter ? 1 : 0][format.log_count];
  });
  if (parameter) {
    Instruction& access = decoder.emit(Kind::effect, effect, {}, outputs);
    access.immediate = *parameter;
    access.reads_parameter = true;
  } else if (is_shared_word(decoder, decoder.term(1), format, space)) {
    decoder
        .emit(Kind::effect, by_word<load_shared_words, load<uint32_t, 1>>,
              std::array{decoder.read(1, ptx::b32)}, outputs)
        .immediate = word_offset(decoder.term(1));
  } else {
    const Address address = read_address(decoder, 1, space);
    Instruction& access = decoder.emit(Kind::effect, effect, {&address.base, 1}, outputs);
    access.immediate = address.offset;
    if (format.is_strong) make_strong(access, space);
  }
  for (std::size_t i = 0; i < targets.size(); ++i)
    decoder.write(targets[i], format.type, outputs[i]);
}

void decode_store(Decoder& decoder) {
  const Format format(decoder, decoder.terms(1));
  const Space space = space_of(decoder, 0);
  if (space == Space::parameter) decoder.refuse();
  if (is_shared_word(decoder, decoder.term(0), format, space)) {
    decoder
        .emit(Kind::effect, by_word<store_shared_words, store<uint32_t, 1>>,
              std::array{decoder.read(0, ptx::b32), decoder.read(1, format.type)})
        .immediate = word_offset(decoder.term(0));
    return;
  }
  const Address address = read_address(decoder, 0, space);
  std::vector<Value> inputs{address.base};
  for (const ptx::Term& term : decoder.terms(1)) inputs.push_back(decoder.read(term, format.type));
  const Effect effect = with_byte_or_integer(decoder, format.storage(false), [&]<class T>(T) {
    using E = std::make_unsigned_t<T>;
    const Effect stores[] = {widest<store<E, 1>>(), widest<store<E, 2>>(), widest<store<E, 4>>()};
    return stores[format.log_count];
  });
  Instruction& access = decoder.emit(Kind::effect, effect, inputs);
  access.immediate = address.offset;
  if (format.is_strong) make_strong(access, space);
}

void convert_address(Decoder& decoder) {
  const bool from_generic = decoder.take("to");
  const uint64_t base = Memory::base_of(take_space(decoder));
  if (!decoder.take_type().is_wide()) decoder.refuse();
  if (base == 0) return decoder.write(0, ptx::b64, decoder.read(1, ptx::b64));
  const Value change = decoder.constant(from_generic ? -base : base, true);
  decoder.write(0, ptx::b64,
                decoder.compute(lanewise<uint64_t, uint64_t, uint64_t>(std::plus()),
                                {decoder.read(1, ptx::b64), change}));
}

void test_space(Decoder& decoder) {
  using Test = LaneFunction (*)();
  constexpr auto within = []<Space space>() -> Test {
    return [] {
      return lanewise<bool, uint64_t>([](uint64_t at) { return Memory::is_in(space, at); });
    };
  };
  const Test is_global = [] {
    return lanewise<bool, uint64_t>([](uint64_t at) {
      return !Memory::is_in(Space::shared, at) && !Memory::is_in(Space::local, at);
    });
  };
  if (decoder.take("const")) decoder.refuse();
  const Test tests[] = {is_global, within.operator()<Space::shared>(),
                        within.operator()<Space::local>(), within.operator()<Space::parameter>()};
  decoder.assign(ptx::pred, tests[static_cast<int>(take_space(decoder))](), {ptx::b64});
}

void decode_fence(Decoder& decoder) {
  decoder.ignore({"sc", "acq_rel", "acquire", "release", "cta", "gpu", "gl", "sys"});
  emit_fence(decoder);
}

}  // namespace

Opcodes memory_opcodes() {
  return {{"ld", decode_load},
          {"st", decode_store},
          {"cvta", convert_address},
          {"ldu", decode_load},
          {"isspacep", test_space},
          {"prefetch", [](Decoder& d) { d.ignore({"global", "local", "L1", "L2", "L2::"}); }},
          {"membar", decode_fence},
          {"fence", decode_fence}};
}

}  // namespace lockstep::sim
