// Ops that compare elements. NaN is larger than any number, except that it wins `min` too.
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "reference/ops/families.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/rules.hpp"
#include "reference/support/scan.hpp"
#include "reference/support/summation.hpp"

namespace lockstep::reference {
namespace {

using Positions = std::vector<Word>;

constexpr Word nan_key = std::numeric_limits<Word>::max();

Words keys_of(const Lines& lines, std::int64_t line) {
  return order_keys(lines.dtype(), lines.words(line));
}

Tensor keys_of(const Tensor& x) {
  return map_words(
      Dtype::i64, [dtype = x.dtype()](const Words& words) { return order_keys(dtype, words); }, x);
}

// For the ops that need a whole tensor to know even their shapes.
Words held_whole(const Tensor& x) {
  if (x.count() > std::int64_t{1} << 28) throw BeyondLimits("the op holds at most 2^28 elements");
  return read_words(x, {0, x.count()});
}

// Equal elements keep their order.
Positions sorted_positions(const Words& keys, bool descending) {
  // Where the keys' last bits are free, as those of narrow floats are, the positions fit there.
  const Word mask = static_cast<Word>(std::bit_ceil(static_cast<std::uint64_t>(keys.size()))) - 1;
  Positions positions(keys.size());
  const Word flipped = descending ? ~Word{0} : 0;
  if ((std::reduce(keys.begin(), keys.end(), Word{0}, std::bit_or()) & mask) == 0) {
    for (Word i = 0; i < keys.size(); ++i) positions[i] = ((keys[i] ^ flipped) & ~mask) | i;
    hwy::VQSort(positions.data(), positions.size(), hwy::SortAscending());
    for (Word& position : positions) position &= mask;
    return positions;
  }
  std::vector<hwy::uint128_t> pairs(keys.size());
  for (std::size_t i = 0; i < pairs.size(); ++i)
    pairs[i] = {.lo = i,
                .hi = static_cast<std::uint64_t>(keys(i) ^ flipped) ^ std::uint64_t{1} << 63};
  hwy::VQSort(pairs.data(), pairs.size(), hwy::SortAscending());
  std::ranges::transform(pairs, positions.begin(), &hwy::uint128_t::lo);
  return positions;
}

// Positions within each line, and the elements there.
struct Choice {
  Tensor positions;
  Output values;

  // `choose` gives at least `count` positions for a line's keys.
  Choice(const Lines& lines, std::int64_t count,
         const std::function<Positions(const Words&)>& choose)
      : positions(lines.exact(Dtype::i64, count,
                              [=](std::int64_t line, std::span<Word> out) {
                                std::copy_n(choose(keys_of(lines, line)).begin(), count,
                                            out.begin());
                              })),
        values(
            by_value(lines.exact(lines.dtype(), count, [=](std::int64_t line, std::span<Word> out) {
              const Words words = lines.words(line);
              const Positions chosen = choose(order_keys(lines.dtype(), words));
              for (std::int64_t i = 0; i < count; ++i) out[i] = words[chosen[i]];
            }))) {}
};

std::string wrong_choice(const Shape& at, Word expected, Word given) {
  return fmt::format("at {}: expected {} or the index of an equal element, got {}", bracketed(at),
                     expected, given);
}

// Where elements tie, any of their positions is right, but none may repeat.
class EqualChoice : public Property {
 public:
  EqualChoice(Lines lines, Tensor expected, std::int64_t count)
      : lines_(std::move(lines)), expected_(std::move(expected)), count_(count) {}

  void observe(Range /*range*/, std::span<const Word> actual) override {
    actual_.insert(actual_.end(), actual.begin(), actual.end());
  }

  [[nodiscard]] std::optional<std::string> violation() const override {
    const Words expected = read_words(expected_, {0, expected_.count()});
    for (std::int64_t line = 0; line * count_ < expected.size(); ++line) {
      const Words keys = keys_of(lines_, line);
      std::vector<bool> is_taken(keys.size());
      for (std::int64_t k = 0; k < count_; ++k) {
        const std::int64_t at =
            (line / lines_.inner() * count_ + k) * lines_.inner() + line % lines_.inner();
        const Word given = actual_[at];
        if (given >= 0 && given < keys.size() && !is_taken[given] &&
            keys[given] == keys[expected[at]]) {
          is_taken[given] = true;
          continue;
        }
        return wrong_choice(unravel(at, expected_.shape()), expected[at], given);
      }
    }
    return std::nullopt;
  }

