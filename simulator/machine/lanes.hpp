#pragma once

#include <immintrin.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <lockstep/vectors.hpp>
#include <type_traits>
#include <utility>

// A register holds a value for each of a warp's lanes, side by side, so that an instruction is one
// loop that the compiler turns into vector code.
namespace lockstep::sim {

inline constexpr int warp_size = 32;

using LaneMask = std::uint32_t;
inline constexpr LaneMask all_lanes = ~LaneMask{0};

// A register of up to 32 bits, or half of one of 64. Bits above the value's size are arbitrary.
// A predicate is 0 or 1.
struct alignas(64) Row {
  std::byte bytes[warp_size * 4];
};

// The number of a register's first row.
using Slot = std::uint32_t;

template <class T>
using Cell = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <class T>
using Bits = std::conditional_t<sizeof(T) == 2, std::uint16_t, Cell<T>>;

template <class T>
Cell<T>* cells(Row* row) {
  return reinterpret_cast<Cell<T>*>(row);
}

template <class T>
const Cell<T>* cells(const Row* row) {
  return reinterpret_cast<const Cell<T>*>(row);
}

template <class T>
T from_cell(Cell<T> cell) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(cell);
  } else {
    return std::bit_cast<T>(static_cast<Bits<T>>(cell));
  }
}

template <class T>
Cell<T> to_cell(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<Cell<T>>(std::int64_t{0} + value);
  } else {
    return std::bit_cast<Bits<T>>(value);
  }
}

constexpr bool has_lane(LaneMask mask, int lane) { return ((mask >> lane) & 1) != 0; }
constexpr LaneMask lane_bit(int lane) { return LaneMask{1} << lane; }
constexpr int first_lane(LaneMask mask) { return std::countr_zero(mask); }
constexpr int last_lane(LaneMask mask) { return warp_size - 1 - std::countl_zero(mask); }

template <class Visit>
void for_each_lane(LaneMask mask, const Visit& visit) {
  for (; mask != 0; mask &= mask - 1) visit(first_lane(mask));
}

// The same for a short `visit`, which a whole warp runs without a search for each lane.
template <class Visit>
void for_each_lane_quickly(LaneMask mask, const Visit& visit) {
  if (mask != all_lanes) return for_each_lane(mask, visit);
#pragma GCC unroll 8
  for (int lane = 0; lane < warp_size; ++lane) visit(lane);
}

[[LOCKSTEP_WIDE]] inline LaneMask true_lanes_by_sixteens(const Row* predicate) {
  const auto* halves = reinterpret_cast<const __m512i*>(predicate);
  const __m512i ones = _mm512_set1_epi32(1);
  return _mm512_kunpackw(_mm512_test_epi32_mask(halves[1], ones),
                         _mm512_test_epi32_mask(halves[0], ones));
}

// The lanes where a predicate is true.
inline LaneMask true_lanes(const Row* predicate) {
  if (has_wide_vectors) return true_lanes_by_sixteens(predicate);
  LaneMask mask = 0;
  for (int part = 0; part < 4; ++part) {
    const __m256i eight = _mm256_slli_epi32(reinterpret_cast<const __m256i*>(predicate)[part], 31);
    mask |= static_cast<LaneMask>(_mm256_movemask_ps(_mm256_castsi256_ps(eight))) << (8 * part);
  }
  return mask;
}

// Eight narrow lanes, or four wide ones. A comparison gives all ones where it holds.
using Narrows [[gnu::vector_size(32)]] = std::int32_t;
using Wides [[gnu::vector_size(32)]] = std::int64_t;

template <class Vector>
bool is_zero(Vector vector) {
  return _mm256_testz_si256(reinterpret_cast<__m256i>(vector), reinterpret_cast<__m256i>(vector)) !=
         0;
}

