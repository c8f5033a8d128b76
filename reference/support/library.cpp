#include "reference/support/library.hpp"

namespace lockstep::reference {
namespace {

// Apart from the calls of the function, so that it becomes vector code.
void derive_bounds(const Reals& arguments, Ulps ulps, bool is_narrowed, std::span<double> value,
                   std::span<double> bound) {
  with_widest_vectors([=, argument = arguments.data()] {
    for (std::size_t i = 0; i < value.size(); ++i) {
      const Estimate result =
          Interval<float>::at_point(argument[i], value[i], ulps).estimate(is_narrowed);
      value[i] = result.value;
      bound[i] = result.bound;
    }
  });
}

}  // namespace

Output map_library(const Tensor& x, const LibraryFunction& function) {
  if (x.dtype() == Dtype::f64) {
    return map_scalars(x.dtype(), {x}, {}, [=](const double* in) {
      return Interval<double>(*in).through(function.in_long_double, function.ulps).estimate(false);
    });
  }
  const auto estimate = [=](Range range, std::span<double> value, std::span<double> bound) {
    Reals arguments = read_reals(x, range);
    if (function.in_vectors != nullptr) {
      // Whole vectors only, so that an element's value does not depend on its place.
      arguments.conservativeResizeLike(Reals::Ones((range.count + 7) / 8 * 8));
      as_array(value) = function.in_vectors(arguments).head(range.count);
    } else {
      std::ranges::transform(arguments, value.begin(), function.in_double);
    }
    derive_bounds(arguments, function.ulps, size_of(x.dtype()) < 4, value, bound);
  };
  return {x.dtype(), x.shape(), std::nullopt, estimate};
}

}  // namespace lockstep::reference
