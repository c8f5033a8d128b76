#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

const Words small{"--suite", "smoke", "--op", "reshape,multiply"};

Words with(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

}  // namespace

TEST_CASE("The gate fails on a divergence unless the baseline has the same one") {
  Sandbox box;
  box.run(with(small, {"--db", "clean.db"}));
  box.run_fault("empty_rejected", with(small, {"--db", "old.db"}));
  CHECK(box.run_fault("empty_rejected", with(small, {"--baseline", "old.db"})).status == 0);
  CHECK(box.lockstep({"gate"}).status == 1);

  const Outcome fails = box.lockstep({"gate", "--baseline", "clean.db"});
  CHECK(fails.status == 1);
  CHECK_THAT(fails.out, has("reshape: rejected") && has("The gate fails"));

  // The same cases, now crashing.
  CHECK(box.run_fault("exit", with(small, {"--baseline", "old.db"})).status == 1);
  CHECK(box.run(with(small, {"--baseline", "1"})).status == 0);
  CHECK_THAT(box.lockstep({"gate", "--baseline", "lockstep.db"}).err, has("its own baseline"));
  CHECK_THAT(box.run({"--baseline", "absent.db"}).err, has("there is no database"));
}

TEST_CASE("The gate fails on coverage lost within the run's selection, and only there") {
  Sandbox box;
  box.write("cases.txt", "nonzero(f32[3])\nnonzero(f16[3])\nsum(f32[3])\nsum(f32[4])\n");
  box.run({"--corpus", "./cases.txt", "--suite", "smoke", "--db", "old.db"});
  const Words gated{"--corpus", "cases.txt", "--baseline", "old.db"};
  CHECK(box.run(gated).status == 0);
  CHECK(box.run({"--suite", "smoke", "--op", "nonzero", "--dtype", "f32", "--baseline", "old.db"})
            .status == 0);

  const Words narrow_target =
      with(gated, {"--op", "nonzero", "--target", BUILD_DIR "/examples/nonzero_ptx.so"});
  const Outcome skipped = box.run(narrow_target);
  CHECK(skipped.status == 1);
  CHECK_THAT(skipped.out, has("nonzero(f16[3])") && has("1 case no longer checked"));
  box.write("known.toml",
            "[[known]]\nreason = 'f16 is dropped'\nop = 'nonzero'\nverdict = 'skipped'\n");
  CHECK(box.run(with(narrow_target, {"--known", "known.toml"})).status == 0);

  box.write("cases.txt", "nonzero(f32[3])\nnonzero(f16[3])\nsum(f32[3])\n");
  CHECK(box.run(with(gated, {"--op", "nonzero"})).status == 0);
  const Outcome removed = box.run(gated);
  CHECK(removed.status == 1);
  CHECK_THAT(removed.out, has("sum(f32[4])") && has("this run lacks it"));
}

TEST_CASE("A known entry matches by op, verdict, dtype, toolchain and device") {
  Sandbox box;
  box.run_fault("no_bf16_kernel",
                {"--case", "multiply(bf16[2], bf16[2])", "--case", "sum(f32[2])"});
  const auto status_with = [&](const std::string& keys) {
    box.write("known.toml", "[[known]]\nreason = 'old'\n" + keys);
    return box.lockstep({"gate", "--known", "known.toml"}).status;
  };
  CHECK(status_with("op = '*'") == 0);
  CHECK(status_with("op = ['add', 'mul*']\nverdict = 'missing'\ndtype = 'BF16'\ntoolchain = 'nvcc "
                    "*'\ndevice = 'sim'") == 0);
  for (const char* miss :
       {"verdict = 'value'", "dtype = 'f16'", "toolchain = '*fast_math*'", "device = 'gpu'"}) {
    CHECK(status_with(std::string("op = 'multiply'\n") + miss) == 1);
  }
  CHECK(status_with("op = 'sum'") == 1);
}

TEST_CASE("A written known file passes its run, keeps edits, and reports what is fixed") {
  Sandbox box;
  box.run_fault("empty_rejected", small);
  CHECK(box.lockstep({"gate", "--write-known", "known.toml"}).status == 0);
  const std::string edited = box.read("known.toml") + "# mine\n";
  box.write("known.toml", edited);
  const Words gated = with(small, {"--known", "known.toml"});
  const Outcome same = box.run_fault("empty_rejected", gated);
  CHECK(same.status == 0);
  CHECK_THAT(same.out, has("Let through") && !has("no longer fails"));

  const Outcome other = box.run_fault("exit", gated);
  CHECK(other.status == 1);
  CHECK_THAT(other.out, has("known.toml:3:1 no longer fails"));
  CHECK_THAT(box.lockstep({"gate", "--write-known", "known.toml"}).out, has("Added 1 known"));
  CHECK(box.read("known.toml").starts_with(edited));
  CHECK_THAT(box.run({"--case", "sum(f32[1])", "--known", "known.toml"}).out,
             !has("no longer fails"));
}

