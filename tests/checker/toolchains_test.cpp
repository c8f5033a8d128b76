#include <fmt/format.h>

#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

const std::string subnormal = "nonzero(f32[2](values=[1e-40,1]))";

// A git repository with the example kernel. `flushing` is a compiler that loses subnormals.
void make_project(Sandbox& box, const std::string& more_config = "") {
  box.write("nonzero.cu", box.read(SOURCE_DIR "/examples/unchecked_launch/nonzero.cu"));
  box.write("flushing", "#!/bin/sh\nexec '" NVCC "' -ftz=true \"$@\"\n");
  box.write("lockstep.toml", R"(
[targets.mine]
build = '$CUDACXX -shared -Xcompiler=-fPIC -cudart shared -arch=compute_75 -I"$LOCKSTEP_INCLUDE" nonzero.cu -o "$LOCKSTEP_BUILD_DIR/mine.so"'
library = "mine.so"
[toolchains]
good = { nvcc = ")" NVCC R"(", host_compiler = ")" HOST_COMPILER R"(" }
flushing = { nvcc = "./flushing", host_compiler = ")" HOST_COMPILER "\" }\n" +
                                 more_config);
  box.shell(
      "chmod +x flushing; git init -q .; git config user.name test; git config user.email "
      "test@example.invalid\n"
      "git add .; git commit -qm start");
}

}  // namespace

TEST_CASE("Cells from two machines merge into one matrix, which says what a divergence follows") {
  Sandbox box;
  make_project(box,
               "[matrix]\ntarget = 'mine'\ndevices = ['sim:sm_80', 'sim:sm_90']\n"
               "[flags]\nplain = {}\nfast = { nvcc = '--use_fast_math', toolchains = 'good' }\n");
  const auto matrix = [&](Words options) {
    options.insert(options.begin(), {"matrix", "--case", subnormal});
    return box.lockstep(options);
  };
  const Outcome plain = matrix({"--db", "a.db", "--toolchain", "good", "--flags", "plain"});
  INFO(plain.out << plain.err);
  CHECK(plain.status == 0);
  CHECK_THAT(matrix({"--db", "b.db", "--toolchain", "good"}).out,
             has("follows the toolchain's flags fast") && has("1 diverged"));
  box.lockstep({"merge", "a.db", "b.db"});
  for (const char* command : {"gate", "report"}) {
    const Outcome outcome = box.lockstep({command});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.out, has("The cell flushing/plain/sim:sm") && has("has no run"));
  }

  matrix({"--db", "c.db", "--toolchain", "flushing"});
  box.lockstep({"merge", "c.db"});
  const Outcome whole = box.lockstep({"gate"});
  CHECK(whole.status == 1);
  CHECK_THAT(whole.out, has("follows the toolchain and flags flushing/plain, good/fast"));
  CHECK_THAT(box.lockstep({"diff", "good/plain", "good/fast"}).out, has("adds --use_fast_math"));
  CHECK(box.lockstep({"gate", "--write-known", "known.toml"}).status == 0);
  CHECK_THAT(box.read("known.toml"), has("toolchain = \"good/fast\""));
  CHECK(matrix({"--toolchain", "newest"}).status == 2);

  // As if only one device had the fault.
  box.rows(
      "DELETE FROM findings WHERE run IN (SELECT run_id FROM runs WHERE device = 'sim:sm_80')");
  box.rows(
      "UPDATE outcomes SET verdict = 'pass' WHERE run IN (SELECT run_id FROM runs WHERE device = "
      "'sim:sm_80')");
  CHECK_THAT(box.lockstep({"gate"}).out, has("follows toolchain and device together"));
  box.rows(
      "UPDATE outcomes SET verdict = 'shape' WHERE run IN (SELECT run_id FROM runs WHERE device = "
      "'sim:sm_90')");
  box.rows(
      "INSERT OR IGNORE INTO findings SELECT run, case_number, 0, 'shape', 'wrong shape', '', '' "
      "FROM outcomes WHERE verdict = 'shape'");
  CHECK_THAT(box.lockstep({"gate"}).out, has("follows the device sim:sm_90"));
}

TEST_CASE("A failed build is recorded, and a cell without its GPU is left open") {
  Sandbox box;
  make_project(box,
               "[matrix]\ntarget = 'mine'\ndevices = ['sim', 'gpu:9999']\n[flags]\nplain = {}\nodd "
               "= { nvcc = '--no-such-flag' }\n");
  const Outcome outcome = box.lockstep({"matrix", "--toolchain", "good", "--case", subnormal});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.out, has("no build") && has("no-such-flag") &&
                              has("The cell good/plain/gpu:9999 has no run"));
  CHECK(box.rows("SELECT cell FROM runs WHERE build_error = ''") == Words{"good/plain/sim"});
  CHECK(box.rows("SELECT DISTINCT flag_set, length(git_commit) FROM runs WHERE build_error LIKE "
                 "'%no-such-flag%'") == Words{"odd|40"});
}

