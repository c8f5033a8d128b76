// Reductions other than sums, and scans.
#include <cmath>
#include <utility>

#include "reference/ops/families.hpp"
#include "reference/support/exponentials.hpp"
#include "reference/support/interval.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/moments.hpp"
#include "reference/support/rules.hpp"
#include "reference/support/scan.hpp"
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

// Integers give i64 and wrap.
template <bool multiplies>
struct Wrapping {
  std::uint64_t total = multiplies ? 1 : 0;

  void add(Word word) { total = multiplies ? total * word : total + word; }
};

// A tally's bound covers our own roundings within a block of narrow terms, without compensation.
struct ShortTotal {
  Tally own;

  void add(double term) {
    if (own.note(term)) own.sum += term;
  }
  [[nodiscard]] const Tally& tally() const { return own; }
};

template <class State>
Output scan_reals(const Tensor& x, std::size_t axis, const State& start) {
  const auto scan = std::make_shared<Scan<State>>(x, axis, start);
  // Short stretches keep their tallies in the nearest cache.
  return by_row(
      x.dtype(), x.shape(), 256,
      [=, dtype = x.dtype()](std::int64_t first, std::span<Estimate> out) {
        const Range range{first, std::ssize(out)};
        if constexpr (std::is_same_v<State, Product>) {
          scan->run(range, read_reals,
                    [&](std::int64_t i, const Product& state) { out[i] = state.estimate(); });
        } else {
          Tallies tallies = Tallies::unset(range.count);
          scan->run(range, read_reals, [to = tallies.from(0)](std::int64_t i, const State& state) {
            to.set(i, state.tally());
          });
          tallies.estimate(dtype, out);
        }
      });
}

template <bool multiplies>
Outputs prefixes(const Call& call) {
  const Tensor& x = call.input(0);
  const Dtype dtype = x.dtype();
  const std::size_t axis = resolve_axis(call.get<std::int64_t>("axis"), x.rank());
  if (!is_float(dtype)) {
    return {exactly(scan_words(Dtype::i64, x, axis, Wrapping<multiplies>(),
                               [](auto state) { return static_cast<Word>(state.total); }))};
  }
  if constexpr (multiplies) return {scan_reals(x, axis, Product(dtype))};
  if (dtype != Dtype::f64 && x.shape()[axis] <= block_size)
    return {scan_reals(x, axis, ShortTotal())};
  return {scan_reals(x, axis, Total(dtype))};
}

// decide(non-zero elements, all elements) for each row.
template <class Decide>
Outputs count_rows(const Call& call, Dtype dtype, Decide decide) {
  const Rows rows = rows_of(call);
  const Tensor truths = rows.terms.converted(Dtype::boolean);
  return {exactly(Tensor::from_ranges(dtype, rows.out_shape, [=](Range range, std::span<Word> out) {
    add_up_words(truths, rows.length, range, out);
    for (Word& word : out) word = decide(word, rows.length);
  }))};
}

template <class Reduce>
Outputs reduce_rows(const Call& call, Reduce reduce) {
  const Lines lines(rows_of(call));
  return {lines.estimates(1, [=](std::int64_t line, std::span<Estimate> out) {
    out[0] = reduce(lines.dtype(), lines.row(line));
  })};
}

Outputs prod(const Call& call) {
  if (is_float(call.input(0).dtype())) {
    return reduce_rows(call, [](Dtype dtype, const Row& row) {
      Product product(dtype);
      row.for_each([&](double factor) { product.add(factor); });
      return product.estimate();
    });
  }
  const Rows rows = rows_of(call);
  return {exactly(Lines(rows).exact(Dtype::i64, 1, [=](std::int64_t line, std::span<Word> out) {
    Wrapping<true> product;
    for_each_chunk({line * rows.length, rows.length}, block_size, [&](Range block) {
      for (const Word factor : read_words(rows.terms, block)) product.add(factor);
    });
    out[0] = static_cast<Word>(product.total);
  }))};
}

template <bool takes_root>
Outputs spread(const Call& call) {
  const double correction = call.real("correction");
  return reduce_rows(call, [=](Dtype dtype, const Row& row) {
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

Estimate general_norm(Dtype dtype, const Row& row, double order) {
  const auto raise = [](auto base, auto exponent) { return power(base, exponent); };
  const auto root = [](auto sum, auto exponent) { return power(sum, 1 / exponent); };
  Total total(dtype);
  row.for_each(
      [&](double x) { total.add(evaluate(dtype, raise, Estimate{std::abs(x)}, Estimate{order})); });
  return evaluate(dtype, root, total.estimate(), Estimate{order});
}

// The largest, or for a sign of -1 the smallest.
double extreme_magnitude(const Row& row, double sign) {
  double best = -infinity;
  row.for_each([&](double x) {
    if (sign * std::abs(x) > best || std::isnan(x)) best = sign * std::abs(x);
  });
  return std::abs(best);
}

Outputs vector_norm(const Call& call) {
  const double order = call.real("ord");
  require(!std::isnan(order), "ord is NaN");
  require(!std::isinf(order) || rows_of(call).length > 0, "an empty row has no extreme");
  return reduce_rows(call, [=](Dtype dtype, const Row& row) {
    if (std::isinf(order)) return Estimate{extreme_magnitude(row, order > 0 ? 1 : -1)};
    if (order != 0 && order != 1 && order != 2) return general_norm(dtype, row, order);
    Total total(dtype);
    row.for_each([&](double x) {
      order == 0 ? total.add(x != 0 ? 1.0 : 0.0)
                 : total.add_product(std::abs(x), order == 2 ? std::abs(x) : 1);
    });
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
      costly(reduction("prod", "the product; i64 for integers and bool", all, prod), factors),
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
                         return reduce_rows(call, [](Dtype dtype, const Row& row) {
                           return Exponentials(dtype, row).log_sum();
                         });
                       }),
             {"random", "offset"}),
      scan("cumsum", "the running sum; i64 for integers and bool", prefixes<false>),
      costly(scan("cumprod", "the running product; i64 for integers and bool", prefixes<true>),
             factors),
  };
  return monotonic(std::move(ops), {"var", "std"});
}

}  // namespace lockstep::reference
