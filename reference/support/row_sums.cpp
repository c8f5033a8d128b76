#include "reference/support/row_sums.hpp"

#include <bit>

#include "reference/support/total.hpp"

namespace lockstep::reference {
namespace {

// Sums that are kept in floats, or without compensation, take this many terms at a time.
constexpr std::int64_t terms_together = 64;

// Each loop over the outputs of a strip becomes a few vector instructions.
constexpr std::int64_t strip = Tallies::slack;

// The sum is of exact products, in doubles.
void add_strip(std::span<const ScaledRows::Term> terms, std::int64_t first, Tallies& out) {
  double sum[strip]{};
  float magnitude[strip]{};
  float error[strip]{};
  std::int32_t nonzero[strip]{};
  for (const auto [factor, wide_factor, whole_row] : terms) {
    const float* const row = whole_row + first;
    __builtin_prefetch(row + strip, 0, 2);  // the processor follows too few rows by itself
#pragma GCC unroll 1
    for (int j = 0; j < strip; ++j) {
      const float rounded = factor * row[j];
      sum[j] = std::fma(wide_factor, double{row[j]}, sum[j]);
      const float size = std::abs(rounded);
      magnitude[j] += size;
      error[j] += std::abs(std::fma(factor, row[j], -rounded));
      nonzero[j] += std::min(std::bit_cast<std::int32_t>(size), 1);
    }
  }
  // Only where no product is rounded does it matter whether they are integers.
  float fractions[strip]{};
  int unrounded = 0;
#pragma GCC unroll 1
  for (const float one : error) unrounded += one == 0 ? 1 : 0;
  for (const auto [factor, wide_factor, row] : terms.first(unrounded > 0 ? terms.size() : 0)) {
#pragma GCC unroll 1
    for (int j = 0; j < strip; ++j) {
      const float product = factor * row[first + j];
      fractions[j] += std::abs(product - std::floor(product));
    }
  }
  const Tallies::Columns to = out.from(first);
#pragma GCC ivdep
#pragma GCC unroll 1
  for (int j = 0; j < strip; ++j) {
    // Our own sums are rounded up, unless they are of one term or of integers.
    const auto count = static_cast<float>(nonzero[j]);
    const float margin = 1 + (count - 1) * 0x1p-22F;
    const bool is_exact = (error[j] + fractions[j] == 0) & (magnitude[j] < 0x1p24F);
    to.sum[j] += sum[j];
    to.magnitude[j] += magnitude[j] * (is_exact ? 1 : margin);
    to.input_error[j] += error[j] * margin;
    to.nonzero_terms[j] += count;
    to.fractions[j] += fractions[j];
  }
}

template <int width, Weighing weighing>
void weigh_strip(std::span<const Estimate> weights, const double* row, std::int64_t pitch,
                 Tallies::Columns to) {
  double sum[width]{};
  double magnitude[width]{};
  double error[width]{};
  std::int64_t nonzero[width]{};
  for (const auto [weight, bound] : weights) {
#pragma GCC unroll 1
    for (int j = 0; j < width; ++j) {
      const double term = weight * row[j];
      sum[j] += term;
      const double size = std::abs(term);
      magnitude[j] += size;
      if constexpr (weighing == Weighing::sums_and_magnitudes) continue;
      error[j] = std::fma(bound, std::abs(row[j]), error[j]);
      nonzero[j] += size != 0 ? 1 : 0;
    }
    row += pitch;
  }
#pragma GCC ivdep
#pragma GCC unroll 1
  for (int j = 0; j < width; ++j) {
    to.sum[j] += sum[j];
    to.magnitude[j] += magnitude[j];
    to.input_error[j] += error[j];
    to.nonzero_terms[j] += static_cast<double>(nonzero[j]);
  }
}

// Twice the registers, of twice the size, hold sums enough that none waits for its last addition.
template <Weighing weighing>
void weigh_strips(std::span<const Estimate> weights, const double* rows, std::int64_t pitch,
                  std::int64_t count, Tallies& out) {
  const auto in_strips_of = [=, &out]<int width>(std::integral_constant<int, width>) {
    return [=, &out] {
      for (std::int64_t first = 0; first < count; first += width)
        weigh_strip<width, weighing>(weights, rows + first, pitch, out.from(first));
    };
  };
  has_wide_vectors ? with_wide_vectors(in_strips_of(std::integral_constant<int, strip>()))
                   : with_narrow_vectors(in_strips_of(std::integral_constant<int, strip / 2>()));
}

}  // namespace

Floats moderate_floats(const Tensor& tensor) {
  if (tensor.dtype() == Dtype::f64 || tensor.count() > largest_held) return nullptr;
  const auto array =
      std::make_shared<Eigen::ArrayXf>(Eigen::ArrayXf::Zero(tensor.count() + Tallies::slack));
  const std::shared_ptr<float[]> floats(array, array->data());
  for_each_chunk({0, tensor.count()}, block_size, [&](Range block) {
    Eigen::ArrayXf::Map(&floats[block.first], block.count) =
        read_reals(tensor, block).cast<float>();
  });
  const auto moderate = std::count_if(floats.get(), floats.get() + tensor.count(), [](float x) {
    return (x == 0) | ((std::abs(x) >= 0x1p-40F) & (std::abs(x) <= 0x1p40F));
  });
  return moderate == tensor.count() ? floats : nullptr;
}

Tallies ScaledRows::add_up(std::int64_t outputs) const {
  Tallies out(outputs);
  for_each_chunk({0, count_}, terms_together, [&](Range part) {
    const std::span some = std::span(terms_).subspan(part.first, part.count);
    with_widest_vectors([=, &out] {
      for (std::int64_t first = 0; first < outputs; first += strip) add_strip(some, first, out);
    });
  });
  return out;
}

Tallies weigh_rows(Dtype dtype, std::span<const Estimate> weights, const double* rows,
                   std::int64_t pitch, std::int64_t count, Weighing weighing) {
  Tallies out(count);
  for_each_chunk({0, std::ssize(weights)}, terms_together, [&](Range part) {
    (weighing == Weighing::whole
         ? weigh_strips<Weighing::whole>
         : weigh_strips<Weighing::sums_and_magnitudes>)(weights.subspan(part.first, part.count),
                                                        rows + part.first * pitch, pitch, count,
                                                        out);
  });
  std::fill_n(out.from(0).fractions, count, 1);  // since weights are not exact
  // In f64 each term must be compensated.
  for (std::int64_t j = 0; dtype == Dtype::f64 && j < count; ++j) {
    Total total(dtype);
    for (std::int64_t k = 0; k < std::ssize(weights); ++k)
      total.add(weights[k].value * rows[k * pitch + j]);
    *out.from(j).sum = total.tally().sum;
  }
  return out;
}

}  // namespace lockstep::reference