 private:
  Lines lines_;
  Tensor expected_;
  std::int64_t count_;
  std::vector<Word> actual_;
};

// In a scan, any position of an equal element so far is right.
class EqualSoFar : public Property {
 public:
  EqualSoFar(const Tensor& x, std::size_t axis, Tensor expected)
      : keys_(keys_of(x)),
        inner_(element_count(std::span(x.shape()).subspan(axis + 1))),
        length_(x.shape()[axis]),
        expected_(std::move(expected)) {}

  void observe(Range range, std::span<const Word> actual) override {
    const Words expected = read_words(expected_, range);
    for (std::int64_t i = 0; i < range.count && !violation_; ++i) {
      if (actual[i] == expected[i]) continue;
      const std::int64_t at = range.first + i;
      const std::int64_t own = at / inner_ % length_;
      const auto key = [&](Word position) { return keys_[at + (position - own) * inner_]; };
      if (actual[i] < 0 || actual[i] > own || key(actual[i]) != key(expected[i]))
        violation_ = wrong_choice(unravel(at, expected_.shape()), expected[i], actual[i]);
    }
  }

  [[nodiscard]] std::optional<std::string> violation() const override { return violation_; }

 private:
  Elements<Word> keys_;
  std::int64_t inner_;
  std::int64_t length_;
  Tensor expected_;
  std::optional<std::string> violation_;
};

Output positions_with(const Shape& shape, std::shared_ptr<Property> property) {
  Output output = by_element(Dtype::i64, shape, [](std::int64_t) { return any_value; });
  output.property = std::move(property);
  return output;
}

Output up_to_ties(const Lines& lines, const Tensor& positions, std::int64_t count) {
  return positions_with(positions.shape(), std::make_shared<EqualChoice>(lines, positions, count));
}

// The first position of the highest score, or the last if `last_wins`.
template <bool last_wins>
struct Best {
  Word score = std::numeric_limits<Word>::min();
  std::int64_t position = 0;
  std::int64_t seen = 0;

