#include <fmt/format.h>

#include <algorithm>

#include "checker/system/memory.hpp"
#include "core/parallel.hpp"
#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {

TEST_CASE("A case that cannot fit is skipped with its size, and one that fits alone runs") {
  Sandbox box;
  box.write("cases.txt",
            "neg(f32[100])\nadd(f32[2000000], f32[2000000])\nadd(f32[760567127,3], f32[3])\n"
            "full(shape=[1000000000], value=1)\n");
  const Outcome outcome = box.run({"--corpus", "cases.txt", "--memory", "30MB", "--jobs", "2"});
  INFO(outcome.out << outcome.err);
  CHECK(box.rows("SELECT verdict FROM results ORDER BY case_text") ==
        Words{"pass", "skipped", "skipped", "pass"});
  CHECK_THAT(box.rows("SELECT detail FROM results WHERE case_text LIKE '%760567127%'").at(0),
             has("needs at least 9.13 GB") && has("may have 30 MB"));
}

TEST_CASE("Scratch memory and a reference's own count against the budget") {
  Sandbox box;
  box.run({"--case", "sort(u8[4000000])", "--memory", "30MB"});
  CHECK_THAT(box.rows("SELECT verdict, detail FROM results").at(0),
             has("skipped|it needs at least"));
  box.run({"--case", "unique(u8[100000000])", "--memory", "150MB"});
  CHECK_THAT(box.rows("SELECT verdict, detail FROM results WHERE run_id = 2").at(0),
             has("skipped|it needs at least"));
}

TEST_CASE("Free memory is the least that the machine and any enclosing group leave") {
  Sandbox box;
  for (const char* folder : {"proc/self", "sys/fs/cgroup/job/step", "sys/fs/cgroup/memory"})
    std::filesystem::create_directories(box / folder);
  box.write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:   8000 kB\n");
  CHECK(checker::free_memory(box / "") == 8000 << 10);

  box.write("proc/self/cgroup", "0::/job/step\n");
  box.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  box.write("sys/fs/cgroup/job/memory.max", "5000\n");
  box.write("sys/fs/cgroup/job/memory.current", "3000\n");
  box.write("sys/fs/cgroup/job/memory.stat", "anon 1\ninactive_file 500\n");
  CHECK(checker::free_memory(box / "") == 2500);

  box.write("proc/self/cgroup", "4:memory:/docker/abc\n");
  box.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "700\n");
  CHECK(checker::free_memory(box / "") == 700);
}

TEST_CASE("Pieces finish in order on any number of threads, and a failure reaches the caller") {
  set_thread_count(5);
  std::vector<std::int64_t> starts;
  for_each_piece({7, 100 * piece_size + 1}, [&](Range piece) -> InOrder {
    return [&, piece] { starts.push_back(piece.first); };
  });
  CHECK(starts.size() == 101);
  CHECK(std::ranges::is_sorted(starts));
  CHECK_THROWS_AS(for_each_piece({0, 100 * piece_size},
                                 [](Range piece) -> InOrder {
                                   if (piece.first == 40 * piece_size) throw std::range_error("");
                                   return [] {};
                                 }),
                  std::range_error);
  set_thread_count(1);
}

TEST_CASE("Tensors too large to hold are judged alike on one thread and on several") {
  for (const char* text :
       {"add(f16[4500000], f32[])", "sum(f32[4500000](fill=integers(-1,1)))", "argmin(i8[4500000])",
        "cumsum(i8[3,500000,3], axis=1)", "cummax(u8[2,20000,32], axis=1)", "var(f32[1100000])",
        "nonzero(bool[4500000](fill=mask(0.3)))",
        "masked_scatter(u8[1100000], bool[1100000], u8[1100000])",
        "index_add(i32[1100000], i32[999](fill=integers(0,1099999)), i32[999], axis=0)",
        "index_select(u8[9000,500], i32[3000](fill=integers(0,8999)), axis=0)",
        "pad(u8[1100,1000], pad=[3,2,1,5], mode=reflect)", "matmul(f16[70000,64], f16[64])"}) {
    Sandbox box;
    INFO(text);
    for (const char* jobs : {"1", "3"})
      CHECK(box.run({"--case", text, "--jobs", jobs}).status == 0);
    CHECK(box.number("SELECT count(DISTINCT digest) FROM results WHERE verdict = 'pass'") == 1);
  }
}

