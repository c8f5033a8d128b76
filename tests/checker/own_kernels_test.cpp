#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

const std::string examples = BUILD_DIR "/examples/";
const std::string chained = BUILD_DIR "/tests/chained.so";

void copy_example(Sandbox& box, const std::string& name, const std::string& to = ".") {
  std::filesystem::copy(SOURCE_DIR "/examples/" + name, box / to,
                        std::filesystem::copy_options::recursive);
}

void edit(Sandbox& box, const std::string& file, const std::string& from, const std::string& to) {
  std::string text = box.read(file);
  box.write(file, text.replace(text.find(from), from.size(), to));
}

std::int64_t passes(Sandbox& box) {
  return box.number(
      "SELECT count(*) FROM results WHERE verdict = 'pass' AND run_id = (SELECT max(run_id) FROM "
      "runs)");
}

void check_chains(const char* suite, std::int64_t cases) {
  Sandbox box;
  for (const Environment& mode : {Environment(), Environment{{"LOCKSTEP_WIDE", "1"}}}) {
    const Outcome outcome = box.run({"--target", chained, "--suite", suite}, mode);
    INFO(outcome.out << outcome.err);
    CHECK(outcome.status == 0);
    CHECK(passes(box) > cases);
  }
}

}  // namespace

TEST_CASE("A single .cu file is compiled when it changes, and checked") {
  Sandbox box;
  copy_example(box, "single_file");
  const Outcome first = box.run({"--target", "softmax.cu"});
  INFO(first.out << first.err);
  CHECK(first.status == 0);
  CHECK(passes(box) > 400);
  CHECK_THAT(first.out, has("Left out: 166 ops") && has("dtype not declared (softmax)"));
  CHECK_THAT(first.err, has("Compiling softmax.cu"));
  box.shell("touch softmax.cu");
  CHECK_THAT(box.run({"--target", "softmax.cu", "--suite", "smoke"}).err,
             !has("Compiling") && !has("Linking"));

  edit(box, "softmax.cu", "i < length; i += 32) sum", "i <= length; i += 32) sum");
  const Outcome faulty = box.run({"--target", "softmax.cu"});
  CHECK(faulty.status == 1);
  CHECK_THAT(faulty.out, has("out-of-bounds read") && has("softmax.cu:18"));

  edit(box, "softmax.cu", "float sum", "flaot sum");
  const Outcome broken = box.run({"--target", "softmax.cu"});
  CHECK(broken.status == 2);
  CHECK_THAT(broken.out, has("flaot"));
}

TEST_CASE("A host-only kernel runs on the CPU, and its headers, includes and flags count") {
  Sandbox box;
  copy_example(box, "host_only");
  box.shell("mkdir 'my $(headers)'; echo '#define STEP (4 * SCALE)' > 'my $(headers)/step.h'");
  edit(box, "matmul.cpp", "step += 4", "step += STEP");
  box.write("matmul.cpp", "#include <step.h>\n" + box.read("matmul.cpp"));
  const Words command{"run", "--target", "matmul.cpp,include=my $(headers),flag=-DSCALE=(0,1)"};
  const Outcome outcome = box.lockstep(command);
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.out.starts_with("On cpu: "));
  CHECK(passes(box) > 400);
  CHECK_THAT(box.lockstep(command).err, !has("Compiling"));

  box.write("my $(headers)/step.h", "#define STEP 8\n");
  const std::string faulty = box.lockstep(command).out;
  CHECK_THAT(faulty, has("matmul: value"));
  const std::size_t repeat = faulty.find("lockstep run");
  CHECK(box.shell(faulty.substr(repeat, faulty.find('\n', repeat) - repeat)).status == 1);
  CHECK_THAT(box.run({"--target", command[2]}).err, has("use --device cpu"));
  CHECK_THAT(box.run({"--target", "matmul.cpp", "--toolchain", "bin/nvcc"}).err,
             has("takes no Python toolchain"));
  CHECK_THAT(box.lockstep({"run", "--device", "cpu"}).err, has("no op for the device cpu"));
  CHECK_THAT(box.run({"--target", "matmul.cpp,more.cpp"}).err,
             has("where source=, include= or flag= belongs"));
}