TEST_CASE("A known file reads as editors save it, and a slip in it is named with its place") {
  Sandbox box;
  box.run_fault("no_bf16_kernel", {"--case", "multiply(bf16[2], bf16[2])"});
  box.write("known.toml",
            "\xef\xbb\xbf\r\n[[Known]]\r\n  Reason=\"old\"\r\nOP = \"Multiply\"  \r\n");
  CHECK(box.lockstep({"gate", "--known", "known.toml"}).status == 0);
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"[[known]]\nop = 'sum'", ":1:1: reason is missing"},
           {"[[known]]\nreason = 'x'", ":1:1: op is missing"},
           {"[[known]]\nreason = 'x'\nop = 'sum'\ndtypes = 'f16'", ":4:1: unknown key 'dtypes'"},
           {"[[known]]\nreason = 'x'\nop = 'sum'\ntoolchain = 12.9",
            ":4:13: toolchain must be text in quotes"},
           {"[known]\nreason = 'x'", "expected a list of tables"},
           {"[[known]]\nreason = x", "known.toml:2:"}}) {
    box.write("known.toml", text);
    const Outcome outcome = box.lockstep({"gate", "--known", "known.toml"});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has(message));
  }
}

TEST_CASE("diff sorts each case into its kind of change, after what differs between the runs") {
  Sandbox box;
  const std::string zero = "nonzero(f32[2](values=[-0.0,1]))";
  const std::string nan = "nonzero(f32[2](values=[nan,1]))";
  const std::string both = "nonzero(f32[3](values=[nan,nan,-0.0]))";
  box.run_fault("negative_zero", {"--label", "old", "--case", zero, "--case", nan, "--case", both,
                                  "--case", "sum(f32[1])", "--case", "mean(f32[9])"});
  box.run_fault("nan_dropped", {"--device", "sim:sm_80", "--case", zero, "--case", nan, "--case",
                                both, "--case", "mean(f32[9])"});
  box.rows("UPDATE outcomes SET digest = 1 WHERE run = 2 AND op = 'mean'");

  const Outcome rows = box.lockstep({"diff", "old", "2", "--format", "json"});
  CHECK(rows.status == 1);
  for (const auto& [change, text] : {std::pair<std::string, std::string>("newly failing", nan),
                                     {"fixed", zero},
                                     {"still failing", both},
                                     {"no longer checked", "sum(f32[1])"},
                                     {"passing with changed bits", "mean(f32[9])"}}) {
    const std::size_t start = rows.out.find("\"" + change);
    CHECK_THAT(rows.out.substr(start, rows.out.find('\n', start) - start), has(text));
  }
  const std::string summary = box.lockstep({"diff", "lockstep.db:old", "lockstep.db"}).out;
  CHECK(summary.find("sim:sm_90 -> sim:sm_80") < summary.find("newly failing: 1"));
  CHECK(box.lockstep({"diff", "2", "2"}).status == 0);
  CHECK(box.lockstep({"diff", "1", "9"}).status == 2);
}

TEST_CASE("history finds the last good and first bad build, a fix, and flakiness") {
  Sandbox box;
  const std::string zero = "nonzero(f32[2](values=[-0.0,1]))";
  const auto run_build = [&](const std::string& build, const std::string& fault,
                             const std::string& text) {
    box.write("kernels.so", box.read(faults) + build);
    box.run({"--target", "kernels.so", "--label", build, "--case", text},
            {{"LOCKSTEP_FAULT", fault}});
  };
  run_build("a", "negative_zero:twin", zero);
  run_build("b", "negative_zero:twin", zero);
  run_build("c", "negative_zero", "nonzero(f32[2](fill=ones))");
  run_build("d", "negative_zero", zero);
  run_build("e", "negative_zero", zero);
  for (const std::string& subject : {zero, std::string("nonzero")}) {
    CHECK_THAT(box.lockstep({"history", subject}).out, has("last good run 2") &&
                                                           has("first bad run 4") &&
                                                           !has("fixed in") && !has("both passed"));
  }
  run_build("e", "negative_zero:twin", zero);
  run_build("f", "negative_zero:twin", zero);
  CHECK_THAT(box.lockstep({"history", zero}).out,
             has("fixed in  run 7") && has("both passed and diverged in 1 build"));
  CHECK_THAT(box.lockstep({"history", "--op", "nonzero", "--format", "csv"}).out,
             has(",not covered,") && has(",flaky,shape,1,1,"));
  CHECK(box.lockstep({"history", "sum"}).status == 2);
}

}  // namespace lockstep::test
