// The simulator against answers that an H100 gave. docs/gpu.md says how they are recorded.
#include <fmt/format.h>

#include <fstream>

#include "core/hash.hpp"
#include "simulator/ptx_run.hpp"
#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {

TEST_CASE("Each instruction that the simulator has gives the hardware's bits") {
  std::ifstream answers(SOURCE_DIR "/tests/hardware/instructions.txt");
  int compared = 0;
  for (std::string line; std::getline(answers, line);) {
    INFO(line);
    try {
      std::uint64_t digest = 0;
      for (const std::uint64_t word : run_ptx(line.substr(17), 1024))
        digest = (digest ^ digest >> 32 ^ word) * 0x9e3779b97f4a7c15;
      CHECK(hash_text(digest) == line.substr(0, 16));
      ++compared;
    } catch (const std::exception& error) {
      CHECK_THAT(error.what(), has("lacks the instruction"));
    }
  }
  CHECK(compared >= 600);
}

TEST_CASE("The built-in kernels give the hardware's verdicts, and its bits where they are exact") {
  Sandbox box;
  CHECK(box.run({}).status == 0);
  const Outcome counts = box.shell(
      "tar -xzf '" SOURCE_DIR
      "/tests/hardware/h100.tar.gz'\n"
      "lockstep query --format csv 'SELECT case_id, verdict, iif(exact, digest, NULL) AS digest "
      "FROM results' > own.csv\n"
      R"(awk -F, 'NR == FNR { verdict[$1] = $2; digest[$1] = $3; next }
           $1 in verdict { ++common }
           $1 in verdict && (verdict[$1] != $2 || (digest[$1] != $3 && digest[$1] && $3))
           END { print (common > FNR / 2 ? "enough" : "too few") }' answers.csv own.csv)");
  CHECK(counts.out == "enough\n");
}

}  // namespace lockstep::test
