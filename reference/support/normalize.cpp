#include "reference/support/normalize.hpp"

#include "reference/support/interval.hpp"

namespace lockstep::reference {
namespace {

// Kernels also fold all but x into a scale and a shift, which cancels differently.
template <class Working, bool is_affine>
[[gnu::flatten]] void normalize_in(Dtype dtype, const Statistics& statistics, double eps,
                                   const double* x, const double* weights, const double* biases,
                                   std::span<Estimate> out) {
  using I = Interval<Working>;
  constexpr bool is_narrowed = std::is_same_v<Working, float>;
  const Precision working(dtype);
  const I mean = statistics.mean;
  const I spread = I(statistics.variance) + eps;
  const I scale = either(1 / sqrt(spread),
                         spread.through([](auto real) { return 1 / std::sqrt(real); }, {2, 1}));
  const double offset = std::abs(statistics.mean.value) + statistics.mean.bound;
  const auto weight = [&](std::size_t i) { return is_affine ? weights[i] : 1; };
  const auto bias = [&](std::size_t i) { return is_affine ? biases[i] : 0; };
  const auto direct = [&](std::size_t i) {
    const I unit = (I::stored(x[i]) - mean) * scale;
    return is_affine ? unit * I::stored(weight(i)) + I::stored(bias(i)) : unit;
  };
  const auto reach = [](I quantity) {
    const Estimate range = quantity.estimate(false);
    return std::abs(range.value) + range.bound;
  };

  // Both folded terms have the same scale, so its error cancels, which intervals cannot see.
  // Only their roundings are left.
  for (std::size_t i = 0; i < out.size(); ++i) {
    const double roundings =
        (std::abs(x[i]) + offset) *
            (3 * working.unit * reach(scale * I::stored(weight(i))) + working.tiniest) +
        working.unit * std::abs(bias(i)) + 2 * working.tiniest;
    const Estimate result = direct(i).widened(roundings).estimate(is_narrowed);
    out[i].value = result.value;
    out[i].bound = result.bound;
  }

  // That holds unless a folded term overflows.
  const double largest_scale = reach(scale);
  const auto is_safe = [&](std::size_t i) {
    return (std::abs(x[i]) + offset + 1) * largest_scale * std::abs(weight(i)) + std::abs(bias(i)) <
           working.largest / 16;
  };
  std::size_t safe = 0;
  for (std::size_t i = 0; i < out.size(); ++i) safe += is_safe(i) ? 1 : 0;
  for (std::size_t i = 0; safe < out.size() && i < out.size(); ++i) {
    if (is_safe(i)) continue;
    const I folded = x[i] * (scale * weight(i)) + (bias(i) - mean * (scale * weight(i)));
    const Estimate range = folded.estimate(false);
    if (std::isinf(I(x[i]).exact() + weight(i)) || std::isinf(mean.exact())) {
      out[i] = direct(i).unbounded().estimate(is_narrowed);
    } else if (!std::isfinite(range.value + range.bound)) {
      out[i] = either(direct(i), folded).estimate(is_narrowed);
    }
  }
}

template <bool is_affine>
void normalize_in_floats(Dtype dtype, const Statistics& statistics, double eps, const double* x,
                         const double* weights, const double* biases, std::span<Estimate> out) {
  with_widest_vectors(
      [=] { normalize_in<float, is_affine>(dtype, statistics, eps, x, weights, biases, out); });
}

}  // namespace

void normalize(Dtype dtype, const Statistics& statistics, double eps, const Reals& x,
               const Reals& weights, const Reals& biases, std::span<Estimate> out) {
  if (statistics.mean.bound == infinity || statistics.variance.bound == infinity)
    return void(std::ranges::fill(out, any_value));
  constexpr std::array ways{normalize_in_floats<false>, normalize_in_floats<true>,
                            normalize_in<double, false>, normalize_in<double, true>};
  ways[(dtype == Dtype::f64 ? 2 : 0) + (weights.size() > 0 ? 1 : 0)](
      dtype, statistics, eps, x.data(), weights.data(), biases.data(), out);
}

}  // namespace lockstep::reference
