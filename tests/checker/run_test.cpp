#include <fmt/format.h>

#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {

TEST_CASE("The default suite passes, with the same results for any jobs, chunks and vectors") {
  Sandbox box;
  const Outcome first = box.run({"--jobs", "1"});
  INFO(first.out << first.err);
  CHECK(first.status == 0);
  CHECK(box.run({"--jobs", "3", "--chunk", "251"}, {{"LOCKSTEP_NO_AVX512", "1"}}).status == 0);
  const auto results = [&](const std::string& run) {
    return box.rows("SELECT case_id, verdict, digest, worst_error FROM results WHERE run_id = " +
                    run + " ORDER BY 1");
  };
  CHECK(box.number("SELECT count(*) FROM results WHERE run_id = 1 AND verdict = 'pass'") >= 50000);
  CHECK(box.number("SELECT count(*) FROM results WHERE verdict <> 'pass'") == 0);
  CHECK((results("1") == results("2")));
}

TEST_CASE("Attention whose scores are held in parts gives right answers") {
  Sandbox box;
  CHECK(box.run({"--case", "attention(f32[2100,1], f32[2100,1], f32[2100,1], is_causal=true)",
                 "--case",
                 "attention(f32[6,900,1], f32[2,900,1], f32[2,900,1], f32[900](fill=hidden))"})
            .status == 0);
}

TEST_CASE("A run records its build, toolchain and device, and says that it was simulated") {
  Sandbox box;
  const Outcome outcome =
      box.lockstep({"run", "--device", "sim:sm_80", "--label", "it's", "--case", "sum(f16[9])"});
  CHECK(outcome.out.starts_with("On sim:sm_80 (the simulator, not a GPU): 1 case of builtin\n"));
  CHECK(box.rows("SELECT label, target, length(build_id), device, op, dtype, case_text, verdict, "
                 "length(digest), microseconds > 0 FROM results") ==
        Words{"it's|builtin|16|sim:sm_80|sum|f16|sum(f16[9])|pass|16|1"});
  CHECK_THAT(box.rows("SELECT cuda_compiler, host_compiler, flags, architectures FROM runs").at(0),
             has("nvcc 1") && has("|gcc 1") && has("-O3") && has("compute_75"));
}

TEST_CASE("A library without a stamp takes the commit of the checkout that holds it") {
  Sandbox box;
  const Outcome setup =
      box.shell("git init -q . && cp '" BUILD_DIR
                "/examples/nonzero_ptx.so' . && echo 1 > notes && git add notes\n"
                "git -c user.name=test -c user.email=test@example.invalid commit -qm start\n"
                "lockstep run --device sim --target nonzero_ptx.so --case 'nonzero(f32[1])' >&2 && "
                "echo 2 > notes\n"
                "lockstep run --device sim --target nonzero_ptx.so --case 'nonzero(f32[1])' >&2\n"
                "printf %s $(git rev-parse HEAD)");
  CHECK(box.rows("SELECT git_commit, git_dirty FROM runs") ==
        Words{setup.out + "|0", setup.out + "|1"});
}

TEST_CASE("The printed command repeats a divergence") {
  Sandbox box;
  const std::string out = box.run_fault("negative_zero", {"--op", "nonzero", "--seed", "4"}).out;
  const std::size_t start = out.find("lockstep run");
  const Outcome again = box.shell(out.substr(start, out.find('\n', start) - start),
                                  {{"LOCKSTEP_FAULT", "negative_zero"}});
  CHECK(again.status == 1);
  CHECK(box.number("SELECT count(*) FROM mismatches WHERE case_id IN (SELECT case_id FROM results "
                   "WHERE run_id = 2)") == 2);
}

TEST_CASE("Cases come from files, texts and IDs, once each") {
  Sandbox box;
  box.write("mine.txt", "sum(f32[3]) # one\nSUM( f32[3] )\nadd(f16[2], i8[2])\n");
  CHECK(box.run({"--corpus", "mine.txt", "--case", "mean(f64[2])"}).status == 0);
  CHECK(box.number("SELECT count(*) FROM results") == 3);
  CHECK(
      box.run({"--case", box.rows("SELECT case_id FROM results WHERE op = 'add'").at(0)}).status ==
      0);
  CHECK(box.run({"--corpus", "mine.txt", "--dtype", "I8"}).status == 0);
  CHECK(box.rows("SELECT op FROM results WHERE run_id > 1") == Words{"add", "add"});

  const std::string listed =
      box.lockstep({"list", "cases", "--suite", "smoke", "--op", "tile", "--format", "csv"}).out;
  CHECK(box.run({"--db", "new.db", "--case", listed.substr(listed.find('\n') + 1, 16)}).status ==
        0);
}

TEST_CASE("What cannot be checked exits 2, says why, and records nothing") {
  Sandbox box;
  box.write("bad.txt", "sum(f32[3])\n\nsum(f32[3)\n");
  box.write("empty.txt", "# nothing\n");
  for (const auto& [arguments, message] : std::vector<std::pair<Words, std::string>>{
           {{"--corpus", "bad.txt"}, "bad.txt:3:10: expected ',' or ']', but found ')'"},
           {{"--corpus", "empty.txt"}, "no cases"},
           {{"--corpus", "absent.txt"}, "No such file"},
           {{"--case", "sum("}, "column 5"},
           {{"--case", "0123456789abcdef"}, "has the ID"},
           {{"--op", "sum,nonzer"}, "--op nonzer matches no case"},
           {{"--case", "sum(f32[3])", "--dtype", "f16"}, "--dtype f16 matches no case"},
           {{"--suite", "huge"}, "unknown suite"},
           {{"--device", "tpu"}, "unknown device"},
           {{"--device", "sim:sm_12"}, "does not know sm_12"},
           {{"--device", "gpu:9999"}, "there is no GPU"},
           {{"--target", "./bad.txt"}, "not a shared library"},
           {{"--target", "absent.so"}, "there is no target"},
           {{"--jobs", "0"}, "--jobs"},
           {{"--frobnicate"}, "--frobnicate"}}) {
    Words command{"run"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const Outcome outcome = box.lockstep(command);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has(message));
  }
  CHECK(box.lockstep({"run", "--device", "gpu"}, {{"CUDA_VISIBLE_DEVICES", ""}}).status == 2);
  CHECK_FALSE(std::filesystem::exists(box / "lockstep.db"));
}

