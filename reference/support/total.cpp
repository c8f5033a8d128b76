#include "reference/support/total.hpp"

namespace lockstep::reference {
namespace {

// The same on every processor, since it settles the order of the sum.
constexpr int lanes = 8;

template <class T>
T lane_sum(const T (&of)[lanes]) {
  return ((of[0] + of[4]) + (of[2] + of[6])) + ((of[1] + of[5]) + (of[3] + of[7]));
}

}  // namespace

// Gives how many terms it has added: none in f64, which needs each compensated, or unless all are
// finite. A product of narrower floats is exact in a double.
template <bool are_products, class TermAt>
std::int64_t Total::add_in_lanes(std::int64_t count, const TermAt& term_at) {
  if (dtype_ == Dtype::f64 || count < lanes) return 0;
  const std::int64_t whole = count / lanes * lanes;
  const Tally part = with_widest_vectors([=] {
    double sum[lanes]{};
    double magnitude[lanes]{};
    double error[lanes]{};
    std::int64_t nonzero[lanes]{};
    double fractions[lanes]{};
    for (std::int64_t first = 0; first < whole; first += lanes) {
#pragma GCC unroll 1
      for (int j = 0; j < lanes; ++j) {
        const double term = term_at(first + j);
        const double size = std::abs(term);
        sum[j] += term;
        magnitude[j] += size;
        nonzero[j] += size != 0 ? 1 : 0;
        fractions[j] += size - std::trunc(size);
        if constexpr (are_products) error[j] += std::abs(static_cast<float>(term) - term);
      }
    }
    return Tally{lane_sum(sum),
                 0,
                 lane_sum(magnitude),
                 lane_sum(error),
                 static_cast<double>(lane_sum(nonzero)),
                 lane_sum(fractions)};
  });
  if (!std::isfinite(part.magnitude + part.input_error)) return 0;
  add(part);
  return whole;
}

void Total::add(const Eigen::Ref<const Reals>& terms) {
  const auto term_at = [first = terms.data()](std::int64_t i) { return first[i]; };
  for (std::int64_t i = add_in_lanes<false>(terms.size(), term_at); i < terms.size(); ++i)
    add(terms[i]);
}

void Total::add_products(const Eigen::Ref<const Reals>& a, const Eigen::Ref<const Reals>& b) {
  const auto term_at = [left = a.data(), right = b.data()](std::int64_t i) {
    return left[i] * right[i];
  };
  for (std::int64_t i = add_in_lanes<true>(a.size(), term_at); i < a.size(); ++i)
    add_product(a[i], b[i]);
}

void Total::add(Estimate term) {
  add(term.bound == infinity ? 0 : term.value);
  tally_.input_error += term.bound;
}

void Total::add(const Tally& later) {
  add_compensated(later.sum);
  for (const auto member : {&Tally::special, &Tally::magnitude, &Tally::input_error,
                            &Tally::nonzero_terms, &Tally::fractions})
    tally_.*member += later.*member;
}

void Total::add(const Total& later) {
  add(later.tally_);
  compensation_ += later.compensation_;
}

void Total::add_product(double a, double b) {
  const double product = a * b;
  if (product == 0 && (a == 0 || b == 0)) return;
  if (!std::isfinite(a) || !std::isfinite(b)) return add(product);
  if (!std::isfinite(product)) return add(any_value);
  // In f64 our own product is rounded too, and near underflow its error cannot be represented.
  const double lost = std::abs(product) < 0x1p-960 && a != 0 && b != 0
                          ? std::abs(product) * 0x1p-53 + 0x1p-1074
                          : std::abs(std::fma(a, b, -product));
  add(Estimate{product,
               dtype_ == Dtype::f64 ? 2 * lost : std::abs(static_cast<float>(product) - product)});
}

Estimate Total::mean(double count) const {
  const Precision working(dtype_);
  const auto [sum, bound] = estimate();
  if (count == 1 || bound == infinity || !std::isfinite(sum / count)) return {sum / count, bound};
  const double magnitude = (std::abs(sum) + bound) / std::abs(count);
  // An inexact sum may also have been scaled term by term, and each term may underflow.
  const double carried =
      bound > 0 ? bound / std::abs(count) + tally_.nonzero_terms * working.tiniest : 0;
  return {
      sum / count,
      carried + (sum != 0 || bound > 0 ? 4 * working.unit * magnitude + 3 * working.tiniest : 0)};
}

}  // namespace lockstep::reference
