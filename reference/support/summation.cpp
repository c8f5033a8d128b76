#include "reference/support/summation.hpp"

#include "reference/support/total.hpp"

namespace lockstep::reference {

Output sum_of_terms(Dtype dtype, Shape shape, std::int64_t length, Scaling scaling,
                    TermSource source) {
  const auto estimate = [=, source = std::move(source)](Range range, std::span<double> value,
                                                        std::span<double> bound) {
    const std::vector<Total> totals = row_totals(
        range, length, Total(dtype), source,
        [](Total& total, const Terms& terms, auto share) {
          total.add(terms.values(share));
          if (terms.errors.size() > 0) total.add_input_error(terms.errors(share).sum());
        },
        [](Total& total, const Total& later) { total.add(later); });
    for (std::int64_t row = 0; row < range.count; ++row) {
      const Estimate sum = scaling == Scaling::mean ? totals[row].mean(static_cast<double>(length))
                                                    : totals[row].estimate();
      value[row] = sum.value;
      bound[row] = sum.bound;
    }
  };
  return {dtype, std::move(shape), std::nullopt, estimate, true};
}

void add_up_words(const Tensor& terms, std::int64_t length, Range outputs, std::span<Word> out) {
  std::ranges::copy(
      row_totals(
          outputs, length, std::uint64_t{0}, [&](Range range) { return read_words(terms, range); },
          [](std::uint64_t& sum, const Words& words, auto share) {
            sum += words(share).template cast<std::uint64_t>().sum();
          },
          [](std::uint64_t& sum, std::uint64_t later) { sum += later; }),
      out.begin());
}

}  // namespace lockstep::reference
