// Whole programs under `lockstep exec`.
#include <fmt/format.h>

#include <sstream>

#include "checker/system/files.hpp"
#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

const std::string sources = SOURCE_DIR "/tests/programs/";
const std::string faulty = BUILD_DIR "/tests/program_faults";

Outcome exec(const Words& command, const std::string& seed = "0") {
  Words arguments{"exec", "--seed", seed, "--"};
  arguments.insert(arguments.end(), command.begin(), command.end());
  return Sandbox().lockstep(arguments);
}

// As in "faults.cu:12", for each line that is marked for the fault.
Words marked_lines(const std::string& name) {
  std::istringstream source(checker::read_file(sources + "faults.cu"));
  Words places;
  int number = 1;
  for (std::string line; std::getline(source, line); ++number) {
    if (line.ends_with("// at " + name)) places.push_back(fmt::format("faults.cu:{}", number));
  }
  return places;
}

void check_features(const Outcome& outcome) {
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out,
             has("text| 2.50|-1 |10000000000|x|4294967295|100%\n") && has(", 0 failed"));
}

// Builds with a toolchain that `lockstep run` has installed.
std::string build(Sandbox& box, const std::string& version, const std::string& name,
                  const std::string& flags) {
  const std::string source = SOURCE_DIR "/examples/single_file/softmax.cu";
  box.run({"--toolchain", version, "--target", source, "--suite", "coverage"});
  const Outcome built = box.shell(
      fmt::format("bin=${{XDG_CACHE_HOME:-$HOME/.cache}}/lockstep/toolchains/cuda-{}/bin\n"
                  "PATH=$bin:$PATH nvcc -ccbin x86_64-conda-linux-gnu-g++ -std=c++17 -cudart "
                  "shared --extended-lambda {} -o program {}{}.cu",
                  version, flags, sources, name));
  INFO(built.err);
  REQUIRE(built.status == 0);
  return box / "program";
}

}  // namespace

TEST_CASE("Each planted fault is reported at its lines in any order of warps, and no twin is") {
  const std::pair<const char*, const char*> faults[] = {
      {"global_overrun", "out-of-bounds write"},
      {"shared_overrun", "out-of-bounds read"},
      {"misaligned", "misaligned write"},
      {"after_free", "write after free"},
      {"unset_global", "depends on an uninitialised"},
      {"unset_shared", "given an uninitialised"},
      {"read_after_write", "race at byte"},
      {"write_after_read", "race at byte"},
      {"warp_in_lockstep", "race at byte"},
      {"half_warp_sync", "race at byte"},
      {"different_values", "race at byte"},
      {"neighbouring_bytes", "race at byte"},
      {"sum_without_atomic", "race at byte"},
      {"plain_beside_atomic", "race at byte"},
      {"flag_without_fence", "race at byte"},
      {"global_write_after_read", "race at byte"},
      {"overlapping_tiles", "race at byte"},
      {"overlapping_compaction", "race at byte"},
      {"read_of_new_output", "race at byte"},
      {"read_after_flag", "race at byte"},
      {"write_after_fence", "race at byte"},
      {"divergent_barrier", "different barriers"},
      {"lane_outside_mask", "not in its own warp mask"},
      {"barrier_never_full", "deadlock"},
      {"flag_never_set", "deadlock"},
      {"failed_assertion", "the assertion `data[threadIdx.x] =="}};
  for (const auto& [name, message] : faults) {
    const Words places = marked_lines(name);
    CHECK_FALSE(places.empty());
    for (const char* seed : {"0", "1", "2", "3", "4"}) {
      const Outcome outcome = exec({faulty, name}, seed);
      const Outcome twin = exec({faulty, name, "twin"}, seed);
      INFO(name << " with seed " << seed << "\n" << outcome.err << "twin: " << twin.err);
      CHECK(outcome.status == 1);
      CHECK_THAT(outcome.err, has(message) && has(std::string("in ") + name) && has(") thread ("));
      for (const std::string& place : places) CHECK_THAT(outcome.err, has(place));
      CHECK((twin.status == 0 && twin.err.empty()));
    }
  }
}

