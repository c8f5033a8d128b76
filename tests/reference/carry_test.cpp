#include "reference/support/carry.hpp"

#include <algorithm>
#include <cmath>

#include "core/hash.hpp"
#include "corpus/inputs/fill.hpp"
#include "corpus/language/parser.hpp"
#include "corpus/program.hpp"
#include "corpus/suites/suite.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/implementations.hpp"

namespace lockstep::test {
namespace {

using reference::Output;

// The first result of a case whose steps are all fused.
Output fused(const std::string& text) {
  const corpus::Case parsed = corpus::parse_case(text);
  const corpus::Program program{parsed.steps};
  std::vector<reference::Tensor> inputs;
  for (const corpus::Argument& argument : program.inputs())
    inputs.push_back(corpus::generate(std::get<corpus::TensorSpec>(argument)));
  return program.expect(inputs).at(0);
}

Reals rounded_to(Dtype dtype, Reals values) {
  for (double& value : values) value = to_real(dtype, from_real(dtype, value));
  return values;
}

template <class T>
Reals silu(Reals values) {
  for (double& value : values) value = T(value) / (1 + std::exp(-T(value)));
  return values;
}

}  // namespace

TEST_CASE("rms_norm then silu may keep its intermediate wide or round it, and no more") {
  for (const Dtype dtype : {Dtype::f16, Dtype::bf16, Dtype::f32}) {
    for (int seed = 0; seed < 20; ++seed) {
      const int size = 40 + 13 * seed;
      const std::string x = fmt::format("{}[{}](seed={})", name(dtype), size, seed);
      const std::string w = fmt::format("{}[{}](seed={})", name(dtype), size, seed + 100);
      INFO(x);
      const Output output = fused(fmt::format("y = rms_norm({}, {}); silu(y)", x, w));
      const Reals in = values_of(tensor(x));
      const Reals weight = values_of(tensor(w));
      for (const auto add : {in_order, pairwise}) {
        const Reals y = rms_norm(in, weight, 1e-5F, add);
        CHECK(accepts(output, silu<float>(y)));
        CHECK(accepts(output, silu<double>(y)));
        CHECK(accepts(output, silu<float>(rounded_to(dtype, y))));
      }

      // Off by 3 of a half's last places, or by twice the worst that f32 could lose.
      Reals off = rms_norm(in, weight, 1e-5F, pairwise);
      for (double& y : off) y *= 1 + 6 * unit_roundoff(dtype) + (size + 20) * 0x1p-24;
      CHECK_FALSE(accepts(output, silu<float>(off)));
      CHECK_FALSE(accepts(output, silu<float>(rms_norm(in, weight, 2, pairwise))));
    }
  }
}

TEST_CASE("A rounded intermediate needs its error carried") {
  const Reals y = rms_norm(values_of(tensor("f16[500]")), Reals(500, 8), 1e-5F, pairwise);
  const Reals stored = silu<float>(rounded_to(Dtype::f16, y));
  const Output carried = fused("y = rms_norm(f16[500], f16[500](fill=constant(8))); silu(y)");
  const Output unaware = fused(
      "x = cast(f16[500], dtype=f32); y = rms_norm(x, f32[500](fill=constant(8))); z = silu(y); "
      "cast(z, dtype=f16)");
  CHECK(accepts(carried, stored));
  CHECK_FALSE(accepts(unaware, stored));
  CHECK(accepts(unaware, silu<float>(y)));
}

TEST_CASE("Error is carried through ops that mix their inputs") {
  for (const Dtype dtype : {Dtype::f16, Dtype::bf16, Dtype::f32}) {
    for (int seed = 0; seed < 8; ++seed) {
      const std::string a = fmt::format("{}[{}](seed={})", name(dtype), 2 + 9 * seed, seed);
      const std::string b = fmt::format("{}[{}](seed=99)", name(dtype), 2 + 9 * seed);
      INFO(a);
      Reals product = values_of(tensor(a));
      std::ranges::transform(product, values_of(tensor(b)), product.begin(), std::multiplies());
      const std::string first = fmt::format("y = multiply({}, {}); ", a, b);
      for (const Dtype kept : {dtype, Dtype::f32}) {
        const Reals y = rounded_to(kept, product);
        CHECK(accepts(fused(first + "softmax(y)"), online_softmax(y)));
        CHECK(accepts(fused(first + "layer_norm(y)"), folded_norm(y, welford(y), 1e-5F)));
        CHECK(accepts(fused(first + "matmul(y, y)"), {dot(y, y, in_order)}));
      }
      CHECK_FALSE(
          accepts(fused(first + "matmul(y, y)"), {1.1 * dot(product, product, in_order) + 1e-3}));
    }
  }
}

TEST_CASE("What rounding decides is left open, and nothing else") {
  // The first product is just above 1 + 2/1024, and rounds to it.
  const std::string first = "y = multiply(f16[2](values=[1.001,3]), f16[2](values=[1.001,3])); ";
  const Output above = fused(first + "greater(y, f16[](values=[1.002]))");
  CHECK(accepts(above, {0, 1}));
  CHECK(accepts(above, {1, 1}));
  CHECK_FALSE(accepts(above, {1, 0}));
  CHECK_THROWS_AS(fused(first + "z = subtract(y, f16[](values=[1.002])); nonzero(z)"),
                  reference::BeyondLimits);

  const Output overflow = fused("y = square(f16[2](values=[300,2])); sqrt(y)");
  CHECK(accepts(overflow, {300, 2}));
  CHECK(accepts(overflow, {INFINITY, 2}));
  CHECK_FALSE(accepts(overflow, {300, 2.01}));
  CHECK_FALSE(accepts(fused("y = flip(f32[2](values=[1,2])); add(y, y)"), {4, 2 + 0x1p-22}));
}

// An op that is wrongly called monotonic would get too few probes.
TEST_CASE("Every op's carried bound holds for inputs anywhere within theirs") {
  int checked = 0;
  const auto check = [&](const std::string& text) {
    const corpus::Case parsed = corpus::parse_case(text);
    const corpus::Step& step = parsed.steps[0];
    if (parsed.steps.size() + parsed.buffers.size() > 1 || parsed.element_count() > 400) return;
    reference::Outputs vague;
    std::vector<reference::Tensor> moved;
    for (const corpus::Argument& argument : step.arguments) {
      const reference::Tensor input = corpus::generate(std::get<corpus::TensorSpec>(argument));
      vague.push_back(reference::exactly(input));
      moved.push_back(input);
      if (!is_float(input.dtype())) continue;
      const double share = 8 * unit_roundoff(input.dtype());
      Reals values = values_of(input);
      vague.back() = {input.dtype(), input.shape(), std::nullopt,
                      [=](Range range, std::span<double> value, std::span<double> bound) {
                        for (std::int64_t i = 0; i < range.count; ++i) {
                          value[i] = values[range.first + i];
                          bound[i] = std::isfinite(value[i]) ? share * std::abs(value[i]) : 0;
                        }
                      }};
      for (std::uint64_t i = 0; double& value : values)
        value *= 1 + share * (static_cast<double>(random_bits(moved.size(), i++)) * 0x1p-63 - 1);
      moved.back() = tensor(input.dtype(), input.shape(), values);
    }
    try {
      const Output carried = reference::carry(*step.op, vague, step.attributes).at(0);
      const Output actual = reference::Call(*step.op, moved, step.attributes).expect().at(0);
      INFO(text);
      if (is_float(actual.dtype) || actual.dtype == Dtype::boolean)
        CHECK(accepts(carried, values_of(actual)));
      ++checked;
    } catch (const reference::InvalidCall&) {   // NOLINT(bugprone-empty-catch)
    } catch (const reference::BeyondLimits&) {  // NOLINT(bugprone-empty-catch)
    }
  };
  corpus::generate_suite(corpus::find_suite("smoke"), corpus::Catalog::everything(), {}, check);
  CHECK(checked > 2000);
}

}  // namespace lockstep::test