// All ones in the lanes of that part of a register that the mask has.
inline Narrows narrow_lanes(LaneMask mask, int part) {
  constexpr Narrows bits{1, 2, 4, 8, 16, 32, 64, 128};
  return (bits & static_cast<std::int32_t>(mask >> (8 * part))) == bits;
}

inline Wides wide_lanes(LaneMask mask, int part) {
  constexpr Wides bits{1, 2, 4, 8};
  return (bits & std::int64_t{mask >> (4 * part)}) == bits;
}

[[LOCKSTEP_WIDE]] inline void merge_by_sixteens(Row* out, const Row* fresh, LaneMask mask,
                                                bool is_wide) {
  auto* to = reinterpret_cast<__m512i*>(out);
  const auto* from = reinterpret_cast<const __m512i*>(fresh);
  for (int part = 0; is_wide && part < 4; ++part)
    to[part] = _mm512_mask_mov_epi64(to[part], mask >> (8 * part), from[part]);
  for (int part = 0; !is_wide && part < 2; ++part)
    to[part] = _mm512_mask_mov_epi32(to[part], mask >> (16 * part), from[part]);
}

// Copies the lanes in the mask.
inline void merge(Row* out, const Row* fresh, LaneMask mask, bool is_wide) {
  if (has_wide_vectors) return merge_by_sixteens(out, fresh, mask, is_wide);
  if (is_wide) {
    auto* to = reinterpret_cast<Wides*>(out);
    for (int part = 0; part < 8; ++part)
      to[part] =
          wide_lanes(mask, part) != 0 ? reinterpret_cast<const Wides*>(fresh)[part] : to[part];
  } else {
    auto* to = reinterpret_cast<Narrows*>(out);
    for (int part = 0; part < 4; ++part)
      to[part] =
          narrow_lanes(mask, part) != 0 ? reinterpret_cast<const Narrows*>(fresh)[part] : to[part];
  }
}

// Sets out[lane] = value(lane) for the lanes in the mask.
template <class T, class Value>
void blend(Row* out, LaneMask mask, const Value& value) {
  Cell<T>* to = cells<T>(out);
#pragma GCC ivdep
#pragma GCC unroll 1
  for (Cell<T> lane = 0; lane < warp_size; ++lane) {
    const Cell<T> fresh = value(lane);
    const Cell<T> old = to[lane];
    to[lane] = ((Cell<T>{mask} >> lane) & 1) != 0 ? fresh : old;
  }
}

// A pure function applied to every lane, active or not, so it must never trap.
struct LaneFunction {
  void (*run)(Row* out, const Row* file, const Slot* in);
  bool is_wide;
};

template <class F, class Result, class... In, std::size_t... k>
[[gnu::always_inline]] inline void run_lanes(Row* out, const Row* file, const Slot* in,
                                             std::index_sequence<k...> /*inputs*/) {
  const Row* rows[] = {file + in[k]...};
  Cell<Result>* to = cells<Result>(out);
#pragma GCC ivdep
  for (int lane = 0; lane < warp_size; ++lane) {
    to[lane] = to_cell(static_cast<Result>(F()(from_cell<In>(cells<In>(rows[k])[lane])...)));
  }
}

template <class F, class Result, class... In>
void run_narrow(Row* out, const Row* file, const Slot* in) {
  run_lanes<F, Result, In...>(out, file, in, std::index_sequence_for<In...>());
}

template <class F, class Result, class... In>
[[LOCKSTEP_WIDE]] void run_wide(Row* out, const Row* file, const Slot* in) {
  run_lanes<F, Result, In...>(out, file, in, std::index_sequence_for<In...>());
}

// Makes a LaneFunction of a lambda without captures, with the widest vectors that the processor
// has.
template <class Result, class... In, class F>
LaneFunction lanewise(F /*function*/) {
  return {has_wide_vectors ? run_wide<F, Result, In...> : run_narrow<F, Result, In...>,
          sizeof(Result) == 8};
}

}  // namespace lockstep::sim
