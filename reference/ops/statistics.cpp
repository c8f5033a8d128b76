// Reductions other than sums, and scans.
#include <cmath>

#include "reference/ops/families.hpp"
#include "reference/support/interval.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/summation.hpp"
#include "reference/support/total.hpp"

namespace lockstep::reference {
namespace {

// A product, in any order. Where a partial product may leave the range, the order decides.
class Product {
 public:
  explicit Product(Dtype dtype) : working_(working_dtype(dtype)) {}

  void add(double factor) {
    const double size = std::abs(factor);
    value_ *= factor;
    has_nan_ = has_nan_ || std::isnan(factor);
    if (size != 0 && std::isfinite(size)) (size > 1 ? largest_ : smallest_) *= size;
    roundings_ += size != 1 ? 1 : 0;
  }

  [[nodiscard]] Estimate estimate() const {
    const auto value = static_cast<double>(value_);
    if (has_nan_ || roundings_ < 2) return {value};
    if (largest_ > largest_finite(working_) / 2 || smallest_ < 2 * smallest_normal(working_))
      return any_value;
    return {value, std::isfinite(value)
                       ? std::abs(value) * std::expm1(roundings_ * unit_roundoff(working_))
                       : 0};
  }

 private:
  Dtype working_;
  long double value_ = 1;
  long double largest_ = 1;
  long double smallest_ = 1;
  double roundings_ = 0;
  bool has_nan_ = false;
};

// Each prefix of each line, or with `is_scan` false only the whole. Integers give i64 and wrap.
template <class Accumulator>
Outputs accumulate(const Lines& lines, bool is_scan) {
  constexpr bool multiplies = std::is_same_v<Accumulator, Product>;
  const std::int64_t length = is_scan ? lines.length() : 1;
  if (!is_float(lines.dtype())) {
    return {exactly(lines.exact(Dtype::i64, length, [=](std::int64_t line, std::span<Word> out) {
      std::uint64_t total = multiplies ? 1 : 0;
      for (auto next = out.begin(); const Word word : lines.words(line)) {
        total = multiplies ? total * word : total + word;
        if (is_scan) *next++ = static_cast<Word>(total);
      }
      out.back() = static_cast<Word>(total);
    }))};
  }
  return {lines.estimates(length, [=](std::int64_t line, std::span<Estimate> out) {
    Accumulator total(lines.dtype());
    for (auto next = out.begin(); const double real : lines.reals(line)) {
      total.add(real);
      if (is_scan) *next++ = total.estimate();
    }
    out.back() = total.estimate();
  })};
}

// decide(non-zero elements, all elements) for each row.
template <class Decide>
Outputs count_rows(const Call& call, Dtype dtype, Decide decide) {
  const Rows rows = rows_of(call);
  const Tensor truths = rows.terms.converted(Dtype::boolean);
  return {exactly(Tensor::from_ranges(dtype, rows.out_shape, [=](Range range, std::span<Word> out) {
    std::ranges::fill(out, 0);
    for_each_row_piece(
        range, rows.length, [&](Range terms) { return read_words(truths, terms); },
        [&](std::int64_t row, const Words& terms, auto piece) { out[row] += terms(piece).sum(); });
    for (Word& word : out) word = decide(word, rows.length);
  }))};
}

template <class Reduce>
Outputs reduce_rows(const Call& call, Reduce reduce) {
  const Lines lines(rows_of(call));
  return {lines.estimates(1, [=](std::int64_t line, std::span<Estimate> out) {
    out[0] = reduce(lines.dtype(), lines.reals(line));
  })};
}

template <bool takes_root>
Outputs spread(const Call& call) {
  const double correction = call.real("correction");
  return reduce_rows(call, [=](Dtype dtype, const Reals& row) {
    // The array API gives NaN here, and PyTorch NaN or infinity.
    const double divisor = static_cast<double>(row.size()) - correction;
    if (divisor <= 0) return any_value;
    const auto formula = [](auto squares, auto count) {
      const auto variance = either(squares / count, squares * (1 / count));
      return takes_root ? sqrt(variance) : variance;
    };
    return evaluate(dtype, formula, Moments(dtype, row).squares, Estimate{divisor});
  });
}

// The power function, whose exponent is rounded too.
template <class I>
I power(I base, I exponent) {
  const auto to = [&](auto by) {
    return max(base, 0).through([=](auto real) { return std::pow(real, by); }, {4, 2});
  };
  const auto [value, bound] = (exponent * 1).estimate(false);
  return either(to(exponent.exact()), either(to(value - bound), to(value + bound)));
}

Estimate general_norm(Dtype dtype, const Reals& row, double order) {
  const auto raise = [](auto base, auto exponent) { return power(base, exponent); };
  const auto root = [](auto sum, auto exponent) { return power(sum, 1 / exponent); };
  Total total(dtype);
  for (const double x : row)
    total.add(evaluate(dtype, raise, Estimate{std::abs(x)}, Estimate{order}));
  return evaluate(dtype, root, total.estimate(), Estimate{order});
}

Outputs vector_norm(const Call& call) {
  const double order = call.real("ord");
  require(!std::isnan(order), "ord is NaN");
  require(!std::isinf(order) || rows_of(call).length > 0, "an empty row has no extreme");
  return reduce_rows(call, [=](Dtype dtype, const Reals& row) {
    if (order == infinity) return Estimate{row.abs().maxCoeff<Eigen::PropagateNaN>()};
    if (order == -infinity) return Estimate{row.abs().minCoeff<Eigen::PropagateNaN>()};
    if (order != 0 && order != 1 && order != 2) return general_norm(dtype, row, order);
    Total total(dtype);
    for (const double x : row)
      order == 0 ? total.add(x != 0 ? 1.0 : 0.0)
                 : total.add_product(std::abs(x), order == 2 ? std::abs(x) : 1);
    const auto root = [](auto squares) { return sqrt(squares); };
    return order == 2 ? evaluate(dtype, root, total.estimate()) : total.estimate();
  });
}

Op costly(Op op, std::vector<const char*> fills = {}) {
  op.traits.is_costly = true;
  op.operands.front().fills = std::move(fills);
  return op;
}

// Each form gains one of the attribute's values in turn.
template <const auto& values>
Op with_parameter(Op op, const Parameter& parameter) {
  op.parameters.push_back(parameter);
  op.forms = [](const Shape& shape) {
    Forms forms = reduction({}, {}, {}, nullptr).forms(shape);
    for (std::size_t i = 0; i < forms.size(); ++i) {
      forms[i].attributes += fmt::format("{}{}", forms[i].attributes.empty() ? "" : ", ",
                                         values[(i + shape.size()) % values.size()]);
    }
    return forms;
  };
  return op;
}

constexpr std::array corrections{"correction=0", "correction=1"};
constexpr std::array orders{"ord=2", "ord=2", "ord=1", "ord=inf", "ord=2", "ord=0", "ord=-inf"};

Op scan(std::string_view name, std::string_view summary, Outputs (*define)(const Call&)) {
  return {.name = name,
          .summary = summary,
          .operands = {{"x"}},
          .parameters = {{"axis", Kind::integer}},
          .traits = {.accumulates = true},
          .define = define,
          .forms = [](const Shape& shape) { return axis_forms(shape); }};
}

}  // namespace

Ops statistics_ops() {
  using enum Domain;
  const Parameter correction{"correction", Kind::number, std::int64_t{0}};
  const std::vector<const char*> spreads{"random", "offset"};
  const std::vector<const char*> factors{"signs", "signs", "random"};
  Op norm = with_parameter<orders>(
      reduction("vector_norm",
                "sum(abs(x)^ord)^(1/ord); a count for 0, and an extreme for inf or -inf", floats,
                vector_norm),
      {"ord", Kind::number, std::int64_t{2}});
  norm.forms = [usual = norm.forms](const Shape& shape) {
    Forms forms = usual(shape);
    // Powers are costly.
    if (element_count(shape) <= block_size)
      forms.insert(forms.end(), {{"ord=3"}, {"axis=-1, ord=-0.7"}});
    return forms;
  };
  Ops ops{
      costly(reduction(
                 "prod", "the product; i64 for integers and bool", all,
                 [](const Call& call) { return accumulate<Product>(Lines(rows_of(call)), false); }),
             factors),
      reduction("count_nonzero", "how many elements are non-zero", all,
                [](const Call& call) {
                  return count_rows(call, Dtype::i64, [](Word hits, Word) { return hits; });
                }),
      reduction("any", "whether any element is non-zero", all,
                [](const Call& call) {
                  return count_rows(call, Dtype::boolean,
                                    [](Word hits, Word) -> Word { return hits > 0; });
                }),
      reduction("all", "whether every element is non-zero", all,
                [](const Call& call) {
                  return count_rows(call, Dtype::boolean,
                                    [](Word hits, Word of) -> Word { return hits == of; });
                }),
      with_parameter<corrections>(
          costly(reduction("var", "the squared deviations over the count less the correction",
                           floats, spread<false>),
                 spreads),
          correction),
      with_parameter<corrections>(
          costly(reduction("std", "the square root of var", floats, spread<true>), spreads),
          correction),
      norm,
      costly(reduction("logsumexp", "log(sum(exp(x))), without overflow", floats,
                       [](const Call& call) {
                         return reduce_rows(call, [](Dtype dtype, const Reals& row) {
                           return Exponentials(dtype, row).log_sum();
                         });
                       }),
             {"random", "offset"}),
      scan("cumsum", "the running sum; i64 for integers and bool",
           [](const Call& call) { return accumulate<Total>(Lines::of(call), true); }),
      costly(scan("cumprod", "the running product; i64 for integers and bool",
                  [](const Call& call) { return accumulate<Product>(Lines::of(call), true); }),
             factors),
  };
  return monotonic(std::move(ops), {"var", "std"});
}

}  // namespace lockstep::reference
