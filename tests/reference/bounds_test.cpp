#include <algorithm>
#include <cmath>

#include "core/hash.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/implementations.hpp"

namespace lockstep::test {
namespace {

// Calls check(text, values) for rows of many lengths in each narrow dtype.
template <class Check>
void for_each_row(std::initializer_list<const char*> fills, const Check& check) {
  for (const char* dtype : {"f16", "bf16", "f32"}) {
    for (const char* fill : fills) {
      for (const int size : {2, 3, 7, 33, 100, 257, 1500}) {
        const std::string x = fmt::format("{}[{}](fill={}, seed={})", dtype, size, fill, size);
        INFO(x);
        check(x, values_of(tensor(x)));
      }
    }
  }
}

}  // namespace

TEST_CASE("A sum's bound admits every order in f32, and not a lost term") {
  for (const char* dtype : {"f16", "bf16", "f32"}) {
    for (int seed = 0; seed < 40; ++seed) {
      const std::string x = fmt::format("{}[{}](seed={})", dtype, 2 + seed * 25, seed);
      INFO(x);
      const reference::Output sum = expect("sum(" + x + ")").at(0);
      const reference::Output mean = expect("mean(" + x + ")").at(0);
      Reals terms = values_of(tensor(x));
      const auto count = static_cast<float>(terms.size());
      CHECK(accepts(sum, {in_order(terms)}));
      CHECK(accepts(sum, {pairwise(terms)}));
      CHECK(accepts(mean, {pairwise(terms) * (1 / count)}));
      std::ranges::sort(terms);
      CHECK(accepts(sum, {in_order(terms)}));
      CHECK(accepts(mean, {in_order(terms) / count}));
      CHECK_FALSE(accepts(sum, {pairwise(terms) - std::max(terms.back(), -terms.front())}));
    }
  }
}

TEST_CASE("Variances and normalizations admit two passes, Welford's method and folding") {
  for_each_row({"random", "offset", "normal", "iota"}, [](const std::string& x, const Reals& row) {
    const reference::Output variance = expect("var(" + x + ")").at(0);
    const reference::Output normalized = expect("layer_norm(" + x + ")").at(0);
    for (const Moments moments : {two_passes(row, in_order), two_passes(row, pairwise),
                                  welford(row), merged_welford(row)}) {
      CHECK(accepts(variance, {moments.variance}));
      CHECK(accepts(normalized, folded_norm(row, moments, 1e-5F)));
    }
  });
  const Reals row = values_of(tensor("f32[33](fill=offset)"));
  const float mean = pairwise(row) / 33;
  CHECK_FALSE(accepts(expect("var(f32[33](fill=offset))").at(0),
                      {dot(row, row, in_order) / 33 - mean * mean}));
}

TEST_CASE("Softmax admits three passes in any order, and the online method") {
  // A rising row makes the online method rescale at every term.
  for_each_row({"random", "offset", "normal", "iota"}, [](const std::string& x, const Reals& row) {
    const reference::Output softmax = expect("softmax(" + x + ")").at(0);
    CHECK(accepts(softmax, three_pass_softmax(row, in_order)));
    CHECK(accepts(softmax, three_pass_softmax(row, pairwise)));
    Reals online = online_softmax(row);
    CHECK(accepts(softmax, online));
    *std::ranges::max_element(online) *= 1.02;
    CHECK_FALSE(accepts(softmax, online));
  });
}

TEST_CASE("A product admits every order, with or without FMA") {
  for_each_row({"random", "normal"}, [](const std::string& x, const Reals& row) {
    const std::string y = x.substr(0, x.find('(')) + "(seed=1)";
    const reference::Output product = expect("matmul(" + x + ", " + y + ")").at(0);
    const Reals other = values_of(tensor(y));
    CHECK(accepts(product, {dot(row, other, in_order)}));
    CHECK(accepts(product, {dot(row, other, pairwise)}));
    CHECK(accepts(product, {fused_dot(row, other)}));
  });
}

TEST_CASE("A product of matrices has the values and bounds of its dot products") {
  for_each_row({"random", "normal", "integers(-9,9)", "special"},
               [](const std::string& x, const Reals& row) {
                 constexpr std::size_t columns = 19;
                 const std::string y = fmt::format("{}[{},{}]{}", x.substr(0, x.find('[')), columns,
                                                   row.size(), x.substr(x.find('(')));
                 const reference::Output together = expect("linear(" + x + ", " + y + ")").at(0);
                 const reference::Output alone = expect("matmul(" + y + ", " + x + ")").at(0);
                 const Reals values = values_of(together);
                 const Reals bounds = bounds_of(together);
                 for (std::size_t j = 0; j < columns; ++j) {
                   const double value = values_of(alone)[j];
                   const double bound = bounds_of(alone)[j];
                   CHECK((values[j] == value || std::abs(values[j] - value) <= bound * 1e-6 ||
                          (std::isnan(values[j]) && std::isnan(value))));
                   CHECK((bounds[j] >= bound * (1 - 1e-12) && bounds[j] <= bound * (1 + 0x1p-15)));
                 }
               });
}

TEST_CASE("A sum of small integers must be exact, however long") {
  const reference::Output sum = expect("sum(f32[3000000](fill=ones))").at(0);
  CHECK(bounds_of(sum) == Reals{0});
  CHECK_FALSE(accepts(sum, {2999999}));
  CHECK(bounds_of(expect("sum(f32[2](values=[16777216,1]))").at(0)).at(0) > 0);
}

TEST_CASE("Overflow that depends on the order frees a sum, but a NaN or an infinity does not") {
  const reference::Output either = expect("sum(f32[3](values=[3e38,3e38,-3e38]))").at(0);
  CHECK(accepts(either, {3e38}));
  CHECK(accepts(either, {INFINITY}));
  CHECK_FALSE(accepts(expect("sum(f32[3](values=[3e38,3e38,nan]))").at(0), {INFINITY}));
  CHECK_FALSE(accepts(expect("sum(f32[2](values=[inf,1]))").at(0), {NAN}));
  CHECK(accepts(expect("sum(f32[2](values=[inf,-inf]))").at(0), {NAN}));
  CHECK_FALSE(accepts(expect("mean(f16[70000](fill=ones))").at(0), {INFINITY}));
}

TEST_CASE("A function of NaN, or outside its domain, must be NaN") {
  for (const char* text : {"exp(f32[](values=[nan]))", "sin(f64[](values=[nan]))",
                           "logit(f32[](values=[7]))", "log(f16[](values=[-3]))"}) {
    INFO(text);
    CHECK(accepts(expect(text).at(0), {NAN}));
    CHECK_FALSE(accepts(expect(text).at(0), {0}));
  }
}

TEST_CASE("fmax must ignore a quiet NaN, but need not ignore a signalling one") {
  const reference::Output larger = expect("fmax(f16[32257](fill=patterns), inf)").at(0);
  CHECK(std::isinf(bounds_of(larger).at(0x7dff)));
  CHECK(bounds_of(larger).at(0x7e00) == 0);
  CHECK(bounds_of(larger).at(0x7c00) == 0);
}

TEST_CASE("A loss may round its terms to the output's dtype first") {
  const reference::Output loss =
      expect("l1_loss(f16[3](fill=constant(2048)), f16[3](fill=constant(-0.9)), reduction=sum)")
          .at(0);
  CHECK(accepts(loss, {3 * 2048.0}));
  CHECK(accepts(loss, {3 * 2048.9}));
  CHECK_FALSE(accepts(loss, {3 * 2052.0}));
}

TEST_CASE("A weighted term of cross_entropy that overflows may be fused into its sum") {
  const std::string call =
      "cross_entropy(f32[3](values=[0,3e21,0]), i32[](fill=zeros), f32[3](values=[-1e28,0,1e33]), "
      "reduction=none";
  CHECK(accepts(expect(call + ", label_smoothing=0.3)").at(0), {-HUGE_VAL}));
  CHECK_FALSE(accepts(expect(call + ")").at(0), {HUGE_VAL}));
}

TEST_CASE("Training rrelu takes any fair draw of slopes, and no other") {
  const Reals x = values_of(tensor("f32[4000]"));
  const auto passes = [&](double from, double to) {
    Reals y = x;
    for (std::size_t i = 0; i < y.size(); ++i) {
      if (y[i] < 0) y[i] *= std::lerp(from, to, static_cast<double>(random_bits(1, i)) * 0x1p-64);
    }
    return accepts(expect("rrelu(f32[4000], lower=0.1, upper=0.5, training=true)").at(0), y);
  };
  CHECK(passes(0.1, 0.5));
  CHECK_FALSE(passes(0.3, 0.3));
  CHECK_FALSE(passes(0.1, 0.4));
  CHECK_FALSE(passes(0.1, 0.51));
}

}  // namespace lockstep::test
