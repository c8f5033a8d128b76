#include <algorithm>
#include <limits>

#include "simulator/instructions/float_modes.hpp"
#include "simulator/instructions/half.hpp"
#include "simulator/instructions/opcodes.hpp"
#include "simulator/instructions/types.hpp"

namespace lockstep::sim {
namespace {

using ptx::f32;
using ptx::f64;

constexpr auto same = [](auto value) { return value; };

bool is_half(Type type) { return type.is_float() && type.bits == 16; }

// Exact.
Value half_to_single(Decoder& decoder, Type from, Value value) {
  const LaneFunction lanes =
      from.base == Type::Base::bfloat
          ? lanewise<uint32_t, uint32_t>([](uint32_t bits) { return bits << 16; })
          : lanewise<float, _Float16>([](_Float16 a) { return canonical<float>(a); });
  return decoder.compute(lanes, {value});
}

template <class Half, class From>
LaneFunction to_half() {
  // The NaN of an f64 keeps its sign and the top of its payload.
  return lanewise<uint16_t, From>([](From a) {
    return sizeof(From) == 8 ? std::bit_cast<uint16_t>(static_cast<Half>(a)) : half_bits<Half>(a);
  });
}

// Saturates. NaN gives 0, or the top bit alone where either side has 64 bits.
template <class To, class From>
To to_integer(From a) {
  using Range = std::numeric_limits<To>;
  if (std::isnan(a)) {
    return sizeof(To) == 8 || sizeof(From) == 8 ? static_cast<To>(1ULL << (sizeof(To) * 8 - 1)) : 0;
  }
  if (a >= static_cast<From>(Range::max())) return Range::max();
  return a <= static_cast<From>(Range::min()) ? Range::min() : static_cast<To>(a);
}

LaneFunction round_to_integral(const Decoder& decoder, Type type, std::size_t mode) {
  return with_float(decoder, type, [=]<class T>(T) {
    return std::array{lanewise<T, T>([](T a) { return canonical(std::nearbyint(a)); }),
                      lanewise<T, T>([](T a) { return canonical(std::trunc(a)); }),
                      lanewise<T, T>([](T a) { return canonical(std::floor(a)); }),
                      lanewise<T, T>([](T a) { return canonical(std::ceil(a)); })}[mode];
  });
}

LaneFunction from_float(const Decoder& decoder, Type to, Type from) {
  return with_float(decoder, from, [&]<class From>(From) {
    if (is_half(to)) {
      return to.base == Type::Base::bfloat ? to_half<__bf16, From>() : to_half<_Float16, From>();
    }
    if (to.is_float()) {
      return with_float(decoder, to, []<class To>(To) {
        return lanewise<To, From>([](From a) { return canonical(static_cast<To>(a)); });
      });
    }
    return with_byte_or_integer(decoder, to, []<class To>(To) {
      return lanewise<To, From>([](From a) { return to_integer<To>(a); });
    });
  });
}

LaneFunction from_integer(const Decoder& decoder, Type to, Type from) {
  return with_byte_or_integer(decoder, from, [&]<class From>(From) {
    const auto cast = []<class To>(To) { return lanewise<To, From>(same); };
    return to.is_float() ? with_float(decoder, to, cast) : with_byte_or_integer(decoder, to, cast);
  });
}

// Keeps 10 bits of an f32's fraction.
void to_tensor_float(Decoder& decoder) {
  const auto lanes = lanewise<uint32_t, uint32_t, uint32_t>([](uint32_t bits, uint32_t mode) {
    const uint32_t nudge = mode == 0 ? 0x1000 : mode == 1 ? 0xfff + ((bits >> 13) & 1) : 0;
    return (std::isnan(from_cell<float>(bits)) ? 0x7fffffff : bits + nudge) & ~0x1fffU;
  });
  const Value mode = decoder.constant(decoder.take_one({"rna", "rn", "rz"}), false);
  decoder.write(0, f32, decoder.compute(lanes, {decoder.read(1, decoder.take_type()), mode}));
}

// To the range of another integer type.
Value clamped(Decoder& decoder, Type to, Type from, Value value) {
  const auto highest = [](Type type) {
    return ~uint64_t{0} >> (64 - type.bits + (type.is_signed() ? 1 : 0));
  };
  const uint64_t lowest =
      from.is_signed() && to.is_signed() ? ~std::min(highest(to), highest(from)) : 0;
  const LaneFunction lanes = with_byte_or_integer(decoder, from, []<class T>(T) {
    return lanewise<T, T, T, T>(
        [](T a, T low, T high) { return std::min(std::max(a, low), high); });
  });
  return decoder.compute(lanes,
                         {value, decoder.constant(lowest, from.is_wide()),
                          decoder.constant(std::min(highest(to), highest(from)), from.is_wide())});
}

// Drops the bits that a double cannot hold, but marks their loss for the next rounding to see.
Value with_sticky_bit(Decoder& decoder, Type from, Value value) {
  return decoder.compute(
      lanewise<uint64_t, uint64_t, uint32_t>([](uint64_t a, uint32_t is_signed) {
        const bool is_exact = (a + (uint64_t{is_signed} << 52)) >> 53 == 0;
        return is_exact ? a : (a & ~uint64_t{0x7ff}) | ((a & 0x7ff) != 0 ? 0x800 : 0);
      }),
      {value, decoder.constant(from.is_signed() ? 1 : 0, false)});
}

void convert(Decoder& decoder) {
  if (decoder.take("tf32")) return to_tensor_float(decoder);
  const Type to = decoder.take_type();
  Type from = decoder.take_type();
  const int rounding = take_rounding(decoder);
  const bool flush = decoder.take("ftz");
  if (decoder.operand_count() != 2) decoder.refuse();
  Value value = decoder.read(1, from);

  if (flush) value = flushed(decoder, from, value);
  if (is_half(from)) value = half_to_single(decoder, std::exchange(from, f32), value);
  if (!from.is_float() && is_half(to)) {
    if (from.is_wide()) value = with_sticky_bit(decoder, from, value);
    value = decoder.compute(from_integer(decoder, f64, std::exchange(from, f64)), {value});
  }
  if (const auto mode = decoder.take_any({"rni", "rzi", "rmi", "rpi"})) {
    value = decoder.compute(round_to_integral(decoder, from, *mode), {value});
  }
  if (!from.is_float() && !to.is_float() && decoder.take("sat"))
    value = clamped(decoder, to, from, value);
  if (is_half(to) && decoder.take("sat")) value = saturated(decoder, from, value);
  if (is_half(to) && from == f32)
    value = Limits::take(decoder).apply(decoder, to.base == Type::Base::bfloat, value);
  if (from != to || !from.is_float()) {
    const auto lanes = (from.is_float() ? from_float : from_integer)(decoder, to, from);
    value = decoder.compute(lanes, {&value, 1}, Taint::any, rounding);
  }
  if (flush) value = flushed(decoder, to, value);
  if (to.is_float() && decoder.take("sat")) value = saturated(decoder, to, value);
  if (from.is_float() && !to.is_float()) decoder.take("sat");
  decoder.write(0, to, value);
}

// Joins two or four registers into one, low part first.
Value pack(Decoder& decoder, std::span<const ptx::Term> parts, int bits) {
  if (parts.size() == 1) return decoder.read(parts[0], {Type::Base::bits, bits});
  const Value low = pack(decoder, parts.first(parts.size() / 2), bits / 2);
  const Value high = pack(decoder, parts.last(parts.size() / 2), bits / 2);
  const auto join = []<class Whole, class Part>(Whole, Part) {
    return lanewise<Whole, Part, Part>(
        [](Whole a, Whole b) { return a | (b << (sizeof(Part) * 8)); });
  };
  LaneFunction lanes = join(uint64_t{}, uint32_t{});
  if (bits < 64) lanes = bits == 32 ? join(uint32_t{}, uint16_t{}) : join(uint32_t{}, uint8_t{});
  return decoder.compute(lanes, {low, high}, Taint::both);
}

void unpack(Decoder& decoder, const ptx::Operand& parts, Type type) {
  const Value whole = decoder.read(1, type);
  const LaneFunction shift = with_cell(
      type, []<class T>(T) { return lanewise<uint32_t, T, T>([](T a, T by) { return a >> by; }); });
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Value by = decoder.constant(i * type.bits / parts.size(), type.is_wide());
    decoder.write(parts[i], ptx::b32, decoder.compute(shift, {whole, by}));
  }
}

void move(Decoder& decoder) {
  const Type type = decoder.take_type();
  const ptx::Operand& to = decoder.terms(0);
  const ptx::Operand& from = decoder.terms(1);
  if (!std::has_single_bit(from.size())) decoder.refuse();
  if (to.size() > 1) return unpack(decoder, to, type);
  decoder.write(0, type, from.size() > 1 ? pack(decoder, from, type.bits) : decoder.read(1, type));
}

}  // namespace

Opcodes conversion_opcodes() { return {{"cvt", convert}, {"mov", move}}; }

}  // namespace lockstep::sim
