#include "reference/support/total.hpp"

#include "reference/support/fours.hpp"

namespace lockstep::reference {
namespace {

using FourWords [[gnu::vector_size(32)]] = std::int64_t;

auto lane_sum(auto four) { return (four[0] + four[1]) + (four[2] + four[3]); }

}  // namespace

// Gives how many terms it has added: none in f64, which needs each compensated, or unless all are
// finite. A product of narrower floats is exact in a double.
template <bool are_products, class FourAt>
std::int64_t Total::add_fours(std::int64_t count, const FourAt& four_at) {
  if (dtype_ == Dtype::f64 || count < 4) return 0;
  Fours sum{};
  Fours magnitude{};
  Fours error{};
  FourWords nonzero{};
  FourWords fractional{};
  const std::int64_t whole = count / 4 * 4;
  for (std::int64_t i = 0; i < whole; i += 4) {
    const Fours terms = four_at(i);
    const Fours sizes = magnitudes(terms);
    sum += terms;
    magnitude += sizes;
    nonzero -= sizes != 0;
    fractional |= (sizes + 0x1p52) - 0x1p52 != sizes;
    if constexpr (are_products) {
      error += magnitudes(
          __builtin_convertvector(__builtin_convertvector(terms, FourFloats), Fours) - terms);
    }
  }
  if (!std::isfinite(lane_sum(magnitude) + lane_sum(error))) return 0;
  add_compensated(lane_sum(sum));
  tally_.magnitude += lane_sum(magnitude);
  tally_.input_error += lane_sum(error);
  tally_.nonzero_terms += static_cast<double>(lane_sum(nonzero));
  tally_.fractions -= static_cast<double>(lane_sum(fractional));
  return whole;
}

void Total::add(const Eigen::Ref<const Reals>& terms) {
  const auto four_at = [first = terms.data()](std::int64_t i) {
    return load_vector<Fours>(first + i);
  };
  for (std::int64_t i = add_fours<false>(terms.size(), four_at); i < terms.size(); ++i)
    add(terms[i]);
}

void Total::add_products(const Eigen::Ref<const Reals>& a, const Eigen::Ref<const Reals>& b) {
  const auto four_at = [left = a.data(), right = b.data()](std::int64_t i) {
    return load_vector<Fours>(left + i) * load_vector<Fours>(right + i);
  };
  for (std::int64_t i = add_fours<true>(a.size(), four_at); i < a.size(); ++i)
    add_product(a[i], b[i]);
}

void Total::add(Estimate term) {
  add(term.bound == infinity ? 0 : term.value);
  tally_.input_error += term.bound;
}

void Total::add(const Total& later) {
  add_compensated(later.tally_.sum);
  compensation_ += later.compensation_;
  for (const auto member : {&Tally::special, &Tally::magnitude, &Tally::input_error,
                            &Tally::nonzero_terms, &Tally::fractions})
    tally_.*member += later.tally_.*member;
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
