#include "reference/support/row_sums.hpp"

#include <immintrin.h>

#include "reference/support/fours.hpp"
#include "reference/support/total.hpp"

namespace lockstep::reference {
namespace {

// Sums that are kept in floats, or without compensation, take this many terms at a time.
constexpr std::int64_t terms_together = 64;

void add_to(double* first, Fours four) {
  four += load_vector<Fours>(first);
  std::memcpy(first, &four, sizeof four);
}

void add_to(double* first, EightFloats eight) {
  add_to(first, _mm256_cvtps_pd(_mm256_castps256_ps128(eight)));
  add_to(first + 4, _mm256_cvtps_pd(_mm256_extractf128_ps(eight, 1)));
}

// Of eight outputs. The sum is of exact products, in doubles.
struct Strip {
  Fours sums[2]{};
  EightFloats magnitude{};
  EightFloats error{};
  decltype(EightFloats{} < 0) nonzero{};

  void add(EightFloats factor, Fours wide_factor, const float* row) {
    const auto others = load_vector<EightFloats>(row);
    const EightFloats rounded = factor * others;
    for (std::int64_t half = 0; half < 2; ++half)
      sums[half] =
          _mm256_fmadd_pd(wide_factor, _mm256_cvtps_pd(_mm_loadu_ps(row + 4 * half)), sums[half]);
    magnitude += magnitudes(rounded);
    error += magnitudes<EightFloats>(_mm256_fmsub_ps(factor, others, rounded));
    nonzero -= rounded != 0;
  }

  void finish(std::span<const ScaledRows::Term> terms, std::int64_t first, Tallies& out) const {
    // Only where no product is rounded does it matter whether they are integers.
    EightFloats fractions{};
    if (_mm256_movemask_ps(reinterpret_cast<__m256>(error == 0)) != 0) {
      for (const auto& [factor, row] : terms) {
        const EightFloats product = factor * load_vector<EightFloats>(row + first);
        fractions += magnitudes<EightFloats>(product - _mm256_floor_ps(product));
      }
    }
    // Our own sums are rounded up, unless they are of one term or of integers.
    const auto count = __builtin_convertvector(nonzero, EightFloats);
    const EightFloats margin = 1 + (count - 1) * 0x1p-22F;
    add_to(out.sum() + first, sums[0]);
    add_to(out.sum() + first + 4, sums[1]);
    add_to(out.magnitude() + first,
           (error + fractions == 0) & (magnitude < 0x1p24F) ? magnitude : magnitude * margin);
    add_to(out.input_error() + first, error * margin);
    add_to(out.nonzero_terms() + first, count);
    add_to(out.fractions() + first, fractions);
  }
};

}  // namespace

Floats moderate_floats(const Tensor& tensor) {
  if (tensor.dtype() == Dtype::f64 || tensor.count() > largest_held) return nullptr;
  const auto floats = std::make_shared<float[]>(tensor.count() + Tallies::slack);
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
    for (std::int64_t first = 0; first < outputs; first += 16) {
      Strip strips[2];
      for (const auto& [factor, row] : some) {
        const EightFloats factors = _mm256_set1_ps(factor);
        const Fours wide = _mm256_cvtps_pd(_mm256_castps256_ps128(factors));
        strips[0].add(factors, wide, row + first);
        strips[1].add(factors, wide, row + first + 8);
      }
      strips[0].finish(some, first, out);
      strips[1].finish(some, first + 8, out);
    }
  });
  return out;
}

Tallies weigh_rows(Dtype dtype, std::span<const Estimate> weights, const double* rows,
                   std::int64_t pitch, std::int64_t count) {
  Tallies out(count);
  for_each_chunk({0, std::ssize(weights)}, terms_together, [&](Range part) {
    for (std::int64_t first = 0; first < count; first += 8) {
      Fours sum[2]{};
      Fours magnitude[2]{};
      Fours error[2]{};
      Fours nonzero[2]{};
      const double* row = rows + part.first * pitch + first;
      for (const auto [weight, bound] : weights.subspan(part.first, part.count)) {
        for (std::int64_t half = 0; half < 2; ++half) {
          const auto others = load_vector<Fours>(row + 4 * half);
          const Fours terms = weight * others;
          sum[half] += terms;
          magnitude[half] += magnitudes(terms);
          error[half] = _mm256_fmadd_pd(_mm256_set1_pd(bound), magnitudes(others), error[half]);
          nonzero[half] += terms != 0 ? Fours{} + 1 : Fours{};
        }
        row += pitch;
      }
      for (std::int64_t half = 0, at = first; half < 2; ++half, at += 4) {
        add_to(out.sum() + at, sum[half]);
        add_to(out.magnitude() + at, magnitude[half]);
        add_to(out.input_error() + at, error[half]);
        add_to(out.nonzero_terms() + at, nonzero[half]);
      }
    }
  });
  std::fill_n(out.fractions(), count, 1);  // since weights are not exact
  // In f64 each term must be compensated.
  for (std::int64_t j = 0; dtype == Dtype::f64 && j < count; ++j) {
    Total total(dtype);
    for (std::int64_t k = 0; k < std::ssize(weights); ++k)
      total.add(weights[k].value * rows[k * pitch + j]);
    out.sum()[j] = total.tally().sum;
  }
  return out;
}

}  // namespace lockstep::reference
