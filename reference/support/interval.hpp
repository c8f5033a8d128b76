#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "reference/support/pointwise.hpp"

namespace lockstep::reference {

// The most that CUDA's documentation lets a function's result differ from the correctly rounded
// one.
struct Ulps {
  double in_f32;
  double in_f64;
};

// A quantity in a formula: its true value, and the range that a sound implementation's own value
// lies in before it is rounded. Writing an op's definition in intervals thus derives its bound.
// `Working` is the type that the implementation computes in; ours is wider. Arithmetic has no
// branches, so that a loop over a formula becomes vector code.
template <class Working>
class Interval {
 public:
  using Real = std::conditional_t<std::is_same_v<Working, float>, double, long double>;

  // An input, or a constant, which is rounded like any other value once it is used.
  Interval(Real value) : exact_(value), low_(value), high_(value) {}  // NOLINT(*-explicit-*)

  Interval(Estimate estimate)  // NOLINT(*-explicit-*)
      : exact_(estimate.value), low_(exact_ - estimate.bound), high_(exact_ + estimate.bound) {}

  // A number of the working type, which no rounding changes.
  static Interval stored(Real value) {
    Interval point = value;
    point.is_stored_ = true;
    return point;
  }

  [[nodiscard]] Real exact() const { return exact_; }

  friend Interval operator+(Interval a, Interval b) {
    return combine<true>(a, b, [](Real x, Real y) { return x + y; });
  }
  friend Interval operator-(Interval a, Interval b) { return a + -b; }
  friend Interval operator*(Interval a, Interval b) {
    return combine(a, b, [](Real x, Real y) { return x * y; });
  }
  friend Interval operator/(Interval a, Interval b) {
    Interval quotient = combine(a, b, [](Real x, Real y) { return x / y; });
    return b.low_ < 0 && b.high_ > 0 ? quotient.unbounded() : quotient;
  }
  Interval operator-() const { return {-exact_, -high_, -low_}; }

  // These keep NaN.
  friend Interval min(Interval a, Interval b) {
    return combine(a, b, [](Real x, Real y) { return x < y || std::isnan(x) ? x : y; });
  }
  friend Interval max(Interval a, Interval b) { return -min(-a, -b); }
  friend Interval abs(Interval a) {
    return a.low_ < 0 && a.high_ > 0 ? Interval(std::abs(a.exact_), 0, std::max(-a.low_, a.high_))
           : a.exact_ < 0            ? -a
                                     : a;
  }

  // The same quantity, where an implementation may have computed it in either way.
  friend Interval either(Interval a, Interval b) {
    return std::isnan(b.low_ + b.high_)
               ? a.unbounded()
               : Interval(a.exact_, std::min(a.low_, b.low_), std::max(a.high_, b.high_));
  }

  // a > b ? then : otherwise, where rounding may decide.
  friend Interval if_greater(Interval a, Interval b, Interval then, Interval otherwise) {
    a.settle();
    b.settle();
    const bool holds = a.exact_ > b.exact_;
    if (holds ? a.low_ > b.high_ : !(a.high_ > b.low_)) return holds ? then : otherwise;
    return holds ? either(then, otherwise) : either(otherwise, then);
  }

  // A library function, which must be monotonic over this interval.
  template <class Function>
  [[nodiscard]] Interval through(Function function, Ulps ulps) const {
    Interval x = *this;
    x.settle();
    const Real value = function(exact_);
    if (x.low_ == x.high_) return at_point(exact_, value, ulps);
    const Real first = function(x.low_);
    const Real last = function(x.high_);
    if (std::isnan(value) && std::isnan(first) && std::isnan(last) && x.low_ != -infinite)
      return value;
    const Interval result = either(within(first, ulps), within(last, ulps));
    return {value, result.low_, result.high_};
  }

  // The same, where the argument is a number of the working type and the value is known.
  static Interval at_point(Real argument, Real value, Ulps ulps) {
    const Interval near = within(value, ulps);
    const bool is_exact = (argument == 0) & (value == 0);
    return {value, is_exact ? value : near.low_, is_exact ? value : near.high_};
  }

  static Interval within(Real value, Ulps ulps) {
    const Real error =
        (std::is_same_v<Working, float> ? ulps.in_f32 : ulps.in_f64) * last_place(value);
    return {value, value - error, value + error};
  }

  [[nodiscard]] Interval widened(Real error) const { return {exact_, low_ - error, high_ + error}; }
  [[nodiscard]] Interval unbounded() const { return {exact_, -infinite, infinite}; }

  // A result narrower than `Working` is rounded to that first.
  [[nodiscard]] Estimate estimate(bool is_narrowed) const {
    const auto value = static_cast<double>(exact_);
    const Real low = rounded(low_);
    Real bound = std::max(exact_ - low_, high_ - exact_);
    if constexpr (std::is_same_v<Working, double>) {
      // The value is handed on as a double, so the bound is measured between doubles too.
      const Real own = own_error(exact_);
      bound = std::max(Real{value} - static_cast<double>(low_ - own),
                       static_cast<double>(high_ + own) - Real{value});
    }
    const Real narrowing = last_place(std::abs(exact_) + bound) / 2;
    bound += (is_narrowed & ((bound > 0) | (low != exact_))) ? narrowing : 0;
    bound = (std::isnan(low_ + high_) | std::isnan(bound)) ? infinite : bound;
    const bool is_nan = std::isnan(exact_) & (low_ != -infinite);
    const bool overflows =
        (std::abs(low) == infinite) & (low == rounded(high_)) & (low == rounded(exact_));
    return {overflows ? static_cast<double>(low) : value,
            static_cast<double>((is_nan | overflows) ? 0 : bound)};
  }

