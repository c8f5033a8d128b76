#include <chrono>
#include <cmath>

#include "corpus/inputs/npy.hpp"
#include "corpus/language/parser.hpp"
#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

struct Planted {
  const char* fault;
  std::int64_t smallest;  // input elements of any case that shows it, as its source implies
  const char* failing;
};

// A fault of single values needs one element, and one of empty tensors or dtypes none.
constexpr Planted planted_faults[] = {
    // The count leaves out the last element of a tile of 1,024.
    {"tile_edge", 1024, "nonzero(f32[3,130,67](layout=padded), as_tuple=true)"},
    {"negative_zero", 1, "nonzero(f32[701,3](fill=special))"},
    {"nan_dropped", 1, "nonzero(f16[701,30](fill=bits, layout=reversed))"},
    {"narrowed", 1, "nonzero(f64[701,3](fill=vanishing))"},
    {"uninitialised_count", 0, "nonzero(u8[3,1,2,0,2])"},
    // The two orders are the same while an axis has size 1.
    {"storage_order", 4, "nonzero(i64[2,6553](layout=rotated))"},
    {"write_past_end", 1, "nonzero(i8[40000](fill=hits(0,-1)))"},
    // A single element has stride 0, so the read past it is of itself.
    {"read_past_end", 2, "nonzero(i8[40000])"},
    {"segfault", 1, "nonzero(u8[](fill=special))"},
    {"empty_grid", 0, "nonzero(f32[3,0], as_tuple=true)"},
    // One pair in each operand.
    {"misaligned_vector", 4, "add(f32[8,16,4], f32[8,16,4](layout=misaligned))"},
    {"input_overwritten", 2, "add(f32[33,31], f32[33,31])"},
    // The total of two terms is rounded only once.
    {"half_accumulator", 3, "sum(f16[70001](fill=ones))"},
    {"four_ulps", 1, "sqrt(f32[65,70])"},
    {"naive_expm1", 1, "expm1(f32[701,3](fill=special))"},
    {"naive_log1p", 1, "log1p(f32[4096](layout=sliced))"},
    {"ties_away", 1, "round(f32[65537,2](fill=bits))"},
    {"relu_loses_nan", 1, "relu(f32[701,3](fill=special, layout=transposed))"},
    {"tanh_overflows", 1, "tanh(f32[701,3](fill=bits))"},
    {"subnormals_flushed", 1, "abs(f32[701,30](fill=bits))"},
    {"one_lost_in_a_million", 1'000'001, "sum(f32[3,1048579](fill=signs))"},
    // Of one element, both of the formula's terms are the same rounded square.
    {"one_pass_variance", 2, "var(f32[5,37](fill=offset))"},
    {"softmax_without_max", 1, "y = softmax(f32[4,6](fill=special)); log(y)"},
    {"argmax_in_storage_order", 4, "argmax(f32[9,35](layout=rotated))"},
    {"sentinel_kept", 1, "argmax(f32[20,3](fill=constant(-inf), layout=padded))"},
    // One square can leave the range of f16.
    {"narrowed_before_root", 1, "vector_norm(f16[70001](fill=ones))"},
    {"tf32_product", 2, "y = transpose(f32[40,6]); matmul(y, f32[40,3])"},
    {"empty_product_unwritten", 0, "matmul(f32[3,0], f32[0,5])"},
    {"unwritten_output", 0, "mean(f64[3,0])"},
    // A row of two.
    {"tile_interleaves", 2, "m = add(f32[7,42], f32[42]); t = tile(m, reps=[1,4]); nonzero(t)"},
    // One row more than a grid's 65,535.
    {"grid_clamped", 65536, "tile(f32[70000,3], reps=[2])"},
    {"grid_too_tall", 65536, "tile(f32[70000,3], reps=[2])"},
    {"unknown_instruction", 1, "cast(f32[32,68], dtype=f32)"},
    {"sections_unchecked", 0, "split(f64[64,32], sections=[16], axis=-1)"},
    // Half of the slopes are misplaced, and n samples allow a share of sqrt(ln(2e15) / 2n).
    {"constant_slope", 71, "rrelu(f32[90,35], lower=0.05, upper=0.9, training=true, seed=7)"},
    {"bf16_as_f16", 0, "cast(f16[5,53], dtype=bf16)"},
    {"empty_rejected", 0, "reshape(u8[3,0], shape=[-1,2])"},
    {"exit", 0, "reshape(u8[3,0], shape=[-1,2])"},
    {"absurd_scratch", 0, "reshape(u8[3,0], shape=[-1,2])"},
    {"no_bf16_kernel", 0, "multiply(bf16[163,8], bf16[8])"},
};

