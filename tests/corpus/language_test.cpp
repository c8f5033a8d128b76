#include "checker/run/plan.hpp"
#include "core/hash.hpp"
#include "corpus/language/parser.hpp"
#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

std::string canonical(const std::string& text, std::int64_t seed = 0) {
  return corpus::parse_case(text, seed).text();
}

Words read(const std::string& contents) {
  Sandbox box;
  box.write("cases.txt", contents);
  Words texts;
  const checker::Selection selection{.files = {box / "cases.txt"}};
  for (const checker::PlannedCase& planned :
       checker::make_plan(selection, corpus::Catalog::everything(), ""))
    texts.push_back(planned.text);
  return texts;
}

}  // namespace

TEST_CASE("Every spelling of a case has one canonical text") {
  for (const auto& [given, expected] : std::vector<std::pair<std::string, std::string>>{
           {" NonZero ( F32 [ 1, 198 ] , as_tuple = False ) ; # why", "nonzero(f32[1,198])"},
           {"add(f32[4,5](seed=7), f32[5](seed=1, fill=random,))", "add(f32[4,5](seed=7), f32[5])"},
           {"nonzero(f32[4](values=[1.0, +2e0, -0, NaN]))",
            "nonzero(f32[4](values=[1,2,-0.0,nan]))"},
           {"sum(keepdims=true, f16[3](seed=3, fill=ones), axis=0)",
            "sum(f16[3](fill=ones), axis=[0], keepdims=true)"},
           {"l1_loss(f32[1], f32[1], reduction='sum')", "l1_loss(f32[1], f32[1], reduction=sum)"},
           {"nonzero(u8[2,3](layout=broadcast(-1),fill=mask(.50)))",
            "nonzero(u8[2,3](fill=mask(0.5), layout=broadcast(1)))"},
           {"a,b=split(f32[2],count=2);add(b,a)", "a, b = split(f32[2], count=2); add(b, a)"}}) {
    CHECK(canonical(given) == expected);
    CHECK(canonical(expected) == expected);
  }
}

TEST_CASE("A case's ID is fixed, and a run's seed becomes part of the text") {
  CHECK(hash_text(corpus::case_id("nonzero(f32[1,198])")) == "485caea8de25411a");
  const std::string seeded = canonical("add(f32[2], f32[2](seed=5))", 9);
  CHECK_THAT(seeded, has("add(f32[2](seed=") && has("f32[2](seed=5))"));
  CHECK(canonical(seeded) == seeded);
  CHECK(canonical("nonzero(f32[2](fill=ones))", 9) == "nonzero(f32[2](fill=ones))");
}

TEST_CASE("A malformed case gives its line, column and cause") {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"nonzer(f32[2])", ":2:1: unknown op 'nonzer'"},
           {"nonzero(f33[2])", ":2:9: unknown dtype 'f33'"},
           {"nonzero(f32[2,-3])", ":2:15: a size cannot be negative"},
           {"nonzero(f32[2.5])", ":2:13: expected an integer"},
           {"nonzero(f32[2]", ":2:15: expected ',' or ')', but found the end of the line"},
           {"nonzero(f32[2]) x", ":2:17: expected ';' or the end of the line"},
           {"nonzero(f32[2], axis=0)",
            ":2:17: 'axis' is not an attribute of nonzero(x, as_tuple=false)"},
           {"add(f32[2])", ":2:1: b is missing from add(a, b)"},
           {"tile(f32[2])", ":2:1: reps is missing"},
           {"nonzero(m)", ":2:9: 'm' is neither"},
           {"nonzero(f32[2](values=[1]))", ":2:16: values=[...] takes 2 numbers"},
           {"nonzero(u8[1](values=[256]))", "fits u8"},
           {"nonzero(f32[2](fill=hits(2)))", "indices from -2 to 1"},
           {"nonzero(f32[2](fill=mask(nan)))", "from 0 to 1"},
           {"nonzero(f32[2](fill=ones, values=[1,2]))", ":2:27: the tensor's fill is given twice"},
           {"nonzero(f32[99999999999999999999])", ":2:13: the number is out of range"},
           {"nonzero(f32[99999999,99999999])", "2^48 elements"},
           {"nonzero(\xc2\xa0"
            "f32[2])",
            ":2:9: expected a tensor such as f32[2,3], but found a character that is not plain "
            "ASCII"},
           {std::string(2 << 20, ' '), "longer than 1 MiB"}}) {
    CHECK_THROWS_WITH(read("nonzero(f32[1])\n" + text + "\n"), has("cases.txt") && has(message));
  }
}

TEST_CASE("A file reads the same however an editor saved it") {
  const Words clean = read("nonzero(f32[2])\nsum(f32[3])\n");
  REQUIRE(clean.size() == 2);
  CHECK(read("\xef\xbb\xbf# caf\xc3\xa9\r\n\r\nnonzero(f32[2])\r\n\tSUM(f32[3])  ") == clean);
  CHECK(read("# old\rnonzero(f32[2])\rsum(f32[3])\r") == clean);
  CHECK_THROWS_WITH(read(std::string("\xff\xfes\0u\0m\0", 8)), has("UTF-16"));
}

TEST_CASE("Damaged text either parses to a stable case or is a syntax error") {
  const std::string whole =
      "m = tile(f32[1,4](fill=mask(0.5), layout=broadcast(1), seed=3), reps=[1,4]); sum(m, "
      "axis=-1)";
  const std::string marks = "()[],;=-.e09#\"a \xff";
  int parsed = 0;
  for (std::uint64_t trial = 0; trial < 5000; ++trial) {
    std::string text = whole;
    text.replace(random_bits(trial, 0) % text.size(), random_bits(trial, 1) % 3, 1,
                 marks[random_bits(trial, 2) % marks.size()]);
    std::string once;
    try {
      once = canonical(text);
    } catch (const corpus::SyntaxError& error) {
      REQUIRE(error.column <= text.size() + 1);
      continue;
    }
    REQUIRE(canonical(once) == once);
    ++parsed;
  }
  CHECK(parsed > 100);
}

}  // namespace lockstep::test
