#pragma once

#include <cstdlib>

// Everything is built for AVX2, and the hottest loops once more for AVX-512. Both give the same
// bits, since the compiler may neither fuse nor reorder arithmetic.
#define LOCKSTEP_WIDE gnu::target("avx512f,avx512bw,avx512dq,avx512vl")

namespace lockstep {

inline const bool has_wide_vectors = [] {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx512vl") != 0 && std::getenv("LOCKSTEP_NO_AVX512") == nullptr;
}();

// NOLINTBEGIN(performance-unnecessary-value-param): no store can change a copy's captures
template <class Loop>
[[LOCKSTEP_WIDE, gnu::flatten]] auto with_wide_vectors(Loop loop) {
  return loop();
}

template <class Loop>
[[gnu::flatten]] auto with_narrow_vectors(Loop loop) {
  return loop();
}
// NOLINTEND(performance-unnecessary-value-param)

// What `loop` captures by value, the compiler can keep in registers.
template <class Loop>
auto with_widest_vectors(const Loop& loop) {
  return has_wide_vectors ? with_wide_vectors(loop) : with_narrow_vectors(loop);
}

}  // namespace lockstep
