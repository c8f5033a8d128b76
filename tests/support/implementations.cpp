#include "support/implementations.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lockstep::test {
namespace {

template <class Function>
Reals mapped(Terms row, Function function) {
  Reals results;
  for (const double x : row) results.push_back(function(static_cast<float>(x)));
  return results;
}

float count_of(Terms row) { return static_cast<float>(row.size()); }

}  // namespace

float in_order(Terms terms) {
  return std::accumulate(terms.begin(), terms.end(), 0.0F,
                         [](float total, double term) { return total + static_cast<float>(term); });
}

float pairwise(Terms terms) {
  if (terms.size() < 2) return in_order(terms);
  return pairwise(terms.first(terms.size() / 2)) + pairwise(terms.subspan(terms.size() / 2));
}

float dot(Terms a, Terms b, Adder add) {
  return add(
      mapped(a, [next = b.begin()](float x) mutable { return x * static_cast<float>(*next++); }));
}

float fused_dot(Terms a, Terms b) {
  float total = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    total = std::fma(static_cast<float>(a[i]), static_cast<float>(b[i]), total);
  return total;
}

Moments two_passes(Terms row, Adder add) {
  const float mean = add(row) / count_of(row);
  return {mean, add(mapped(row, [=](float x) { return (x - mean) * (x - mean); })) / count_of(row)};
}

Moments welford(Terms row) {
  float mean = 0;
  float squares = 0;
  for (float count = 0; const double wide : row) {
    const auto x = static_cast<float>(wide);
    const float step = x - mean;
    mean += step / ++count;
    squares += step * (x - mean);
  }
  return {mean, squares / count_of(row)};
}

Moments merged_welford(Terms row) {
  if (row.size() <= 4) return welford(row);
  const Terms first = row.first(row.size() / 2);
  const Moments left = merged_welford(first);
  const Moments right = merged_welford(row.subspan(first.size()));
  const float share = count_of(first) / count_of(row);
  const float step = right.mean - left.mean;
  return {left.mean + step * (1 - share),
          left.variance * share + (right.variance + step * step * share) * (1 - share)};
}

Reals folded_norm(Terms row, Moments moments, float eps) {
  const float scale = 1 / std::sqrt(moments.variance + eps);
  return mapped(row, [=](float x) { return x * scale - moments.mean * scale; });
}

Reals rms_norm(Terms row, Terms weight, float eps, Adder add) {
  const float scale = 1 / std::sqrt(dot(row, row, add) / count_of(row) + eps);
  return mapped(row, [=, next = weight.begin()](float x) mutable {
    return x * scale * static_cast<float>(*next++);
  });
}

Reals three_pass_softmax(Terms row, Adder add) {
  const auto largest = static_cast<float>(std::ranges::max(row));
  const Reals terms = mapped(row, [=](float x) { return std::exp(x - largest); });
  return mapped(terms, [scale = 1 / add(terms)](float term) { return term * scale; });
}

Reals online_softmax(Terms row) {
  float largest = -INFINITY;
  float sum = 0;
  for (const double wide : row) {
    const float next = std::max(largest, static_cast<float>(wide));
    sum = sum * std::exp(largest - next) + std::exp(static_cast<float>(wide) - next);
    largest = next;
  }
  return mapped(row, [=](float x) { return std::exp(x - largest) / sum; });
}

}  // namespace lockstep::test