TEST_CASE("A divergence that a declaration could have left out comes with a hint") {
  Sandbox box;
  const auto run = [&](const std::string& clauses) {
    box.write("relu.cpp",
              "#include <lockstep/lockstep.hpp>\nLOCKSTEP_OP(\"relu(x[n]); dtypes=f32" + clauses +
                  "\") {\n auto x = call.input(0); auto* y = call.output<float>(x.shape);\n"
                  " for (long i = 0; i < x.count(); ++i) y[i] = x.data<float>()[i] > 0 ? "
                  "x.data<float>()[i] : 0; }\n");
    return box.lockstep({"run", "--target", "relu.cpp"});
  };
  CHECK_THAT(run("; finite").out, has("Only inputs that are not contiguous"));
  CHECK_THAT(run("; layouts=contiguous").out, has("expected nan") && has("add `finite`"));
  const Outcome narrowed = run("; layouts=contiguous; finite");
  CHECK(narrowed.status == 0);
  CHECK_THAT(narrowed.out, has("NaN or infinity not declared"));
}

TEST_CASE("A CMake project gets a test from find_package") {
  Sandbox box;
  copy_example(box, "cmake_project");
  const std::filesystem::path programs = std::filesystem::path(CMAKE).parent_path();
  const auto test = [&] {
    return box.shell("PATH='" + programs.string() +
                         "':$PATH; cmake -B build -G Ninja -DCMAKE_PREFIX_PATH='" BUILD_DIR
                         "' && cmake --build build && ctest --test-dir build --output-on-failure",
                     {{"CUDACXX", NVCC},
                      {"CUDAHOSTCXX", HOST_COMPILER},
                      {"CXX", HOST_COMPILER},
                      {"CUDA_VISIBLE_DEVICES", ""}});
  };
  const Outcome outcome = test();
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, has("check_add") && has("100% tests passed"));

  edit(box, "check_add.cpp", "alignment=16", "alignment=8");
  CHECK_THAT(test().out, has("misaligned read of 16 bytes") && has("add.cu:9"));
}

TEST_CASE("A PyTorch extension's fused kernel is checked without PyTorch or a GPU") {
  Sandbox box;
  copy_example(box, "pytorch_extension");
  box.write("lockstep.toml",
            "[targets.fused]\nsources = ['target.cu', 'rms_norm_silu.cu']\n"
            "flags = ['-D__CUDA_NO_HALF_CONVERSIONS__', '-D__CUDA_NO_BFLOAT16_CONVERSIONS__']\n");
  const Outcome outcome = box.run({"--target", "fused", "--label", "good"});
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK(passes(box) > 500);

  edit(box, "rms_norm_silu.cu", "+ eps", "+ 1e-5F");
  const Outcome faulty =
      box.run({"--target", "fused", "--op", "rms_norm_silu", "--baseline", "good"});
  CHECK(faulty.status == 1);
  CHECK_THAT(faulty.out, has("rms_norm_silu: value") && has("eps=0.1"));
  CHECK_THAT(faulty.err, has("Compiling rms_norm_silu.cu") && !has("Compiling target.cu"));

  // The other commands know the op only from the database.
  const std::string text = box.rows("SELECT case_text FROM mismatches LIMIT 1").at(0);
  CHECK_THAT(box.lockstep({"show", text}).out, has("Run 2 on sim:sm_90: value"));
  CHECK_THAT(box.lockstep({"history", text}).out, has("first bad"));
  const Outcome adopted = box.lockstep({"gate", "--write-known", "known.toml"});
  CHECK(adopted.status == 0);
  CHECK_THAT(adopted.out, !has("no op matches"));
  edit(box, "known.toml", "\"rms_norm_silu\"", "'rms_norm_sliu'");
  CHECK_THAT(box.lockstep({"gate", "--known", "known.toml"}).out,
             has("no op matches 'rms_norm_sliu'") && has("The gate fails"));
  CHECK(
      box.run({"--target", "fused", "--case", text, "--accuracy", "rms_norm_silu atol=1e9: a test"})
          .status == 0);
}

TEST_CASE("Composed ops raise no false alarm in the whole default suite", "[.][long]") {
  check_chains("default", 3000);
}

TEST_CASE("Composed ops pass with rounded or wide intermediates, and not with a wrong one") {
  check_chains("smoke", 150);
  Sandbox box;
  box.run({"--target", chained, "--suite", "smoke"}, {{"LOCKSTEP_SLIP", "1"}});
  CHECK(
      box.rows(
          "SELECT DISTINCT op FROM mismatches WHERE op <> 'pick' AND dtype <> 'f64' ORDER BY 1") ==
      Words{"centre", "lookup", "mlp", "residual_norm", "scores", "swiglu"});
}

