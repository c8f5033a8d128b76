#include "kernels/ops/ops.hpp"
#include "kernels/support/pointwise.cuh"

namespace lockstep::kernels {
namespace {

// One kernel serves the six comparisons: it gives the bit of `answers` for how a and b are ordered.
struct Compare : Predicate {
  enum Order : std::uint8_t { below = 1, equal = 2, above = 4, unordered = 8 };
  int answers;

  template <class T>
  __device__ bool operator()(T a, T b) const {
    return (answers & (a < b ? below : a == b ? equal : a > b ? above : unordered)) != 0;
  }
};

template <int answers>
void compare(const Call& call) {
  pointwise<Takes::all, 2>(call, Compare{{}, answers});
}

// Likewise for what kind of number x is.
struct Classify : Predicate {
  enum Kind : std::uint8_t { zero = 1, other = 2, infinite = 4, nan = 8 };
  int answers;

  template <class T>
  __device__ bool operator()(T x) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (!::isfinite(x)) return (answers & (::isnan(x) ? nan : infinite)) != 0;
    }
    return (answers & (x == 0 ? zero : other)) != 0;
  }
};

template <int answers>
void classify(const Call& call) {
  pointwise<Takes::all, 1>(call, Classify{{}, answers});
}

struct IsClose : Predicate, Attributes {
  bool equal_nan;

  template <class T>
  __device__ bool operator()(T a, T b) const {
    if (!::isfinite(a) || !::isfinite(b)) return a == b || (equal_nan && ::isnan(a) && ::isnan(b));
    return ::fabs(a - b) <= T(second) + T(first) * ::fabs(b);
  }
};

void isclose(const Call& call) {
  const IsClose test{
      {}, {call.attribute("rtol").real, call.attribute("atol").real}, call.flag("equal_nan")};
  require(test.first >= 0 && test.second >= 0, "a tolerance is negative");
  pointwise<Takes::floats, 2>(call, test);
}

LOCKSTEP_UNARY(BitwiseNot, Cheap, ~x);
LOCKSTEP_BINARY(BitwiseAnd, Cheap, a& b);
LOCKSTEP_BINARY(BitwiseOr, Cheap, a | b);
LOCKSTEP_BINARY(BitwiseXor, Cheap, a ^ b);
LOCKSTEP_BINARY(ShiftLeft, Cheap, static_cast<std::uint64_t>(a) << (b & 63));
LOCKSTEP_BINARY(ShiftRight, Cheap, static_cast<std::int64_t>(a) >> (b & 63));

void bitwise_not(const Call& call) {
  if (call.input(0).dtype == Dtype::boolean) return classify<Classify::zero>(call);
  pointwise_op<BitwiseNot, Takes::integers>(call);
}

template <class Op>
void logical(const Call& call) {
  map_inputs<Takes::integers_and_bool>(call, Op(), {call.input(0), call.input(1)},
                                       std::make_index_sequence<2>(), Dtype::boolean);
}

}  // namespace

Ops logic_ops() {
  using enum Takes;
  return {
      {"equal", entry<compare<Compare::equal>>},
      {"not_equal", entry<compare<~Compare::equal>>},
      {"less", entry<compare<Compare::below>>},
      {"less_equal", entry<compare<Compare::below | Compare::equal>>},
      {"greater", entry<compare<Compare::above>>},
      {"greater_equal", entry<compare<Compare::above | Compare::equal>>},
      {"isnan", entry<classify<Classify::nan>>},
      {"isinf", entry<classify<Classify::infinite>>},
      {"isfinite", entry<classify<Classify::zero | Classify::other>>},
      {"logical_not", entry<classify<Classify::zero>>},
      {"isclose", entry<isclose>},
      {"bitwise_not", entry<bitwise_not>},
      {"bitwise_and", entry<pointwise_op<BitwiseAnd, integers_and_bool, 2>>},
      {"bitwise_or", entry<pointwise_op<BitwiseOr, integers_and_bool, 2>>},
      {"bitwise_xor", entry<pointwise_op<BitwiseXor, integers_and_bool, 2>>},
      {"logical_and", entry<logical<BitwiseAnd>>},
      {"logical_or", entry<logical<BitwiseOr>>},
      {"logical_xor", entry<logical<BitwiseXor>>},
      {"shift_left", entry<pointwise_op<ShiftLeft, integers, 2>>},
      {"shift_right", entry<pointwise_op<ShiftRight, integers, 2>>},
  };
}

}  // namespace lockstep::kernels
