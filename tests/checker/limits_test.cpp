// Input past a limit is refused before it is read whole, so these run within a cap on memory.
#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

std::string repeated(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

}  // namespace

TEST_CASE("Input past each stated limit is refused, with the limit", "[capped]") {
  Sandbox box;
  box.write("steps.txt", repeated("neg(f32[1]); ", 256) + "neg(f32[1])");
  box.write("rank.txt", "neg(f32[" + repeated("1,", 16) + "1])");
  box.write("nested.txt", "paddle.abs(" + repeated("list[", 100'000));
  box.write("arrays.toml", "known = " + repeated("[", 100'000));
  box.write("keys.toml", repeated("a.", 1'000'000) + "a = 1");
  const std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (5000000000,), }\n";
  box.write("huge.npy",
            std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header);
  for (const auto& [command, message] : std::vector<std::pair<std::string, std::string>>{
           {"run --corpus /dev/zero", "/dev/zero:1:1048577: the line is longer than 1 MiB"},
           {"run --corpus <(yes 'no case')", ":10:"},
           {"run --corpus steps.txt", "256"},
           {"run --corpus rank.txt", "16"},
           {"run --corpus nested.txt", "brackets nest at most 32 deep"},
           {"run --case 'neg(f32[99999999,99999999])'", "2^48"},
           {R"(run --case 'neg(u8[5000000000](file="huge.npy"))')", "larger than 4 GiB"},
           {"run --known /dev/zero", "larger than 16 MiB"},
           {"run --known arrays.toml", "maximum nested value depth of 256"},
           {"matrix --config keys.toml", "keys.toml:1:1: a line may have at most 1024 dots"}}) {
    const Outcome outcome = box.shell("ulimit -v 400000; lockstep " + command + " 2>&1");
    INFO(command);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.out, has(message));
  }
}

}  // namespace lockstep::test
