#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

// The drivers are compiled as one program, since each run of nvcc takes seconds.
void compile_drivers(Sandbox& box, const Words& folders, const std::string& target) {
  std::string source = "#include <lockstep/replay.hpp>\n";
  std::string calls;
  for (const std::string& folder : folders) {
    source += "#define main " + folder + "\n#include \"" + folder + "/driver.cu\"\n#undef main\n";
    calls += "if (std::string(argv[1]) == \"" + folder + "\") return " + folder + "(argc, argv);\n";
  }
  box.write("all.cu", source + "int main(int argc, char** argv) {\n" + calls + "return 3;\n}\n");
  // A sanitized target needs libraries of the compiler's.
  const std::string libraries = std::filesystem::path(HOST_COMPILER).parent_path() / "../lib";
  const Outcome built = box.execute({NVCC, "-ccbin", HOST_COMPILER, "-cudart=shared",
                                     "-arch=compute_75", "-Xlinker=-rpath-link=" + libraries, "-I",
                                     folders.front(), "all.cu", target, "-o", "driver"});
  INFO(built.out << built.err);
  REQUIRE(built.status == 0);
}

Outcome drive(Sandbox& box, const std::string& folder, const std::string& fault) {
  return box.execute({"./driver", folder},
                     {{"LD_PRELOAD", BUILD_DIR "/lib/lockstep/simulator/libcudart.so.13"},
                      {"LOCKSTEP_FAULT", fault}});
}

}  // namespace

TEST_CASE("A driver fails on the faulty kernel and passes on its twin, without Lockstep") {
  struct Written {
    std::string fault;
    std::string text;
    std::string complaint;
  };
  const Written all[] = {
      {"storage_order", "nonzero(bf16[9,35](layout=transposed))", "elements wrong"},
      {"tile_edge", "nonzero(bool[1024](fill=ones, layout=reversed))", "expected i64[1024,1]"},
      {"four_ulps", "sqrt(f32[9,35](fill=special, layout=padded))", "elements wrong"},
      {"misaligned_vector", "add(f32[8], f32[8](layout=misaligned))", "CUDA reports"},
      {"input_overwritten", "add(f32[9], f32[9])", "the call changed input 0"},
      {"tile_interleaves", "m = neg(f32[2,5]); tile(m, reps=[1,4])", "elements wrong"},
      {"sections_unchecked", "split(f16[5], sections=[2])", "invalid, but succeeded"},
      {"bf16_as_f16", R"(cast(f32[2](file="a\*/??/.npy"), dtype=bf16))", "expected bf16[2]"}};
  Sandbox box;
  Words folders;
  for (const Written& written : all) {
    if (written.fault == "bf16_as_f16") {
      // A path that would end a comment or a string, to a file that a driver's folder holds.
      box.run({"--case", "neg(f32[2])"});
      box.lockstep({"show", "neg(f32[2])", "--driver", "first"});
      box.shell(R"(mkdir -p 'a\*/??'; cp first/input_0.npy 'a\*/??/.npy')");
    }
    INFO(written.fault);
    REQUIRE(box.run_fault(written.fault, {"--case", written.text, "--no-shrink"}).status == 1);
    const Outcome shown = box.lockstep({"show", written.text, "--driver", written.fault},
                                       {{"LOCKSTEP_FAULT", written.fault}});
    INFO(shown.err);
    REQUIRE(shown.status == 0);
    folders.push_back(written.fault);
  }
  compile_drivers(box, folders, faults);
  for (const Written& written : all) {
    const Outcome faulty = drive(box, written.fault, written.fault);
    const Outcome twin = drive(box, written.fault, written.fault + ":twin");
    INFO(faulty.out << faulty.err << twin.out << twin.err);
    CHECK(faulty.status == 1);
    CHECK_THAT(faulty.out, has(written.complaint));
    CHECK(twin.status == 0);
  }
  CHECK_THAT(drive(box, "bf16_as_f16", "bf16_as_f16").out, has(R"(a\*/??/.npy)"));
  std::filesystem::remove(box / "four_ulps/input_0.npy");
  CHECK(drive(box, "four_ulps", "four_ulps").status == 2);
}

}  // namespace lockstep::test