TEST_CASE("A failed launch is a finding only if the program never asks for its error") {
  const Outcome ignored = exec({faulty, "ignored_launch"});
  CHECK(ignored.status == 1);
  CHECK_THAT(ignored.err, has("ignored launch: the launch of ignored_launch failed"));
  CHECK(exec({faulty, "ignored_launch", "twin"}).status == 0);
}

TEST_CASE("Exec gives the program's status, and 2 for what it cannot check") {
  CHECK(exec({faulty, "status"}).status == 7);
  const Outcome graph = exec({faulty, "graph"});
  CHECK(graph.status == 2);
  CHECK_THAT(graph.err, has("lacks cudaStreamBeginCapture"));
  const Outcome plain = exec({"true"});
  CHECK(plain.status == 2);
  CHECK_THAT(plain.err, has("-cudart shared"));
}

TEST_CASE("A seed varies the order of warps and blocks, and replays") {
  const auto order = [](const char* seed) { return exec({faulty, "order"}, seed).out; };
  CHECK(order("0").starts_with("0.0 0.1 0.2 0.3 1.0"));
  CHECK(order("1") != order("0"));
  CHECK(order("1") != order("2"));
  CHECK(order("1") == order("1"));
}

TEST_CASE("Ordinary CUDA C++ gives right answers and no finding") {
  for (const char* seed : {"0", "1"})
    check_features(exec({BUILD_DIR "/tests/program_features"}, seed));
}

TEST_CASE("The program that times the kernels on a GPU makes sound calls") {
  const Outcome outcome =
      exec({BUILD_DIR "/tests/time_kernels", BUILD_DIR "/lib/lockstep/builtin.so", "4096"});
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, has("copy ") && has("nonzero "));
}

TEST_CASE("Coverage tells the lines that ran from those that did not") {
  Sandbox box;
  CHECK(box.lockstep({"exec", "--lcov", "lines.info", "--", faulty, "misaligned", "twin"}).status ==
        0);
  const auto line_of = [](const char* name) { return marked_lines(name).at(0).substr(10); };
  CHECK_THAT(box.read("lines.info"),
             has("programs/faults.cu\n") && has("DA:" + line_of("misaligned") + ",1\n") &&
                 has("DA:" + line_of("after_free") + ",0\n") && !has("cuda_runtime"));
}

TEST_CASE("The default suite executes 95% of the built-in kernels' lines", "[.][long][lines]") {
  const std::string out =
      Sandbox()
          .lockstep({"coverage", "--device", "sim", "--suite", "default", "--lcov", "lines.info"})
          .out;
  CHECK(std::stod(out.substr(out.rfind('(') + 1)) >= 95);
}

TEST_CASE("A race check that is dropped for size is recorded with the result") {
  Sandbox box;
  CHECK(
      box.run({"--case", "full(shape=[40000000], value=1)", "--case", "full(shape=[400], value=1)"})
          .status == 0);
  CHECK(box.rows("SELECT verdict, detail LIKE '%too large to be checked for all races' FROM "
                 "results WHERE detail <> ''") == Words{"pass|1"});
}

TEST_CASE("The programs pass under each nvcc, also in debug builds", "[.][long][programs]") {
  for (const char* version : {"12.9", "13.0"}) {
    Sandbox box;
    INFO(version);
    for (const char* flags : {"-arch=compute_90 -O3", "-arch=compute_80 -G"})
      check_features(exec({build(box, version, "features", flags)}));
    const std::string algorithms = build(box, version, "algorithms", "-arch=compute_90 -lineinfo");
    for (const char* seed : {"0", "1"}) {
      const Outcome outcome = exec({algorithms}, seed);
      INFO(outcome.out << outcome.err);
      CHECK(outcome.status == 0);
      CHECK(std::stoi(outcome.out) >= 40);
    }
    CHECK_THAT(exec({algorithms, "sets"}).err,
               has("depends on an uninitialised") && has("set_operations.h"));
    CHECK(box.lockstep({"exec", "--no-checks", "--", algorithms, "sets"}).status == 0);
  }
}

}  // namespace lockstep::test