TEST_CASE("A slip in lockstep.toml is named with its place") {
  Sandbox box;
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "or [toolchains] in lockstep.toml"},
           {"[toolchain.a]\nconda = '12.1'", "lockstep.toml:1:2: unknown key 'toolchain'"},
           {"[toolchains.12.1]\nconda = '12.1'", "a name with a dot needs quotes"},
           {"[toolchains.a]\nconda = 12.1", ":2:9: conda must be text in quotes"},
           {"[toolchains.a]\nconda = '12; rm'", "conda is a CUDA version"},
           {"[toolchains.a]", "either conda or nvcc"},
           {"[toolchains.'a/b']\nnvcc = 'x'", "may have only"},
           {"[flags.a]\ntoolchains = ['b']", "there is no toolchain b"},
           {"[matrix]\ndevices = ['tpu']", ":2:11: unknown device"},
           {"[matrix]\ntarget = 'mine'", "there is no target mine"},
           {"[targets.a]\nbuild = 'make'\nlibrary = '../a.so'", "within $LOCKSTEP_BUILD_DIR"}}) {
    box.write("lockstep.toml", text);
    const Outcome outcome = box.lockstep({"matrix"});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has(message));
  }
}

TEST_CASE("Among 16 commits, gate fails from the faulty one on, and bisect names it") {
  Sandbox box;
  make_project(box);
  box.shell(
      "for i in $(seq 2 16); do echo $i > notes\n"
      "case $i in 8) echo oops >> nonzero.cu ;; 10) sed -i '$d' nonzero.cu ;;\n"
      "11) sed -i 's/offset] != 0/offset] > 0/' nonzero.cu ;; esac\n"
      "git add notes; git commit -qam \"Change $i\"; git tag c$i; done");
  const std::string target = "--target mine --toolchain good --device sim";
  const auto gate_at = [&](const char* tag) {
    return box
        .shell(fmt::format("git checkout -q {}; lockstep run {} --suite smoke --op nonzero --case "
                           "'nonzero(f32[9])' || true\n"
                           "lockstep gate --baseline 1",
                           tag, target))
        .status;
  };
  gate_at("c2");
  CHECK(gate_at("c10") == 0);
  CHECK(gate_at("c11") == 1);
  const std::string faulty = box.shell("printf %s $(git rev-parse c11)").out;
  CHECK_THAT(box.lockstep({"diff", "1", faulty.substr(0, 8)}).out,
             has(" -> " + faulty.substr(0, 12)));

  const Outcome found = box.shell("git checkout -q c16; echo mine > notes; lockstep bisect " +
                                  target + " --good c2~ --case 'nonzero(f32[9])'");
  INFO(found.err);
  CHECK(found.status == 0);
  CHECK(found.out.ends_with("The first bad commit is " + faulty + " Change 11\n"));
  CHECK_THAT(found.err, has("is skipped"));
  CHECK(box.shell("git describe --tags; git worktree list | wc -l; cat notes").out ==
        "c16\n1\nmine\n");
  CHECK_THAT(
      box.shell("lockstep bisect " + target + " --good c2 --bad c3 --case 'nonzero(f32[9])'").err,
      has("must diverge on c3"));
}

TEST_CASE("bisect finds the first bad toolchain, or says which it could not try") {
  Sandbox box;
  make_project(box, "broken = { nvcc = './absent' }\n");
  const auto bisect = [&](const char* toolchains) {
    return box.lockstep({"bisect", "--target", "mine", "--device", "sim", "--case", subnormal,
                         "--toolchains", toolchains});
  };
  CHECK(bisect("good,flushing,broken,flushing")
            .out.ends_with("The first bad toolchain is flushing\n"));
  const Outcome unsure = bisect("good,broken,flushing");
  CHECK(unsure.status == 2);
  CHECK_THAT(unsure.out, has("one of:\n  broken\n  flushing\n"));
}

TEST_CASE("The built-in kernels pass under four nvcc versions, and not with fast math",
          "[.][long]") {
  Sandbox box;
  box.write("lockstep.toml", box.read(SOURCE_DIR "/lockstep.toml"));
  const Outcome outcome = box.lockstep({"matrix"});
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 1);
  CHECK(box.number("SELECT count(DISTINCT cuda_compiler) FROM runs WHERE build_error = ''") == 4);
  CHECK(box.rows("SELECT DISTINCT cell, toolchain LIKE '%--use_fast_math' FROM results JOIN runs "
                 "USING (run_id, toolchain) "
                 "WHERE verdict <> 'pass'") == Words{"13.0/fast-math/sim|1"});
  CHECK_THAT(box.lockstep({"diff", "13.0/plain", "13.0/fast-math"}).out,
             has("adds --use_fast_math"));
}

}  // namespace lockstep::test
