// The four real frameworks, which `make test-frameworks` installs.
#include <fmt/format.h>

#include "checker/review/diagnosis.hpp"
#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

const std::string python = SOURCE_DIR "/.conda/frameworks/bin/python";

Outcome run(Sandbox& box, const std::string& target, Words options, const char* command = "run") {
  options.insert(options.begin(), {command, "--target", target + ",python=" + python});
  return box.lockstep(options);
}

// The target `mine` is the framework with rows of op and call, which may use the module `own`.
void define(Sandbox& box, const std::string& framework, const std::string& module,
            const std::map<std::string, std::string>& rows) {
  box.write("own.py", module);
  std::string text = fmt::format("[targets.mine]\nframework = '{}'\nimports = 'own'\n", framework);
  for (const auto& [op, call] : rows)
    text += fmt::format("[[targets.mine.ops]]\nop = '{}'\ncall = '{}'\n", op, call);
  box.write("lockstep.toml", text);
}

}  // namespace

TEST_CASE("Each framework's table runs its ops, and the run knows the build", "[.][frameworks]") {
  for (const auto& [name, ops] :
       {std::pair("torch", 160), {"paddle", 160}, {"onnxruntime", 100}, {"numpy", 100}}) {
    Sandbox box;
    const Outcome outcome = run(box, name, {"--suite", "coverage", "--jobs", "1"});
    INFO(name << outcome.err);
    CHECK(box.number("SELECT count(DISTINCT op) FROM results WHERE verdict = 'pass'") >= ops);
    CHECK(box.number("SELECT count(*) FROM results WHERE verdict = 'error'") == 0);
    CHECK_THAT(box.rows("SELECT toolchain, device, length(build_id) FROM runs").at(0),
               has(name) && has("|cpu|16"));
  }
}

TEST_CASE("Known bugs of current releases are found, and their scripts stand alone",
          "[.][frameworks]") {
  Sandbox box;
  CHECK(run(box, "numpy", {"--op", "sum", "--dtype", "f16"}).status == 1);
  CHECK(box.number(
            "SELECT count(*) FROM mismatches WHERE detail LIKE '%expected 3000, got 2048%'") > 0);

  for (const char* target : {"numpy", "torch", "torch,mode=export", "paddle", "onnxruntime"}) {
    const std::string text =
        "buffer b = f32[2](values=[10,-inf]); y = add(f32[2,2](fill=iota, layout=transposed), b); "
        "neg(y)";
    INFO(target);
    CHECK(run(box, target, {"--case", text}).status == 0);
    CHECK(box.lockstep({"show", text, "--script", "case.py"}).status == 0);
    const Outcome script = box.execute({python, "-I", "case.py"});
    INFO(script.err);
    CHECK_THAT(script.out, has("float32 (2, 2) [[-10.0, inf], [-12.0, inf]]"));
  }
}

TEST_CASE("An error's text stays a comment in the script", "[.][frameworks]") {
  Sandbox box;
  define(box, "numpy", "def neg(x): raise ValueError('a\\rprint(6 * 7)\\nprint(6 * 7) \"\"\"')",
         {{"neg", "own.neg(x)"}});
  CHECK(run(box, "mine", {"--case", "neg(f32[2])"}).status == 1);
  CHECK(box.lockstep({"show", "neg(f32[2])", "--script", "case.py"}).status == 0);
  CHECK_THAT(box.shell("cat case.py").out, has("print(6 * 7)"));
  const Outcome script = box.execute({python, "case.py"});
  CHECK_THAT(script.err, has("ValueError"));
  CHECK(script.out.empty());
}

TEST_CASE("The reason for a skip keeps no secret", "[.][frameworks]") {
  Sandbox box;
  define(box, "numpy", "import os\ndef neg(x): raise MemoryError(os.environ['PLANTED_TOKEN'])",
         {{"neg", "own.neg(x)"}});
  box.lockstep({"run", "--target", "mine,python=" + python, "--case", "neg(f32[2])"},
               {{"PLANTED_TOKEN", "hunter3"}});
  CHECK_THAT(box.rows("SELECT verdict, detail FROM results").at(0),
             has("skipped|") && has("$PLANTED_TOKEN"));
  CHECK(box.read("lockstep.db").find("hunter") == std::string::npos);
}

TEST_CASE("A user's function gets real views, and whatever it does costs one case",
          "[.][frameworks]") {
  Sandbox box;
  define(
      box, "torch", R"(
import ctypes, time, torch
def neg(x):
    print("chatter")
    if len(x) == 1: ctypes.string_at(0)
    if len(x) == 2: time.sleep(99)
    if len(x) == 3: return torch.empty_like(x)
    if len(x) == 4: return x.neg_()
    assert x.stride() == (1, 5)
    return -x
)",
      {{"neg", "own.neg(x)"}, {"double_relu(x[n]) = relu(add(x, x)); dtypes=f32", "2 * x.relu()"}});
  box.write("cases.txt",
            "neg(f32[5,3](layout=transposed))\nneg(f32[1])\nneg(f32[2])\nneg(f32[3,99])\nneg(f32[4]"
            ")\nneg(f32[5,2](layout=transposed)"
            ")\ndouble_relu(f32[9])\n");
  const Outcome outcome =
      run(box, "mine", {"--corpus", "cases.txt", "--timeout", "2", "--jobs", "1"});
  INFO(outcome.out << outcome.err);
  CHECK(box.rows("SELECT verdict FROM results ORDER BY op DESC, case_text") ==
        Words{"crash", "timeout", "value", "memory", "pass", "pass", "pass"});
  CHECK_THAT(outcome.out, has("Segmentation fault") && has("got 1.5365222e+16") && !has("chatter"));
}

