#include "checker/system/secrets.hpp"

#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {

TEST_CASE("A URL loses its user and password, and nothing else") {
  using checker::without_credentials;
  CHECK(without_credentials("a https://me:p@ss@x.invalid/a@b ssh://t@y.invalid") ==
        "a https://x.invalid/a@b ssh://y.invalid");
  CHECK(without_credentials("https://x.invalid me@y.invalid") == "https://x.invalid me@y.invalid");
}

TEST_CASE("No environment variable or credential of a remote reaches the database") {
  Sandbox box;
  box.write("lockstep.toml",
            "[targets.loud]\nlibrary = 'a.so'\n"
            "build = 'git remote -v; env | grep PLANTED; echo \"$PLANTED_TOKEN\"; false'\n");
  box.write("leak.cpp", R"cpp(#include <cstdlib>
#include <lockstep/lockstep.hpp>
                              LOCKSTEP_OP("neg") {
                                throw std::runtime_error(std::getenv("PLANTED_NOTE"));
                              }
  )cpp");
  box.shell(
      "git init -q . && git remote add origin https://me:hunter2@git.invalid/a.git\n"
      "git -c user.name=test -c user.email=test@example.invalid commit --allow-empty -qm start\n"
      "lockstep run --target loud --label \"$(git remote get-url origin)\" || true\n"
      "lockstep run --target leak.cpp --case 'neg(f32[1])'",
      {{"PLANTED_TOKEN", "hunter3"},
       {"PLANTED_NOTE", "something about hunter4"},
       {"PLANTED_SHORT", "hunter5"}});
  CHECK_THAT(box.rows("SELECT build_error FROM runs WHERE run_id = 1").at(0),
             has("https://git.invalid/a.git") && has("$PLANTED_TOKEN"));
  CHECK_THAT(box.rows("SELECT detail FROM results").at(0), has("failed: $PLANTED_NOTE"));
  CHECK(box.read("lockstep.db").find("hunter") == std::string::npos);
}

}  // namespace lockstep::test
