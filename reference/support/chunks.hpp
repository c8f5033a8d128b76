#pragma once

#include <Eigen/Core>
#include <lockstep/vectors.hpp>

#include "reference/op.hpp"

// Chunks of tensors as Eigen arrays, and outputs made from expressions over them.
namespace lockstep::reference {

using Reals = Eigen::ArrayXd;
using Words = Eigen::ArrayX<Word>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
Eigen::Map<Eigen::ArrayX<T>> as_array(std::span<T> span) {
  return {span.data(), std::ssize(span)};
}

template <class T>
std::span<T> as_span(Eigen::ArrayX<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

Words read_words(const Tensor& tensor, Range range);
Reals read_reals(const Tensor& tensor, Range range);

// Each value rounded to the dtype.
Reals rounded(Dtype dtype, Reals values);

// A sound implementation computes in f32 at least.
inline Dtype working_dtype(Dtype dtype) { return dtype == Dtype::f64 ? dtype : Dtype::f32; }

// Of that working dtype.
struct Precision {
  double unit;
  double tiniest;
  double largest;

  explicit Precision(Dtype dtype)
      : unit(dtype == Dtype::f64 ? unit_roundoff(Dtype::f64) : unit_roundoff(Dtype::f32)),
        tiniest(dtype == Dtype::f64 ? smallest_subnormal(Dtype::f64)
                                    : smallest_subnormal(Dtype::f32)),
        largest(dtype == Dtype::f64 ? largest_finite(Dtype::f64) : largest_finite(Dtype::f32)) {}
};

// The error of a value that went through this many roundings, each of which may also underflow.
// One more covers their second-order terms and the reference's own rounding.
Reals rounding_error(Dtype dtype, int roundings, const Reals& magnitude);

// A float output whose elements are value(in...), within bound(value, in...). The inputs have the
// output's shape, and reach both functions as Reals.
template <class Function, class Bound, class... In>
Output map_reals(Dtype dtype, Function function, Bound bound_of, const Tensor& first,
                 const In&... rest) {
  return {.dtype = dtype,
          .shape = first.shape(),
          .estimate = [=](Range range, std::span<double> value, std::span<double> bound) {
            const auto evaluate = [&](const auto&... in) {
              as_array(value) = function(in...);
              if constexpr (!std::is_null_pointer_v<Bound>) {
                as_array(bound) = bound_of(as_array(value), in...);
              }
            };
            evaluate(read_reals(first, range), read_reals(rest, range)...);
          }};
}

// In place of a bound. A sum or product of narrower floats, rounded to double and then to their
// own dtype, is the same as if rounded once.
inline constexpr std::nullptr_t correctly_rounded = nullptr;

// A tensor whose elements are function(in...), where the inputs come as Words.
template <class Function, class... In>
Tensor map_words(Dtype dtype, const Function& function, const Tensor& first, const In&... rest) {
  return Tensor::from_ranges(dtype, first.shape(), [=](Range range, std::span<Word> out) {
    as_array(out) = function(read_words(first, range), read_words(rest, range)...);
  });
}

// An integer output of function(in...), which wraps to the dtype.
template <class Function, class... In>
Output map_integers(Dtype dtype, Function function, const In&... in) {
  const auto wrapping = [=](const auto&... words) -> Words {
    return function(words.template cast<std::uint64_t>()...).template cast<Word>();
  };
  return exactly(map_words(Dtype::i64, wrapping, in...).converted(dtype));
}

}  // namespace lockstep::reference