TEST_CASE("A framework that cannot be used gives one clear error", "[.][frameworks]") {
  Sandbox box;
  CHECK_THAT(run(box, "numpy", {"--device", "sim"}).err, has("cannot run on the simulator"));
  CHECK_THAT(run(box, "numpy", {"--device", "gpu"}).err, has("built without CUDA"));
  CHECK_THAT(run(box, "numpy,mode=lazy", {}).err, has("has no mode lazy"));
  CHECK_THAT(box.lockstep({"run", "--target", "numpy,python=./nothing"}).err,
             has("cannot run ./nothing"));
  for (const auto& [module, message] : {std::pair("import nowhere", "No module named 'nowhere'"),
                                        {"import os; os.abort()", "Aborted"}}) {
    define(box, "numpy", module, {});
    const Outcome outcome = run(box, "mine", {});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has(message));
  }
  define(box, "numpy",
         "import numpy_table; numpy_table.describe = lambda: numpy_table.Build('1', '', '13.0')",
         {});
  const Outcome no_gpu =
      box.lockstep({"run", "--target", "mine,python=" + python}, {{"CUDA_VISIBLE_DEVICES", ""}});
  CHECK_THAT(no_gpu.err, has("--device cpu checks its CPU kernels"));
}

TEST_CASE("Coverage shows an rrelu that works by one path and not by another", "[.][frameworks]") {
  Sandbox box;
  const Words options{"--op", "rrelu", "--dtype", "f32"};
  define(box, "paddle", R"(
import paddle
def rrelu(*arguments):
    if not paddle.in_dynamic_mode(): raise RuntimeError("There are no kernels registered")
    return paddle.nn.functional.rrelu(*arguments)
)",
         {{"rrelu(x, lower, upper)", "own.rrelu(x, lower, upper, False)"}});
  const Outcome outcome = run(box, "mine", options, "coverage");
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 1);
  CHECK(box.rows("SELECT DISTINCT cell, verdict FROM results JOIN runs USING (run_id) WHERE "
                 "verdict <> 'skipped' ORDER BY 1") ==
        Words{"eager|pass", "inference|missing", "static|missing"});
  CHECK_THAT(outcome.out, has("it works in the mode eager, but not in static"));

  box.write("own.py", "from paddle.nn.functional import rrelu");
  CHECK(run(box, "mine", options, "coverage").status == 0);
}

TEST_CASE("A buffer that Paddle's dead-code elimination drops is missing", "[.][frameworks]") {
  Sandbox box;
  const Words options{"--suite", "chains", "--op", "relu", "--dtype", "f32"};
  define(box, "paddle", R"(
import paddle.inference
create = paddle.inference.create_predictor
def without_protection(config):
    config.delete_pass("add_shadow_output_after_dead_parameter_pass")
    return create(config)
paddle.inference.create_predictor = without_protection
)",
         {});
  CHECK_THAT(run(box, "mine,mode=inference", options).out, has("the buffer unread_ is gone"));
  CHECK(box.rows("SELECT DISTINCT verdict FROM results WHERE case_text LIKE 'buffer unread%'") ==
        Words{"missing"});
  run(box, "paddle,mode=inference", options);
  CHECK(box.number("SELECT count(*) FROM mismatches WHERE run_id = 2 AND verdict = 'missing'") ==
        0);
}

TEST_CASE("The doctor finds healthy releases sane, and one that gives zeros broken",
          "[.][frameworks]") {
  Sandbox box;
  const Outcome healthy = box.lockstep({"doctor", "--python", python});
  CHECK(healthy.status == 0);
  CHECK_THAT(healthy.out, has("torch is sane") && has("paddle is sane") &&
                              has("onnxruntime is sane") && has("numpy is sane"));

  box.write("sitecustomize.py",
            "import sys, numpy\nnumpy.abs = numpy.absolute = numpy.zeros_like\n"
            "sys.modules.update(torch=None, paddle=None, onnxruntime=None)\n");
  const Outcome broken = box.lockstep({"doctor", "--python", python}, {{"PYTHONPATH", box / ""}});
  CHECK(broken.status == 1);
  CHECK_THAT(broken.out, has("numpy is broken") && has("abs(f32[1000]") &&
                             has("Install another build") && !has("torch"));
}

TEST_CASE("A build that lacks code for the card, or outruns the driver, gets what to install") {
  const auto advice = [](const char* cuda, const char* architectures) {
    return checker::mismatches_of({{},
                                   {.cuda_compiler = cuda, .architectures = architectures},
                                   {"gpu:0", "", "sm_89", "CUDA 12.2"}},
                                  "torch");
  };
  CHECK(advice("CUDA 12.8", "sm_75 sm_86").empty());
  CHECK(advice("CUDA 10.2", "sm_70 compute_75").empty());
  CHECK_THAT(advice("CUDA 10.2", "sm_70 sm_75 sm_90").at(0),
             has("for CUDA 11.8 or later that lists sm_89"));
  CHECK_THAT(advice("CUDA 13.0", "sm_80").at(0), has("for CUDA 12, or a newer driver"));
}

}  // namespace lockstep::test