TEST_CASE("A library that cannot be checked gets its fix") {
  Sandbox box;
  box.write("plain.cu",
            "#include <lockstep/target.h>\n__global__ void kernel() {}\n"
            "const LockstepOp op{\"relu\", [](const LockstepCall*) { kernel<<<1, 1>>>(); return "
            "LOCKSTEP_OK; }};\n"
            "const LockstepTarget target{VERSION, {}, &op, 1};\n"
            "const LockstepTarget* lockstep_target() { return &target; }\n");
  const auto complaint = [&](const std::string& flags) {
    box.shell("'" NVCC "' -ccbin='" HOST_COMPILER "' -shared -Xcompiler=-fPIC -I'" BUILD_DIR
              "/lib/lockstep/include' plain.cu -o plain.so " +
              flags);
    const Outcome outcome = box.run({"--target", "plain.so"});
    CHECK(outcome.status == 2);
    return outcome.err;
  };
  CHECK_THAT(complaint("-DVERSION=LOCKSTEP_ABI_VERSION"),
             has("static CUDA runtime: link it with -cudart shared"));
  CHECK_THAT(
      complaint(
          "-DVERSION=LOCKSTEP_ABI_VERSION -cudart shared -gencode arch=compute_80,code=sm_80"),
      has("only machine code, for sm_80") && has("code=compute_75"));
  CHECK_THAT(complaint("-DVERSION=99 -cudart shared"),
             has("ABI version 99") && has("rebuild it with the headers in"));

  // A copy of the program has no build tree to take compilers from.
  const Outcome bare =
      box.shell("mkdir bin; cp '" + program + "' bin; PATH= bin/lockstep run --target plain.cu",
                {{"CUDACXX", ""}, {"CUDA_HOME", ""}, {"CUDA_PATH", ""}});
  if (!std::filesystem::exists("/usr/local/cuda/bin/nvcc"))
    CHECK_THAT(bare.out, has("there is no nvcc") && has("--toolchain 13.0"));
}

TEST_CASE("A kernel that the linker dropped is missing, and fails the gate") {
  Sandbox box;
  const auto coverage = [&](const std::string& target, const char* label) {
    return box.lockstep({"coverage", "--target", target, "--label", label},
                        {{"CUDA_VISIBLE_DEVICES", ""}});
  };
  CHECK(coverage(examples + "rrelu_whole.so", "whole").status == 0);
  CHECK(box.run({"--target", examples + "rrelu_whole.so"}).status == 0);

  const Outcome dropped = coverage(examples + "rrelu_dropped.so", "dropped");
  CHECK(dropped.status == 1);
  CHECK_THAT(dropped.out, has("rrelu is declared, but has no kernel for f32 on sim:sm_90: its "
                              "kernels are rrelu f32 on cpu"));
  CHECK_THAT(dropped.out, has("rrelu  cpu        f32\nrrelu  sim:sm_90              f32\n"));
  CHECK(box.rows("SELECT DISTINCT device, verdict FROM mismatches") == Words{"sim:sm_90|missing"});
  CHECK(box.lockstep({"gate", "--baseline", "whole"}).status == 1);

  // With no CUDA left at all, and then with the device no longer declared.
  copy_example(box, "dropped_kernel");
  CHECK_THAT(coverage("declarations.cpp,source=rrelu_cpu.cpp", "bare").out,
             has("no kernel for f32 on sim:sm_90"));
  edit(box, "declarations.cpp", "[cuda,cpu]", "cpu");
  CHECK(coverage("declarations.cpp,source=rrelu_cpu.cpp", "narrowed").status == 0);
  const Outcome gate = box.lockstep({"gate", "--baseline", "whole"});
  CHECK(gate.status == 1);
  CHECK_THAT(gate.out, has("no longer checked"));
}

TEST_CASE("Coverage calls every built-in op") {
  Sandbox box;
  CHECK(box.lockstep({"coverage", "--device", "sim"}).status == 0);
  CHECK(box.number(
            "SELECT count(DISTINCT op) FROM results WHERE verdict = 'pass' AND NOT invalid_call") ==
        167);
}

}  // namespace lockstep::test
