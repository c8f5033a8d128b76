#include <fmt/format.h>

#include <set>

#include "core/hash.hpp"
#include "corpus/inputs/fill.hpp"
#include "corpus/language/parser.hpp"
#include "corpus/paddle/import.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

const std::string own_lines = SOURCE_DIR "/tests/corpus/paddle_lines.txt";

// The case's text, the reason for skipping, or "COLUMN: cause".
std::string meaning(const std::string& text, std::int64_t seed = 0) {
  const corpus::CaseLine line = corpus::parse_line(text, seed);
  if (const auto* mapped = std::get_if<corpus::Case>(&line.meaning)) return mapped->text();
  if (const auto* unmapped = std::get_if<corpus::Unmapped>(&line.meaning)) return unmapped->reason;
  const auto& error = std::get<corpus::SyntaxError>(line.meaning);
  return fmt::format("{}: {}", error.column, error.what());
}

using Pairs = std::vector<std::pair<std::string, std::string>>;

const std::string good = R"(paddle.abs(Tensor([3, 7],"float32"), ))";
const std::string same = R"(paddle.Tensor.__abs__( Tensor([3,7], "float32") ))";
const std::string other = R"(paddle.neg(Tensor([11],"int32"), ))";
const std::string unknown = R"(paddle.fft.fft(Tensor([11],"float32"), ))";
const std::string cut = R"(paddle.abs(Tensor([3, 7],"flo ...)";

}  // namespace

TEST_CASE("Paddle's lines map to cases with Paddle's defaults") {
  for (
      const auto& [line, expected] : Pairs{
          {R"(paddle.Tensor.sum(Tensor([3, 7],"float16"), list[], keepdim=True, name="total", ))",
           "sum(f16[3,7], keepdims=true)"},
          {R"(paddle.diagonal(x=Tensor(paddle.Size([3, 7, 2]),"int8",place=Place(gpu:0))))",
           "diagonal(i8[3,7,2], axis1=0, axis2=1)"},
          {R"(paddle.nn.functional.rrelu(Tensor([7],"float64")))", "rrelu(f64[7], training=true)"},
          {R"(paddle.Tensor.__rsub__(Tensor([7],"int32"), 2., ))",
           "subtract(f32[](values=[2]), i32[7])"},
          {R"(paddle.cast(Tensor([3, 7],"bool",is_contiguous=False,strides=[1, 3]), VarType(int8)))",
           "cast(bool[3,7](layout=transposed), dtype=i8)"},
          {R"(paddle.full(tuple(7,), -math.inf, type(numpy.float16), ))",
           "full(shape=[7], value=-inf, dtype=f16)"},
          {R"(paddle.Tensor.__getitem__(Tensor([3, 7],"uint8"), tuple(Ellipsis,-2,), ))",
           "t1 = slice(u8[3,7], starts=[5], stops=[6], axes=[1]); reshape(t1, shape=[3])"},
          {R"(paddle.gather(Tensor([3, 7],"float32"), Tensor([9],"int32"), 1))",
           "index_select(f32[3,7], i32[9](fill=integers(0,6)), axis=1)"}}) {
    CHECK(meaning(line) == expected);
  }
}

TEST_CASE("A line that no case can stand for is skipped by name") {
  const std::string x = R"(Tensor([1, 2, 6, 6],"float32"))";
  for (const auto& [line, expected] :
       Pairs{{"paddle.made_up([[.5, 1e-08]], complex(1.0,2.0), 1.5+2j, nan, type(int))",
              "unknown API"},
             {"paddle.abs(" + x + ", sharply=True)", "unknown argument sharply"},
             {"paddle.abs(" + x + ", None, 1)", "too many arguments"},
             {"paddle.abs(" + x + ", x=" + x + ")", "repeated argument x"},
             {"paddle.add(" + x + ")", "missing argument y"},
             {"paddle.round(" + x + ", 2)", "argument decimals"},
             {"paddle.nn.functional.max_pool2d(" + x + ", 2, return_mask=True)",
              "argument return_mask"},
             {"paddle.nn.functional.dropout(" + x + ", 0.25)", "argument training"},
             {"paddle.cast(" + x + ", \"float8_e4m3fn\")", "dtype float8_e4m3fn"},
             {"paddle.abs(Tensor([7],\"complex64\"))", "dtype complex64"},
             {"paddle.abs(Tensor([7],\"int8\",strides=[99]))", "strides that no layout has"},
             {"paddle.abs(Tensor([4294967296, 4294967296],\"int8\"))", "beyond Lockstep's limits"},
             {"paddle.mean(Tensor([7],\"int32\"))", "dtype int32"},
             {"paddle.clip(Tensor([7],\"int32\"), 0.5)", "argument min"},
             {"paddle.sort(Tensor([],\"int32\"))", "an axis of a tensor without axes"},
             {"paddle.squeeze(" + x + ", 9)", "invalid call"}}) {
    CHECK(meaning(line) == expected);
  }
}

TEST_CASE("A damaged line is reported with its column") {
  CHECK(meaning(cut) == "26: the quote is not closed");
  CHECK_THAT(meaning(good + good), has("39: expected the end of the line, but found 'paddle.abs'"));
  CHECK_THAT(meaning("paddle.abs(Tensor([64//4],\"int8\"))"), has("22: expected ',' or ']'"));
  CHECK_THAT(meaning("paddle.abs(Tensor([-1],\"int8\"))"), has("12: a tensor needs sizes"));
  CHECK_THAT(meaning("paddle.abs(" + std::string(9999, '[')), has("nest at most 32 deep"));
  CHECK_THAT(meaning(good + std::string(1 << 20, ' ')), has("longer than 1 MiB"));
}