 private:
  static constexpr Real infinite = std::numeric_limits<Real>::infinity();

  Interval(Real exact, Real low, Real high) : exact_(exact), low_(low), high_(high) {}

  static Real rounded(Real value) { return static_cast<Working>(value); }

  // Of a value a little larger, since a few places up may cross a power of two.
  static Real last_place(Real value) {
    using Limits = std::numeric_limits<Working>;
    const Real size =
        std::max<Real>(std::abs(value) * (1 + 16 * Real{Limits::epsilon()}), Limits::min());
    if constexpr (std::is_same_v<Real, double>) {
      const Real place = Limits::epsilon() * floor_power(size);
      return std::isfinite(value) ? place : 0;
    }
    return std::isfinite(value) ? std::ldexp(Real{Limits::epsilon()}, std::ilogb(size)) : 0;
  }

  // Our own arithmetic has rounded once already, which can turn a near tie into a tie.
  static Real own_error(Real value) {
    const Real error = std::abs(value) * (2 * std::numeric_limits<Real>::epsilon());
    return error < infinite ? error : 0;
  }

  // An operand may have been rounded, or with FMA may not.
  void settle() {
    if (is_stored_) return;
    low_ = std::min(low_, rounded(low_ - own_error(low_)));
    high_ = std::max(high_, rounded(high_ + own_error(high_)));
  }

  // A function that rises with both operands has its extremes at two of the four corners.
  template <bool rises = false, class Function>
  static Interval combine(Interval a, Interval b, Function function) {
    a.settle();
    b.settle();
    const Real exact = function(a.exact_, b.exact_);
    Real low = exact;
    Real high = exact;
    bool has_nan = false;
    const auto reach = [&](Real corner) {
      has_nan |= std::isnan(corner);
      low = corner < low ? corner : low;
      high = corner > high ? corner : high;
    };
    reach(function(a.low_, b.low_));
    if constexpr (!rises) {
      reach(function(a.low_, b.high_));
      reach(function(a.high_, b.low_));
    }
    reach(function(a.high_, b.high_));
    const bool is_unbounded = has_nan & !std::isnan(exact);
    return {exact, is_unbounded ? -infinite : low, is_unbounded ? infinite : high};
  }

  Real exact_;
  Real low_;
  Real high_;
  bool is_stored_ = false;
};

// The functions that formulas use, with their documented errors.
#define LOCKSTEP_INTERVAL_FUNCTION(name, in_f32, in_f64)                      \
  inline constexpr Ulps name##_ulps{in_f32, in_f64};                          \
  template <class Working>                                                    \
  Interval<Working> name(Interval<Working> x) {                               \
    return x.through([](auto real) { return std::name(real); }, name##_ulps); \
  }
LOCKSTEP_INTERVAL_FUNCTION(erf, 2, 2)
LOCKSTEP_INTERVAL_FUNCTION(exp, 2, 1)
LOCKSTEP_INTERVAL_FUNCTION(expm1, 1, 1)
LOCKSTEP_INTERVAL_FUNCTION(log, 1, 1)
LOCKSTEP_INTERVAL_FUNCTION(log1p, 1, 1)
LOCKSTEP_INTERVAL_FUNCTION(tanh, 2, 1)
#undef LOCKSTEP_INTERVAL_FUNCTION

// Of the part that is not negative, since only rounding can make the rest so.
template <class Working>
Interval<Working> sqrt(Interval<Working> x) {
  return max(x, 0).through([](auto real) { return std::sqrt(real); }, {0, 0});
}

// Gives formula(estimates...) in the intervals that suit the dtype.
template <class Formula, class... Estimates>
Estimate evaluate(Dtype dtype, const Formula& formula, Estimates... estimates) {
  return dtype == Dtype::f64 ? formula(Interval<double>(estimates)...).estimate(false)
                             : formula(Interval<float>(estimates)...).estimate(true);
}

// An output whose elements are formula(inputs..., constants...) in intervals, `arity` in all.
template <std::size_t arity, class Formula>
Output map_formula(const std::vector<Tensor>& inputs, const std::vector<double>& constants,
                   Formula formula) {
  const Dtype dtype = inputs.front().dtype();
  const auto in_type = [&]<class Working, std::size_t... k>(Working, std::index_sequence<k...>) {
    return map_scalars(dtype, inputs, constants, [=](const double* in) {
      return formula(Interval<Working>(in[k])...).estimate(size_of(dtype) < 4);
    });
  };
  return dtype == Dtype::f64 ? in_type(double{}, std::make_index_sequence<arity>())
                             : in_type(float{}, std::make_index_sequence<arity>());
}

}  // namespace lockstep::reference
