#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "corpus/inputs/layout.hpp"
#include "corpus/language/parser.hpp"
#include "corpus/suites/suite.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

using corpus::TensorSpec;
using Inputs = std::vector<TensorSpec>;

corpus::Catalog catalog_of(const std::string& text) {
  corpus::Catalog catalog({&text, 1}, true);
  catalog.use_device(false);
  return catalog;
}

Inputs inputs_of(const corpus::Step& step) {
  Inputs inputs;
  for (const corpus::Argument& argument : step.arguments)
    inputs.push_back(std::get<TensorSpec>(argument));
  return inputs;
}

std::string exclusion(const corpus::Catalog& catalog, const std::string& text) {
  const corpus::Step step = corpus::parse_case(text, 0, catalog.own_ops()).steps.at(0);
  const char* cause = catalog.declarations().at(0).exclusion(inputs_of(step), step.attributes);
  return cause != nullptr ? cause : "";
}

// The inputs of the default suite's cases that the declaration admits.
std::vector<Inputs> admitted(const std::string& declaration) {
  const corpus::Catalog catalog = catalog_of(declaration);
  std::set<std::string> texts;
  std::vector<Inputs> all;
  corpus::generate_suite(corpus::find_suite("default"), catalog, {}, [&](const std::string& text) {
    const corpus::Case parsed = corpus::parse_case(text, 0, catalog.own_ops());
    if (exclusion(catalog, text).empty() && texts.insert(parsed.text()).second)
      all.push_back(inputs_of(parsed.steps[0]));
  });
  return all;
}

}  // namespace

TEST_CASE("A declaration admits what it says, and names what it leaves out") {
  const std::string norm =
      "rms_norm(x[..., n], w[n], eps); dtypes=[f16,f32]; layouts=[contiguous,pitched];"
      "n % 8 == 0; n <= 64; ranks=[2,3]; alignment=16";
  for (const auto& [declaration, text, cause] : std::vector<std::array<std::string, 3>>{
           {norm, "rms_norm(f16[3,8], f16[8], eps=0.5)", ""},
           {norm, "rms_norm(f32[3,8](layout=misaligned(4)), f32[8])", ""},
           {norm, "rms_norm(f32[3,8](layout=pitched), f32[8])", ""},
           {norm, "rms_norm(f16[3,8](layout=misaligned(4)), f16[8])", "layout or alignment"},
           {norm, "rms_norm(f32[4,8](layout=transposed), f32[8])", "layout or alignment"},
           {norm, "rms_norm(f16[3,8])", "operand count"},
           {norm, "rms_norm(f64[3,8], f64[8])", "dtype"},
           {norm, "rms_norm(f16[3,8], f32[8])", "dtype"},
           {norm, "rms_norm(f16[3,8], f16[8], axis=0)", "attribute"},
           {norm, "rms_norm(f16[8], f16[8])", "rank"},
           {norm, "rms_norm(f16[3,8], f16[16])", "shape"},
           {norm, "rms_norm(f16[3,12], f16[12])", "size"},
           {norm, "rms_norm(f16[3,72], f16[72])", "size"},
           {"add; layouts=contiguous", "add(f32[3](layout=misaligned), f32[1])", ""},
           {"add; dtypes=[f16,f32]; promotes", "add(f16[3], f32[3])", ""},
           {"add; elements > 0", "add(f32[0], f32[0])", "size"},
           {" ADD( a[ N ],\r\n b[n] ) ; N = [ 4, 2 ] ;", "add(f32[2], f32[2])", ""},
           {"add(a[n], b[n]); n = [4,2]", "add(f32[3], f32[3])", "size"},
           {"sum(x[2*n, 3], axis=0)", "sum(f32[4,3], axis=0)", ""},
           {"sum(x[2*n, 3], axis=0)", "sum(f32[5,3], axis=0)", "shape"},
           {"embedding(table, i64 index)", "embedding(f32[2,2], i32[1])", "dtype"},
           {"full; dtypes=f32", "full(shape=[1], value=1, dtype=i8)", "dtype"}}) {
    INFO(declaration << " | " << text);
    CHECK(exclusion(catalog_of(declaration), text) == cause);
  }
}

TEST_CASE("A narrow declaration gets many cases, up to its edges") {
  const std::vector<Inputs> cases = admitted(
      "softmax(x[rows, n]); dtypes=bf16; layouts=contiguous; n % 96 == 0; n >= 1; n <= 5000; "
      "alignment=8");
  const auto any = [&](const auto& test) {
    return std::ranges::any_of(cases, [&](const Inputs& inputs) { return test(inputs[0]); });
  };
  CHECK(cases.size() > 300);
  CHECK(any([](const TensorSpec& x) { return x.shape[1] == 96; }));
  CHECK(any([](const TensorSpec& x) { return x.shape[1] == 4992; }));
  CHECK(any([](const TensorSpec& x) { return x.shape[0] == 0; }));
  CHECK(any([](const TensorSpec& x) { return x.shape[0] > 65535; }));
  CHECK(any([](const TensorSpec& x) { return corpus::memory_view(x).offset == 4; }));

  // Square matrices would hide swapped sizes.
  CHECK(std::ranges::any_of(
      admitted("matmul(a[m,k], b[k,n]); m % 64 == 0; n % 64 == 0; k % 32 == 0"),
      [](const Inputs& in) {
        return in[0].shape[0] > 64 && in[1].shape[1] == 64 && in[0].shape[1] > 32;
      }));
}

TEST_CASE("A malformed declaration gets its column and cause") {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "column 1: expected an op"},
           {"fused(x[n])", "column 1: unknown op 'fused': see `lockstep list ops`, or define it"},
           {"softmax(x[n], axes)", "column 15: 'axes' is not an attribute"},
           {"softmax(x[n], y[n])", "has no more operands"},
           {"add(a[n])", "b is missing"},
           {"add(a[n, ...], b)", "column 10: '...' can only come first"},
           {"softmax; dtypes=[i32]", "column 18: softmax does not take i32"},
           {"softmax; dtypes=[]", "the list is empty"},
           {"softmax; n <= 4", "a size from the signature"},
           {"softmax(x[n]); n % 8 == 0; n > 1; n < 8", "no size meets the rules for n"},
           {"softmax(x[n]); n % 0 == 0", "column 20"},
           {"softmax; alignment=12", "power of two"},
           {"f(x[n], eps) = relu(x)", "column 9: eps is not used"},
           {"f(x[n]) = relu(y)", "a name from the signature"},
           {"f(x) = relu(x)", "needs a tensor"},
           {"f(x[v, n], i[k]) = embedding(x, i)", "needs a limit"},
           {"f(x[n], a) = softmax(multiply(x, a), axis=a)", "two kinds"},
           {"f(x[n]) = " + fmt::format("{}", fmt::join(std::vector<std::string>(9999, "neg("), "")),
            "64 deep"},
           {std::string(70000, ' '), "64 KiB"}}) {
    INFO(text.substr(0, 80));
    CHECK_THROWS_WITH(catalog_of(text), has(message));
  }
  CHECK_THROWS_WITH(admitted("f(a[3], b[2]) = add(a, b)"), has("no valid case"));
}

}  // namespace lockstep::test