TEST_CASE("A run that only skips is no success") {
  Sandbox box;
  const Outcome outcome = box.run({"--case", "nonzero(f64[100000000000000])"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.out, has("not enough memory") && has("No case was checked"));
}

TEST_CASE("A crash or a hang amid quick cases is blamed on its own case, and loses no other") {
  for (const auto& [fault, culprit, verdict] :
       {std::tuple("exit", "reshape(f32[0], shape=[0,1])", "crash"),
        {"endless_loop", "nonzero(bool[300000])", "timeout"}}) {
    std::string cases;
    for (int size = 1; size <= 200; ++size) {
      cases += fmt::format("nonzero(i8[{}])\n", size);
      if (size == 90) cases += fmt::format("{}\n", culprit);
    }
    Sandbox box;
    box.write("cases.txt", cases);
    box.run_fault(fault, {"--corpus", "cases.txt", "--jobs", "1", "--timeout", "1", "--no-shrink"});
    CHECK(box.rows("SELECT case_text, verdict FROM results WHERE verdict <> 'pass'") ==
          Words{fmt::format("{}|{}", culprit, verdict)});
    CHECK(box.number("SELECT count(*) FROM results") == 201);
  }
}

TEST_CASE("An interrupted run keeps its results, is unfinished, and leaves no worker") {
  for (const std::string signal : {"TERM", "KILL"}) {
    Sandbox box;
    const Outcome outcome = box.shell("lockstep run --device sim --jobs 2 --target '" + faults +
                                          "' --op nonzero & run=$!\n"
                                          "until lockstep query 'SELECT verdict FROM results' 2>&1 "
                                          "| grep -q pass; do sleep 0.05; done\n"
                                          "workers=$(cat /proc/$run/task/$run/children); kill -" +
                                          signal +
                                          " $run\n"
                                          "wait $run || echo status $?\n"
                                          "for pid in $workers; do while grep -qs 'State:.[RS]' "
                                          "/proc/$pid/status; do sleep 0.05; done; echo gone; done",
                                      {{"LOCKSTEP_FAULT", "endless_loop"}});
    CHECK_THAT(outcome.out,
               has(signal == "TERM" ? "status 2\ngone\ngone" : "status 137\ngone\ngone"));
    CHECK_THAT(box.lockstep({"show"}).out, has("run 1 is unfinished"));
    CHECK(box.number("SELECT count(*) FROM results") > 0);
  }
}

TEST_CASE("Ctrl-C leaves no process, temporary file or shared memory behind") {
  Sandbox box;
  // With job control, the run has a process group of its own, as at a terminal.
  const Outcome outcome =
      box.shell("set -m; mkdir tmp; TMPDIR=$PWD/tmp lockstep run --device sim --target '" + faults +
                    "' --op nonzero & run=$!\n"
                    "until lockstep query 'SELECT verdict FROM results' 2>&1 | grep -q pass; do "
                    "sleep 0.05; done\n"
                    "grep -c /dev/shm /proc/$run/maps || true; kill -INT -- -$run; wait $run || "
                    "echo status $?\n"
                    "kill -0 -- -$run 2>/dev/null || echo gone; ls -A tmp",
                {{"LOCKSTEP_FAULT", "endless_loop"}});
  CHECK(outcome.out.starts_with("On sim"));
  CHECK_THAT(outcome.out, has("\n0\n") && has("run 1 is unfinished"));
  CHECK(outcome.out.ends_with("status 2\ngone\n"));
}

TEST_CASE("The GPU check lists the cases on which two devices differ") {
  Sandbox box;
  const Outcome same = box.shell(
      "lockstep-gpu-check --device sim:sm_86 --suite smoke && tar -tzf gpu-check/result.tar.gz");
  CHECK(same.status == 0);
  CHECK_THAT(same.out, has("the simulator: 0.") && has("summary.json"));
  CHECK_THAT(box.read("gpu-check/summary.json"), has("\"device\":\"sim:sm_86\""));

  // A wrapper plants a fault in the first of the two runs only.
  box.write("lockstep",
            "#!/bin/sh\ncase $* in *hardware*) LOCKSTEP_FAULT=tile_interleaves ;; esac\nexec '" +
                program + "' \"$@\"\n");
  const Outcome different = box.shell(
      "chmod +x lockstep; cp '" + program +
          "-gpu-check' .; ./lockstep-gpu-check --out two --device sim --op tile --target '" +
          faults + "'",
      {{"LOCKSTEP_FAULT", "tile_interleaves:twin"}});
  CHECK(different.status == 1);
  CHECK_THAT(box.read("two/differences.csv"), has(",value,pass,"));
  CHECK(box.shell("lockstep-gpu-check --out none", {{"CUDA_VISIBLE_DEVICES", ""}}).status == 2);
}

}  // namespace lockstep::test