  void add(const Best& later) {
    if (later.score > score || (last_wins && later.score == score))
      *this = {later.score, seen + later.position, seen};
    seen += later.seen;
  }
  void add(Word next) { add({next, 0, 1}); }
};

// The elements of x at places(index, position), for each index of `positions`.
template <class Place>
Output elements_at(const Tensor& x, const Tensor& positions, Place place) {
  return by_value(
      Tensor::from_ranges(x.dtype(), positions.shape(),
                          [=, elements = Elements<Word>(x)](Range range, std::span<Word> out) {
                            positions.read(range.first, out);
                            for (std::int64_t i = 0; i < range.count; ++i)
                              out[i] = elements[place(range.first + i, out[i])];
                          }));
}

template <bool smallest, bool gives_position>
Outputs extreme(const Call& call) {
  const Rows rows = rows_of(call);
  require(rows.length > 0, "an empty row has no such element");
  const auto scores = [=, dtype = rows.terms.dtype()](Range range) -> Words {
    Words keys = order_keys(dtype, read_words(rows.terms, range));
    if (!smallest) return keys;
    return is_float(dtype) ? (keys == nan_key).select(keys, -1 - keys).eval() : -1 - keys;
  };
  const Tensor positions =
      Tensor::from_ranges(Dtype::i64, rows.out_shape, [=](Range range, std::span<Word> out) {
        const auto add = [](Best<false>& best, const Words& block, auto share) {
          const std::span<const Word> part(&block[share.first()], share.size());
          const Word highest = with_widest_vectors([=] {
            Word most = part[0];
            for (const Word score : part) most = score > most ? score : most;
            return most;
          });
          best.add({highest, std::ranges::find(part, highest) - part.begin(), std::ssize(part)});
        };
        const auto merge = [](Best<false>& best, const Best<false>& later) { best.add(later); };
        std::ranges::transform(row_totals(range, rows.length, Best<false>(), scores, add, merge),
                               out.begin(), &Best<false>::position);
      });
  if (gives_position) return {exactly(positions)};
  return {elements_at(rows.terms, positions, [length = rows.length](std::int64_t row, Word at) {
    return row * length + at;
  })};
}

Outputs median(const Call& call) {
  const Lines lines(rows_of(call));
  require(lines.length() > 0, "an empty row has no such element");
  const Choice choice(lines, 1, [has_nans = is_float(lines.dtype())](const Words& keys) {
    const auto largest = std::max_element(keys.begin(), keys.end());
    if (has_nans && *largest == nan_key) return Positions{largest - keys.begin()};
    return Positions{sorted_positions(keys, false)[(keys.size() - 1) / 2]};
  });
  return {choice.values};
}

Choice sorted(const Lines& lines, std::int64_t count, bool descending) {
  return {lines, count, [=](const Words& keys) { return sorted_positions(keys, descending); }};
}

Outputs sort(const Call& call) {
  const Lines lines = Lines::of(call);
  return {sorted(lines, lines.length(), call.get<bool>("descending")).values};
}

Outputs argsort(const Call& call) {
  const Lines lines = Lines::of(call);
  const Tensor positions = sorted(lines, lines.length(), call.get<bool>("descending")).positions;
  return {call.get<bool>("stable") ? exactly(positions)
                                   : up_to_ties(lines, positions, lines.length())};
}

Outputs topk(const Call& call) {
  const Lines lines = Lines::of(call);
  const auto k = call.get<std::int64_t>("k");
  require(k >= 0 && k <= lines.length(), "k is {}, but the axis has {} elements", k,
          lines.length());
  const Choice choice = sorted(lines, k, call.get<bool>("largest"));
  return {choice.values, up_to_ties(lines, choice.positions, k)};
}

Outputs cummax(const Call& call) {
  const Tensor& x = call.input(0);
  const std::size_t axis = resolve_axis(call.get<std::int64_t>("axis"), x.rank());
  const auto positions = [&] {
    return scan_words(Dtype::i64, keys_of(x), axis, Best<true>(),
                      [](const Best<true>& best) { return best.position; });
  };
  const auto place = [inner = element_count(std::span(x.shape()).subspan(axis + 1)),
                      length = x.shape()[axis]](std::int64_t at, Word position) {
    return at + (position - at / inner % length) * inner;
  };
  return {elements_at(x, positions(), place),
          positions_with(x.shape(), std::make_shared<EqualSoFar>(x, axis, positions()))};
}

Outputs unique(const Call& call) {
  const Tensor& x = call.input(0);
  const Words words = held_whole(x);
  const Words keys = order_keys(x.dtype(), words);
  std::vector<Word> values;
  std::vector<Word> counts;
  std::vector<Word> inverse(keys.size());
  for (Word previous = -1; const Word at : sorted_positions(keys, false)) {
    if (previous < 0 || keys[at] != keys[previous] ||
        (is_float(x.dtype()) && keys[at] == nan_key)) {
      values.push_back(words[at]);
      counts.push_back(0);
    }
    ++counts.back();
    inverse[at] = std::ssize(values) - 1;
    previous = at;
  }
  Outputs outputs{by_value(Tensor::from_words(x.dtype(), {std::ssize(values)}, values))};
  if (call.get<bool>("return_inverse")) {
    Output& places =
        outputs.emplace_back(exactly(Tensor::from_words(Dtype::i64, x.shape(), inverse)));
    // NaNs may come in any order.
    if (is_float(x.dtype())) {
      const Words is_nan = (keys == nan_key).cast<Word>();
      places.undefined =
          Tensor::from_words(Dtype::boolean, x.shape(), {is_nan.begin(), is_nan.end()});
    }
  }
  if (call.get<bool>("return_counts"))
    outputs.push_back(exactly(Tensor::from_words(Dtype::i64, {std::ssize(counts)}, counts)));
  return outputs;
}

Outputs searchsorted(const Call& call) {
  const Tensor& sequence = call.input(0);
  const Tensor& values = call.input(1);
  require(sequence.rank() == 1, "the sequence must be a vector");
  require(values.dtype() == sequence.dtype(), "the values have another dtype");
  const Words keys = held_whole(keys_of(sequence));
  if (!std::ranges::is_sorted(keys))
    return {by_element(Dtype::i64, values.shape(), [](std::int64_t) { return any_value; })};
  const auto find = [=, dtype = values.dtype(),
                     right = call.get<bool>("right")](const Words& words) -> Words {
    return order_keys(dtype, words).unaryExpr([&](Word key) -> Word {
      return (right ? std::upper_bound(keys.begin(), keys.end(), key)
                    : std::lower_bound(keys.begin(), keys.end(), key)) -
             keys.begin();
    });
  };
  return {exactly(map_words(Dtype::i64, find, values))};
}

Forms searchsorted_forms(const Shape& shape) {
  Forms forms;
  for (const auto& [size, side] : {std::pair(0, ""), {100, ""}, {127, "right=true"}}) {
    forms.push_back({.attributes = side, .inputs = {{{size}, "iota"}, {shape, "integers(0,127)"}}});
  }
  return forms;
}

const std::vector<const char*> tying{"random", "random", "special", "integers(0,1)", "zeros"};

Op picking(std::string_view name, std::string_view summary, Outputs (*define)(const Call&),
           bool is_costly = false) {
  Op op = reduction(name, summary, Domain::all, define);
  op.operands.front().fills = tying;
  op.traits = {.is_costly = is_costly};
  return op;
}

Op ordering(std::string_view name, std::string_view summary, std::vector<Parameter> parameters,
            Outputs (*define)(const Call&), Forms (*forms)(const Shape&)) {
  return {name,
          summary,
          {{.name = "x", .fills = tying}},
          std::move(parameters),
          Domain::all,
          {.is_costly = true},
          define,
          forms};
}

Forms sort_forms(const Shape& shape) {
  Forms forms = axis_forms(shape);
  forms.push_back({"descending=true"});
  return forms;
}

}  // namespace

Ops order_ops() {
  const Parameter last_axis{"axis", Kind::integer, std::int64_t{-1}};
  const Parameter descending{"descending", Kind::flag, false};
  Ops ops{
      picking("max", "the largest element; NaN if there is one", extreme<false, false>),
      picking("min", "the smallest element; NaN if there is one", extreme<true, false>),
      picking("argmax", "the first position of max, in row-major order of the reduced axes",
              extreme<false, true>),
      picking("argmin", "the first position of min, likewise", extreme<true, true>),
      picking("median", "the middle element, or the lower of two; NaN if there is one", median,
              true),
      ordering("sort", "the elements in order, with NaN as the largest", {last_axis, descending},
               sort, sort_forms),
      ordering("argsort", "the positions that sort; equal elements keep their order if stable",
               {last_axis, descending, {"stable", Kind::flag, true}}, argsort,
               [](const Shape& shape) {
                 Forms forms = sort_forms(shape);
                 forms.push_back({"stable=false"});
                 return forms;
               }),
      ordering("topk", "the k largest or smallest elements in order, and their positions",
               {{"k", Kind::integer}, last_axis, {"largest", Kind::flag, true}}, topk,
               [](const Shape& shape) {
                 return Forms{{"k=0"},
                              {"k=1, axis=0"},
                              {"k=3"},
                              {"k=2, largest=false"},
                              {fmt::format("k={}", shape.empty() ? 1 : shape.back())}};
               }),
      ordering("cummax", "the running max, and its positions", {{"axis", Kind::integer}}, cummax,
               [](const Shape& shape) { return axis_forms(shape); }),
      ordering(
          "unique",
          "the distinct elements in order, each NaN among them; on request each element's place "
          "there, and the counts",
          {{"return_inverse", Kind::flag, false}, {"return_counts", Kind::flag, false}}, unique,
          [](const Shape&) {
            return Forms{{""}, {"return_counts=true"}, {"return_inverse=true, return_counts=true"}};
          }),
      {.name = "searchsorted",
       .summary = "where each value would go in a vector; undefined unless that is sorted",
       .operands = {{"sequence"}, {"values"}},
       .parameters = {{"right", Kind::flag, false}},
       .domain = Domain::numbers,
       .traits = {.is_costly = true},
       .define = searchsorted,
       .forms = searchsorted_forms},
  };
  return monotonic(std::move(ops), {"argmax", "argmin", "argsort", "unique"});
}

}  // namespace lockstep::reference
