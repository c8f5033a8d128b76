#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

// The stock suite must give the fault's op this verdict and no other, go on to its end, and pass
// the clean twin.
void check_fault(const std::string& fault, const std::string& op, const std::string& verdict,
                 const std::string& detail, Words options = {}) {
  Sandbox box;
  options.insert(options.end(), {"--op", op, "--no-shrink"});
  const Outcome faulty = box.run_fault(fault, options);
  INFO(faulty.out << faulty.err);
  CHECK(faulty.status == (verdict == "error" ? 2 : 1));
  CHECK_THAT(faulty.out, has(detail));
  CHECK(box.rows("SELECT DISTINCT op, verdict FROM results WHERE verdict <> 'pass'") ==
        Words{op + "|" + verdict});
  CHECK(box.number("SELECT count(*) FROM results") ==
        box.number("SELECT planned FROM runs WHERE finished_at NOT NULL"));

  const Outcome twin = box.run_fault(fault + ":twin", {"--op", op});
  INFO(twin.out << twin.err);
  CHECK(twin.status == 0);
}

}  // namespace

#define FAULT(name, ...) \
  TEST_CASE("The default suite catches the fault " name) { check_fault(name, __VA_ARGS__); }

FAULT("tile_edge", "nonzero", "shape", "expected shape")
FAULT("negative_zero", "nonzero", "shape", "-0.0")
FAULT("nan_dropped", "nonzero", "shape", "nan")
FAULT("narrowed", "nonzero", "shape", "f64")
FAULT("uninitialised_count", "nonzero", "shape", "6510615555426900570")
FAULT("storage_order", "nonzero", "value", "elements wrong")
FAULT("write_past_end", "nonzero", "memory", "out-of-bounds write")
FAULT("read_past_end", "nonzero", "memory", "out-of-bounds read")
FAULT("segfault", "nonzero", "crash", "Segmentation fault")
FAULT("endless_loop", "nonzero", "timeout", "did not end", {"--timeout", "0.5"})
FAULT("empty_grid", "nonzero", "launch", "the grid is (0,1,1)")
FAULT("misaligned_vector", "add", "memory", "misaligned read of 8 bytes")
FAULT("input_overwritten", "add", "memory", "of input a")
FAULT("input_cleared", "reshape", "memory", "a copy or a memset wrote to input x")
FAULT("half_accumulator", "sum", "value", "expected")
FAULT("four_ulps", "sqrt", "value", "expected")
FAULT("naive_expm1", "expm1", "value", "expected")
FAULT("naive_log1p", "log1p", "value", "expected")
FAULT("ties_away", "round", "value", "expected")
FAULT("relu_loses_nan", "relu", "value", "expected")
FAULT("tanh_overflows", "tanh", "value", "expected")
FAULT("subnormals_flushed", "abs", "value", "expected")
FAULT("one_lost_in_a_million", "sum", "value", "expected")
FAULT("one_pass_variance", "var", "value", "expected")
FAULT("softmax_without_max", "softmax", "value", "expected")
FAULT("argmax_in_storage_order", "argmax", "value", "expected")
FAULT("sentinel_kept", "argmax", "value", "expected")
FAULT("narrowed_before_root", "vector_norm", "value", "expected")
FAULT("tf32_product", "matmul", "value", "expected")
FAULT("empty_product_unwritten", "matmul", "memory", "never written")
FAULT("unwritten_output", "mean", "memory", "never written")
FAULT("tile_interleaves", "tile", "value", "elements wrong")
FAULT("grid_clamped", "tile", "memory", "never written")
FAULT("grid_too_tall", "tile", "launch", "the grid is (1,65537,1)")
FAULT("unknown_instruction", "cast", "error", "lacks the instruction pmevent")
FAULT("sections_unchecked", "split", "accepted", "the sections add up to")
FAULT("constant_slope", "rrelu", "value", "not uniform")
FAULT("bf16_as_f16", "cast", "dtype", "expected dtype bf16, got f16")
FAULT("empty_rejected", "reshape", "rejected", "the tensor is empty")
FAULT("exit", "reshape", "crash", "exit status 0")
FAULT("absurd_scratch", "reshape", "shape", "18446744073709551615 bytes")
FAULT("no_bf16_kernel", "multiply", "missing", "no kernel for bf16 on sim:sm_90")

TEST_CASE("Repeats find outputs that are right but vary") {
  Sandbox box;
  const std::string text = "relu(f32[1](values=[-1]))";
  CHECK(box.run_fault("unsteady_zero", {"--case", text}).status == 0);
  CHECK(box.run_fault("unsteady_zero:twin", {"--case", text, "--repeat", "3"}).status == 0);
  CHECK(box.run_fault("unsteady_zero", {"--case", text, "--repeat", "3"}).status == 1);
  CHECK(box.rows("SELECT verdict FROM mismatches") == Words{"unstable"});
}

TEST_CASE("A stated accuracy lets through what it covers, and the run records it") {
  Sandbox box;
  const auto run = [&](const char* statement) {
    return box.run_fault("four_ulps",
                         {"--case", "sqrt(f32[99](fill=unit))", "--accuracy", statement});
  };
  CHECK(run("exp, sqrt rtol=6e-7: an approximate root").status == 0);
  CHECK_THAT(box.rows("SELECT selection FROM runs").at(0), has("an approximate root"));
  CHECK(run("sqrt rtol=1e-7: too little").status == 1);
  CHECK(run("exp rtol=1: another op").status == 1);
  CHECK_THAT(run("sqrt rtol=1:").err, has("expected a reason"));
  CHECK_THAT(run("sqrt rtol=nan: none").err, has("column 11"));
  CHECK_THAT(run("root rtol=1: none").err, has("unknown op"));
}

TEST_CASE("A fault in the mask pipeline's tile is blamed on tile, not on split") {
  Sandbox box;
  CHECK(box.run_fault("tile_interleaves", {"--op", "split"}).status == 1);
  CHECK(box.rows("SELECT DISTINCT op, verdict FROM mismatches") == Words{"tile|value"});
  CHECK(box.number(
            "SELECT count(*) FROM mismatches WHERE case_text LIKE '%nonzero(mask)%split(column%'") >
        0);
}

TEST_CASE("An unchecked launch without code for the device is a wrong shape, with its cause") {
  Sandbox box;
  const std::string examples = BUILD_DIR "/examples/";
  const Outcome outcome = box.run({"--target", examples + "nonzero_sm75.so", "--device",
                                   "sim:sm_90", "--case", "nonzero(f32[1,168](fill=runs(42)))"});
  CHECK(outcome.status == 1);
  CHECK(box.rows("SELECT verdict, architectures FROM results JOIN runs USING (run_id)") ==
        Words{"shape|sm_75"});
  CHECK_THAT(box.rows("SELECT detail FROM mismatches").at(0),
             has("expected shape [84,2]") && has("the launch of find_nonzero failed") &&
                 has("the device is sm_90, but the binary holds code only for sm_75"));

  const Outcome matching = box.lockstep({"run", "--target", examples + "nonzero_sm75.so",
                                         "--device", "sim:sm_75", "--case", "nonzero(f32[3])"});
  CHECK(matching.status == 2);
  CHECK_THAT(matching.out, has("the simulator needs PTX"));

  const Outcome twin = box.run({"--target", examples + "nonzero_ptx.so"});
  CHECK(twin.status == 0);
  CHECK_THAT(twin.out, has("dtype not declared (nonzero)") && has("Left out: 166 ops"));
}

}  // namespace lockstep::test