TEST_CASE("Wrong elements in several pieces are counted together, from the first") {
  Sandbox box;
  for (const char* jobs : {"1", "3"})
    box.run_fault("four_ulps", {"--case", "sqrt(f32[1100000](fill=constant(2)))", "--jobs", jobs});
  CHECK_THAT(box.rows("SELECT count(*), detail FROM mismatches GROUP BY detail").at(0),
             has("2|output 0 at [0]") && has("1100000 of 1100000"));
}

TEST_CASE("Lint flags malformed, repeated, small and oversized cases") {
  Sandbox box;
  box.write("cases.txt",
            "neg(u8[2147483648])\nneg(u8[2147483647])\nneg(u8[\nNEG( u8[2147483648] )\n"
            "neg(f64[2147483648])\ntile(u8[2], reps=[1073741824])\n"
            "l1_loss(f16[65536,1], f16[32768])\n");
  const Outcome plain = box.lockstep({"corpus", "lint", "cases.txt"});
  CHECK(plain.status == 1);
  CHECK_THAT(plain.out, has("cases.txt:3:8: malformed") && has("7 lines, 2 flagged") &&
                            has("cases.txt:4: duplicate of cases.txt:1"));
  CHECK_THAT(box.lockstep({"corpus", "lint", "--big", "--memory", "24GB", "cases.txt"}).out,
             has("cases.txt:2: too small") && has("cases.txt:5: too large: it needs 34.4 GB") &&
                 has("4 flagged"));
  box.write("cases.txt", "neg(u8[2147483648])\n");
  CHECK(box.lockstep({"corpus", "lint", "--big", "--memory", "5GB", "cases.txt"}).status == 0);
}

TEST_CASE("Scale gives the smallest valid case past the limit") {
  Sandbox box;
  for (const auto& [small, big] :
       {std::pair("add(u8[4,6], u8[6])", "add(u8[357913942,6], u8[6])"),
        {"add(u8[5], u8[5])", "add(u8[2147483648], u8[2147483648])"},
        {"split(u8[6], count=3)", "split(u8[2147483649], count=3)"},
        {"reshape(u8[4,6], shape=[4,2,3])", "reshape(u8[357913942,6], shape=[357913942,2,3])"},
        {"nonzero(bool[2,20])", "nonzero(bool[107374183,20])"},
        {"neg(u8[9000000000])", "neg(u8[2147483648])"}}) {
    CHECK(box.lockstep({"corpus", "scale", small}).out == std::string(big) + "\n");
  }
  const Outcome fixed = box.lockstep({"corpus", "scale", "neg(u8[])"});
  CHECK(fixed.status == 1);
  CHECK_THAT(fixed.err, has("no change of one size"));
}

TEST_CASE("The big suite fits a narrow kernel, and any op that is named") {
  Sandbox box;
  CHECK_THAT(box.lockstep({"list", "cases", "--suite", "big", "--op", "exp"}).out,
             has("4294967296") || has("1073741824"));
  const std::string library = BUILD_DIR "/examples/nonzero_ptx.so";
  box.run({"--target", library, "--suite", "big", "--memory", "1MB"});
  CHECK(box.rows("SELECT count(*), min(detail LIKE 'it needs at least%') FROM results WHERE "
                 "case_text LIKE 'nonzero(f32%'") == Words{"12|1"});
}

TEST_CASE("The default suite passes the faults of big tensors") {
  for (const char* fault : {"index_in_32_bits", "count_in_32_bits", "stride_wraps"})
    CHECK(Sandbox().run_fault(fault, {"--op", "neg"}).status == 0);
}

TEST_CASE("The big suite catches each 32-bit fault at its sizes, and passes the twin",
          "[.][long][big]") {
  for (const auto& [fault, sizes] :
       {std::pair("index_in_32_bits", "2147483656 4294967294 4294967296 4294967304"),
        {"count_in_32_bits", "4294967296 4294967304"},
        {"stride_wraps", "2147483646"},
        {"stride_wraps:twin", ""}}) {
    Sandbox box;
    const Outcome outcome = box.run_fault(fault, {"--suite", "big", "--op", "neg", "--no-shrink"});
    INFO(fault << outcome.out);
    CHECK(box.number("SELECT count(*) FROM results WHERE verdict <> 'skipped'") == 6);
    CHECK(
        box.rows("SELECT coalesce(group_concat(substr(case_text, 8, 10), ' ' ORDER BY case_text), "
                 "'') FROM mismatches") == Words{sizes});
  }
}

}  // namespace lockstep::test
