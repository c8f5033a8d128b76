#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {

TEST_CASE("A terminal gets colour, unless NO_COLOR is set") {
  Sandbox box;
  const auto on_terminal = [&](const char* no_color) {
    return box
        .shell(
            "script -qec \"lockstep run --device sim --case 'sum(f32[3])'\" /dev/null </dev/null",
            {{"NO_COLOR", no_color}, {"TERM", "xterm"}})
        .out;
  };
  CHECK_THAT(on_terminal(""), has("\x1b[32m1 passed"));
  CHECK_THAT(on_terminal("1"), has("1 passed") && !has("\x1b[32m"));
  CHECK_THAT(box.run({"--case", "sum(f32[3])"}).out, !has("\x1b"));
}

TEST_CASE("Bash completes commands, options and their values") {
  Sandbox box;
  const auto complete = [&](const std::string& words) {
    return box
        .shell("source <(lockstep completion bash); COMP_WORDS=(lockstep " + words +
               "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _lockstep || true; printf %s "
               "\"${COMPREPLY[*]}\"")
        .out;
  };
  CHECK(complete("sh") == "show shrink");
  CHECK(complete("run --resume --sh") == "--shard --shrink-time");
  CHECK(complete("run --op nonz") == "nonzero");
  CHECK(complete("query --format c") == "csv");
  CHECK(complete("list su") == "suites");
  CHECK(complete("run --corpus ''").empty());
}

TEST_CASE("Each command's help has an example of it") {
  Sandbox box;
  const Outcome outcome = box.shell(
      "for name in $(lockstep completion fish | awk '/use_subcommand/ { print $8 }'); do\n"
      "  lockstep $name --help | grep -A9 EXAMPLES | grep -q \"lockstep $name\"; echo $name; done");
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, has("run\n") && has("prune\n"));
  CHECK_THAT(box.lockstep({"--version"}).out, has("lockstep 0."));
}

}  // namespace lockstep::test
