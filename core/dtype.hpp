#pragma once

#include <dlpack/dlpack.h>

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

namespace lockstep {

enum class Dtype : std::uint8_t { boolean, u8, i8, i16, i32, i64, f16, bf16, f32, f64 };

struct DtypeInfo {
  Dtype dtype;
  std::string_view name;
  DLDataTypeCode code;
  int bytes;
  int precision;     // significant bits of a float, the hidden one included
  int max_exponent;  // of a float's largest power of two; also its exponent bias
};

inline constexpr std::array<DtypeInfo, 10> dtypes{{
    {Dtype::boolean, "bool", kDLBool, 1},
    {Dtype::u8, "u8", kDLUInt, 1},
    {Dtype::i8, "i8", kDLInt, 1},
    {Dtype::i16, "i16", kDLInt, 2},
    {Dtype::i32, "i32", kDLInt, 4},
    {Dtype::i64, "i64", kDLInt, 8},
    {Dtype::f16, "f16", kDLFloat, 2, 11, 15},
    {Dtype::bf16, "bf16", kDLBfloat, 2, 8, 127},
    {Dtype::f32, "f32", kDLFloat, 4, 24, 127},
    {Dtype::f64, "f64", kDLFloat, 8, 53, 1023},
}};

constexpr const DtypeInfo& info(Dtype dtype) { return dtypes[static_cast<std::size_t>(dtype)]; }
constexpr std::string_view name(Dtype dtype) { return info(dtype).name; }
constexpr int size_of(Dtype dtype) { return info(dtype).bytes; }
constexpr bool is_float(Dtype dtype) { return info(dtype).precision > 0; }

std::optional<Dtype> find_dtype(std::string_view name);
std::optional<Dtype> from_dlpack(DLDataType type);
DLDataType to_dlpack(Dtype dtype);

// The range of bool or an integer dtype.
std::int64_t lowest_integer(Dtype dtype);
std::int64_t highest_integer(Dtype dtype);

// From -1074 to 1023.
constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(exponent >= -1022 ? static_cast<std::uint64_t>(exponent + 1023) << 52
                                                 : std::uint64_t{1} << (exponent + 1074));
}

// The largest power of two that is at most this normal, positive number.
constexpr double floor_power(double real) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(real) & std::uint64_t{0x7ff} << 52);
}

// Properties of a float dtype.
constexpr double unit_roundoff(Dtype dtype) { return power_of_two(-info(dtype).precision); }
constexpr double smallest_normal(Dtype dtype) { return power_of_two(1 - info(dtype).max_exponent); }
constexpr double smallest_subnormal(Dtype dtype) {
  return power_of_two(2 - info(dtype).max_exponent - info(dtype).precision);
}
constexpr double largest_finite(Dtype dtype) {
  return (2 - 2 * unit_roundoff(dtype)) * power_of_two(info(dtype).max_exponent);
}

}  // namespace lockstep
