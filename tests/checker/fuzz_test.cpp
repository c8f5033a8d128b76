#include <set>

#include "corpus/editing/tensors.hpp"
#include "corpus/fuzz/fuzzer.hpp"
#include "corpus/language/parser.hpp"
#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

Outcome fuzz(Sandbox& box, Words arguments, const std::string& fault = "") {
  if (!fault.empty()) arguments.insert(arguments.begin(), {"--target", faults});
  arguments.insert(arguments.begin(), {"fuzz", "--device", "sim"});
  return box.lockstep(arguments, {{"LOCKSTEP_FAULT", fault}});
}

}  // namespace

TEST_CASE("Fuzzed cases are valid, varied, and settled by seed and index") {
  const corpus::Catalog catalog = corpus::Catalog::everything();
  const corpus::Fuzzer fuzzer(catalog, {}, {}, 7);
  std::set<std::string> texts;
  std::set<std::string_view> ops;
  int programs = 0;
  for (int index = 0; index < 4000; ++index) {
    const std::string text = fuzzer.draw(index).text();
    const corpus::Case read = corpus::parse_case(text);
    INFO(text);
    REQUIRE(read.text() == text);
    const auto named = corpus::values_before(read, read.steps.size() - 1, max_elements);
    REQUIRE((named && corpus::outputs_of(read.steps.back(), *named)));
    texts.insert(text);
    ops.insert(read.steps.front().op->name);
    programs += read.steps.size() > 1 ? 1 : 0;
  }
  CHECK(ops.size() == reference::all_ops().size());
  CHECK(texts.size() > 3900);
  CHECK(programs > 200);
  CHECK(corpus::Fuzzer(catalog, {}, {}, 7).draw(99).text() == fuzzer.draw(99).text());
  CHECK(corpus::Fuzzer(catalog, {}, {}, 8).draw(99).text() != fuzzer.draw(99).text());
}

TEST_CASE("Fuzzed cases lie within narrow declarations, also of a user's own ops") {
  const Words texts{"matmul(a[m, k], b[k, n]); layouts=contiguous; m % 16 == 0; k >= 1",
                    "scaled(x[rows, n], scale) = softmax(multiply(x, scale)); dtypes=f16"};
  corpus::Catalog catalog(texts, true);
  catalog.use_device(false);
  const corpus::Fuzzer fuzzer(catalog, {}, {}, 0);
  std::set<std::string_view> ops;
  for (int index = 0; index < 200; ++index) {
    const corpus::Case drawn = fuzzer.draw(index);
    if (drawn.steps.size() > 1) continue;
    const corpus::Step& step = drawn.steps.front();
    const corpus::Declaration& declared = catalog.declarations()[catalog.positions_of(*step.op)[0]];
    CHECK(declared.exclusion(corpus::specs_of(step), step.attributes) == nullptr);
    ops.insert(step.op->name);
  }
  CHECK(ops.size() == 2);
}

TEST_CASE("Fuzzing the built-in kernels raises no alarm") {
  Sandbox box;
  const Outcome outcome = fuzz(box, {"--count", "10000", "--seed", "1"});
  INFO(outcome.out);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, has("10000 passed"));
  CHECK_FALSE(std::filesystem::exists(box / "fuzzed.txt"));
}

TEST_CASE("fuzz appends one shrunk case for a group, and keeps what the file held") {
  Sandbox box;
  const std::string old = "# mine\r\nsum(f32[3])";
  box.write("found.txt", old);
  const Words arguments{"--op",    "relu", "--dtype",  "f32",
                        "--count", "500",  "--corpus", "found.txt"};
  const Outcome first = fuzz(box, arguments, "relu_loses_nan");
  CHECK(first.status == 1);
  CHECK_THAT(first.out, has("relu: value (wrong value) in ") && has("Added 1 new case"));
  CHECK(box.read("found.txt") ==
        old + "\nrelu(f32[1](fill=constant(nan)))  # relu: value (wrong value)\n");
  CHECK_THAT(box.run_fault("relu_loses_nan", {"--corpus", "found.txt"}).out,
             has("1 passed, 1 diverged"));

  const std::string respelled = "unknown_op(f32[1])\rRELU( f32[1](fill = constant(NaN)) )\n";
  box.write("found.txt", respelled);
  CHECK_THAT(fuzz(box, arguments, "relu_loses_nan").out, has("Added 0 new cases"));
  CHECK(box.read("found.txt") == respelled);
}

TEST_CASE("fuzz goes on after a crash, stops in time, and refuses what it cannot do") {
  Sandbox box;
  CHECK_THAT(fuzz(box, {"--op", "nonzero", "--count", "150"}, "segfault").out,
             has("nonzero: crash") && has("150 cases in"));
  CHECK(fuzz(box, {"--time", "0.5", "--op", "add"}).status == 0);
  CHECK_THAT(fuzz(box, {"--op", "nothing"}).err, has("--op nothing matches no case"));
  CHECK_THAT(fuzz(box, {"--op", "softmax", "--dtype", "bool"}).err, has("matches no case"));
  CHECK_THAT(fuzz(box, {"--corpus", "absent/found.txt"}).err, has("cannot append"));
}

}  // namespace lockstep::test
