// The paths that only a GPU takes, on a fake driver over the simulator.
#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

Outcome run_on(Sandbox& box, const char* gpus, Words arguments, const char* fault = "") {
  arguments.insert(arguments.begin(), {"run", "--no-shrink"});
  return box.lockstep(arguments, {{"FAKE_GPUS", gpus},
                                  {"LOCKSTEP_FAULT", fault},
                                  {"LD_LIBRARY_PATH", BUILD_DIR "/tests/fake_gpu"}});
}

}  // namespace

TEST_CASE("References that are computed ahead of a GPU give the simulator's results") {
  Sandbox box;
  const Words cases{"--op", "add,cumsum,nonzero,rrelu,sort,topk,floor_divide,softmax,split",
                    "--dtype", "f32,i32"};
  const Outcome outcome = run_on(box, "a", cases);
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.out.starts_with("On gpu:0 (Model a, sm_90, CUDA 13.0)"));
  box.run(cases);
  CHECK(box.number("SELECT count(*) FROM results WHERE elements BETWEEN 4096 AND 500000") > 200);
  CHECK(box.number("SELECT count(*) FROM (SELECT 1 FROM results GROUP BY case_id, verdict, digest, "
                   "worst_error, exact HAVING count(*) <> 2)") == 0);
}

TEST_CASE("All GPUs of the first one's model share a run, unless one is named") {
  Sandbox box;
  const Words cases{"--suite", "smoke"};
  const Outcome all = run_on(box, "aba", cases);
  CHECK(all.status == 0);
  CHECK_THAT(all.err, has("using device 0") && !has("using device 1") && has("using device 2"));
  CHECK_THAT(run_on(box, "aba", {"--suite", "smoke", "--device", "gpu:2"}).err,
             has("using device 2") && !has("using device 0"));
  CHECK(box.rows("SELECT device FROM runs ORDER BY run_id") == Words{"gpu", "gpu:2"});
}

TEST_CASE("A run goes on without a GPU that is taken") {
  Sandbox box;
  const Outcome outcome = run_on(box, "a!", {"--suite", "smoke"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, has("Going on without gpu:1"));
}

TEST_CASE("On GPUs, guard bytes and seals show bad writes, and a divergence names its GPU") {
  Sandbox box;
  const auto run = [&](const char* fault, const char* op) {
    return run_on(box, "aa", {"--target", faults, "--op", op, "--dtype", "f32"}, fault);
  };
  CHECK_THAT(run("write_past_end", "nonzero").out,
             has("out-of-bounds write at byte") && has("it ran on gpu:"));
  CHECK_THAT(run("input_cleared", "reshape").out, has("the call changed input x"));
  CHECK(run("input_cleared:twin", "reshape").status == 0);
}

}  // namespace lockstep::test