Outcome shrink(Sandbox& box, const std::string& fault, Words arguments) {
  arguments.insert(arguments.begin(), {"shrink", "--target", faults, "--device", "sim"});
  return box.lockstep(arguments, {{"LOCKSTEP_FAULT", fault}});
}

std::string last_case(const Outcome& outcome) {
  const std::size_t start = outcome.out.rfind("\n  case      ") + 13;
  return outcome.out.substr(start, outcome.out.find('\n', start) - start);
}

void check_shrinks(const Planted& planted, Words options = {}) {
  Sandbox box;
  options.emplace_back(planted.failing);
  const Outcome outcome = shrink(box, planted.fault, options);
  INFO(planted.fault << "\n" << outcome.out << outcome.err);
  REQUIRE(outcome.status == (std::string_view(planted.fault) == "unknown_instruction" ? 2 : 1));
  const std::int64_t elements = corpus::parse_case(last_case(outcome)).element_count();
  CHECK(elements >= planted.smallest);
  CHECK(elements <= 2 * planted.smallest);
}

}  // namespace

TEST_CASE("Each planted fault shrinks to within twice its smallest failing size") {
  for (const Planted& planted : planted_faults) check_shrinks(planted);
  check_shrinks({"unsteady_zero", 1, "relu(f32[40,7])"}, {"--repeat", "2"});
}

TEST_CASE("A hang shrinks to within twice its smallest size, before the search is complete") {
  // The counter wraps at the 256th tile of 1,024.
  check_shrinks({"endless_loop", 255 * 1024 + 1, "nonzero(bool[900000](fill=zeros))"},
                {"--timeout", "0.3", "--time", "4"});
}

TEST_CASE("shrink says what matters, and what it says can be repeated") {
  Sandbox box;
  const Outcome edge = shrink(box, "tile_edge", {"nonzero(f32[64,70])"});
  CHECK_THAT(edge.out, has("fails from 1,024 elements up: 1,023 passes") && !has("only when"));
  CHECK(box.run_fault("tile_edge", {"--case", last_case(edge)}).status == 1);
  CHECK(box.run_fault("tile_edge", {"--case", "nonzero(f32[1023](fill=ones))"}).status == 0);

  CHECK_THAT(shrink(box, "storage_order", {"nonzero(f32[9,35](layout=rotated))"}).out,
             has("fails only when x is transposed or rotated"));
  CHECK_THAT(shrink(box, "constant_slope", {"rrelu(f32[999], training=true)"}).out,
             has("fails with training=true, and passes with training=false"));
  CHECK_THAT(shrink(box, "narrowed", {"nonzero(f64[99](fill=vanishing))"}).out,
             has("passes when x is all zeros or ones") && has("fails in f64, and passes in f16"));
}

TEST_CASE("A tensor from a file shrinks to the element that matters") {
  Sandbox box;
  std::vector<Word> words(50000, from_real(Dtype::f32, 2));
  words[31337] = from_real(Dtype::f32, NAN);
  corpus::write_npy(box / "x.npy", reference::Tensor::from_words(Dtype::f32, {500, 100}, words));
  CHECK(last_case(shrink(box, "relu_loses_nan", {R"(relu(f32[500,100](file="x.npy")))"})) ==
        "relu(f32[1](fill=constant(nan)))");
}