TEST_CASE("Even short masks hold both values, whatever the seed") {
  std::set<Reals> masks;
  for (std::int64_t seed = 0; seed < 30; ++seed) {
    const auto mapped = std::get<corpus::paddle::Mapped>(corpus::paddle::import_line(
        R"(paddle.masked_select(Tensor([2],"float32"), Tensor([2],"bool")))", seed));
    masks.insert(values_of(corpus::generate(mapped.tensors.at(1))));
  }
  CHECK(masks == std::set<Reals>{{0, 1}, {1, 0}});
}

TEST_CASE("Mapped cases are canonical, and no damage to a line throws") {
  const Words pieces{"", "0", "-1", "9", ",", "None", "list[]", "-9223372036854775808", "\"", "("};
  corpus::CaseFile file(own_lines);
  while (const std::optional<corpus::CaseLine> line = file.next()) {
    INFO(line->text);
    const std::string text = meaning(line->text, 5);
    CHECK(corpus::parse_case(text).text() == text);
    for (std::uint64_t trial = 0; trial < 300; ++trial) {
      std::string damaged = line->text;
      const std::uint64_t key = random_bits(line->number, trial);
      damaged.replace(random_bits(key, 0) % damaged.size(), random_bits(key, 1) % 3,
                      pieces[random_bits(key, 2) % pieces.size()]);
      INFO(damaged);
      const corpus::CaseLine read = corpus::parse_line(damaged);
      if (const auto* mapped = std::get_if<corpus::Case>(&read.meaning))
        REQUIRE(corpus::parse_case(mapped->text()).text() == mapped->text());
    }
  }
}

TEST_CASE("Our own Paddle lines are valid calls that pass on the built-in kernels") {
  Sandbox box;
  CHECK(box.run({"--corpus", own_lines}).status == 0);
  CHECK(box.rows("SELECT case_text FROM results WHERE verdict <> 'pass' OR invalid_call").empty());
}

TEST_CASE("A Paddle file runs past damaged lines, ranks its skips, and exports by verdict") {
  Sandbox box;
  box.write("lines.txt", "\xef\xbb\xbf" + good + "\r\n\r\n" + cut + "\r\n" + unknown + "\r\n" +
                             same + "\r\npaddle.fft.fft(1)\npaddle.eig(1)\nat32\"), )\n" + cut);
  const Outcome outcome = box.run({"--corpus", "lines.txt"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.out,
             has("  2  paddle.fft.fft: unknown API\n       1  paddle.eig: unknown API\n") &&
                 has("3 damaged lines:\n  lines.txt:3:26: the quote is not closed\n") &&
                 has("lines.txt:8:") && has("lines.txt:9:26") &&
                 has("1 passed, 0 diverged, 3 skipped"));
  CHECK(box.lockstep({"gate"}).status == 2);
  CHECK(box.run({"--corpus", "lines.txt", "--op", "abs", "--db", "abs.db"}).status == 2);
  CHECK(box.lockstep({"list", "cases", "--corpus", "lines.txt"}).status == 2);
  CHECK_THAT(box.lockstep({"list", "lines", "--corpus", "lines.txt", "--format", "csv"}).out,
             has("7,skipped,paddle.eig: unknown API"));

  box.lockstep({"report", "--lists", "out"});
  CHECK(box.read("out/pass.txt") == good + "\n" + same + "\n");
  CHECK(box.read("out/skipped.txt") == unknown + "\npaddle.fft.fft(1)\npaddle.eig(1)\n");
  CHECK(box.read("out/error.txt") == cut + "\nat32\"), )\n" + cut + "\n");

  CHECK(box.run({"--case", same, "--case", "neg(i8[2])"}).status == 0);
  CHECK(box.lockstep({"report", "--lists", "out"}).status == 0);
  CHECK(box.read("out/pass.txt") == same + "\nneg(i8[2])\n");
  CHECK(box.read("out/error.txt").empty());
  CHECK_THAT(box.lockstep({"show", unknown}).out, has("unknown API"));
  CHECK(box.run({"--case", unknown}).status == 2);
}

TEST_CASE("Shards of a Paddle file merge into one export") {
  Sandbox box;
  box.write("lines.txt", good + "\n" + other + "\n" + unknown + "\n" + same + "\n");
  for (const std::string shard : {"1", "2"})
    box.run({"--corpus", "lines.txt", "--shard", shard + "/2", "--db", shard + ".db"});
  box.lockstep({"merge", "1.db", "2.db"});
  CHECK(box.lockstep({"report", "--lists", "out"}).status == 0);
  CHECK(box.read("out/pass.txt") == good + "\n" + other + "\n" + same + "\n");
  CHECK(box.read("out/skipped.txt") == unknown + "\n");
}

TEST_CASE("A corpus that is longer than a slice of the plan runs each case once") {
  Sandbox box;
  box.shell("seq -f 'paddle.odd(%g)' 40000 > lines.txt");
  box.write("lines.txt", good + "\n" + box.read("lines.txt") + other + "\n" + same + "\n");
  CHECK_THAT(box.run({"--corpus", "lines.txt"}).out,
             has("40000  paddle.odd") && has("2 passed, 0 diverged, 40000 skipped"));
  CHECK(box.number("SELECT count(*) FROM lines") == 40003);
}

}  // namespace lockstep::test