TEST_CASE("A case of a user's own op shrinks within its declaration") {
  Sandbox box;
  const std::string chained = BUILD_DIR "/tests/chained.so";
  const Outcome outcome =
      box.lockstep({"shrink", "--target", chained, "--device", "sim", "swiglu(f32[7,3,20])"},
                   {{"LOCKSTEP_SLIP", "1"}});
  CHECK(outcome.status == 1);
  CHECK(last_case(outcome).starts_with("swiglu(f32[2]"));
}

TEST_CASE("A crash on a valid call does not shrink to an invalid one") {
  Sandbox box;
  const Outcome outcome = shrink(box, "exit", {"reshape(u8[3,0], shape=[-1,2])"});
  CHECK(last_case(outcome) == "reshape(u8[0], shape=[0])");
}

TEST_CASE("shrink takes its cases and target from a run, and records nothing") {
  Sandbox box;
  const Environment fault{{"LOCKSTEP_FAULT", "tile_edge"}};
  CHECK(box.lockstep({"shrink"}).status == 2);
  box.run_fault("tile_edge", {"--case", "nonzero(f32[64,70])", "--no-shrink"});
  const std::string id = box.rows("SELECT case_id FROM mismatches").at(0);
  for (const Words& arguments : {Words{"shrink", id}, {"shrink"}, {"shrink", "--op", "nonzero"}}) {
    const Outcome outcome = box.lockstep(arguments, fault);
    CHECK(outcome.status == 1);
    CHECK(last_case(outcome) == "nonzero(f32[1024](fill=ones))");
  }
  CHECK(box.lockstep({"shrink", "--op", "sum"}, fault).status == 2);

  const Outcome sound = box.lockstep({"shrink", id, "--target", "builtin", "--device", "sim"});
  CHECK(sound.status == 0);
  CHECK_THAT(sound.out, has("nothing to shrink"));
  CHECK(box.number("SELECT count(*) FROM runs") == 1);
}

TEST_CASE("run shrinks a case of each group, which changes nothing that it reports") {
  Sandbox plain_box;
  Sandbox box;
  Words arguments{"--case", "nonzero(f32[64,70])", "--case", "nonzero(f32[5])"};
  const Outcome shrunk = box.run_fault("tile_edge", arguments);
  arguments.emplace_back("--no-shrink");
  const Outcome plain = plain_box.run_fault("tile_edge", arguments);
  CHECK(shrunk.status == plain.status);
  CHECK(shrunk.out.starts_with(plain.out));
  CHECK(last_case(shrunk) == "nonzero(f32[1024](fill=ones))");
  const std::string all = "SELECT case_text, verdict, detail FROM results ORDER BY 1";
  CHECK(box.rows(all) == plain_box.rows(all));
}

TEST_CASE("run stops shrinking when its time is up or on Ctrl-C, even within a call that hangs") {
  using namespace std::chrono_literals;
  Sandbox box;
  const std::string run = "lockstep run --device sim --target " + faults +
                          " --timeout 0.5 --case 'nonzero(bool[900000](fill=zeros))' ";
  // Left alone, the shrinking would take some 20 timeouts.
  for (const std::string& script :
       {run + "--shrink-time 0.5",
        "set -m; " + run +
            "--shrink-time 99 >log & until grep -q '^Run' log; do sleep 0.05; done; "
            "kill -INT $!; trap 'cat log' EXIT; wait $!"}) {
    const auto start = std::chrono::steady_clock::now();
    const Outcome outcome = box.shell(script, {{"LOCKSTEP_FAULT", "endless_loop"}});
    CHECK(std::chrono::steady_clock::now() - start < 8s);
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.out, has("1 diverged"));
  }
}

}  // namespace lockstep::test
