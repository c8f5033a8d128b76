#include <fstream>
#include <sstream>

#include "corpus/suites/suite.hpp"
#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

std::string page(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(SOURCE_DIR "/" + path).rdbuf();
  return text.str();
}

// The contents of a page's code blocks in one language, joined.
std::string blocks(const std::string& text, const std::string& language, const char* end = "") {
  const std::string opening = "```" + language + "\n";
  std::string all;
  for (std::size_t at = 0; (at = text.find(opening, at)) != std::string::npos;) {
    at += opening.size();
    all += text.substr(at, text.find("```", at) - at) + end;
  }
  return all;
}

}  // namespace

TEST_CASE("The commands in the manual succeed") {
  for (const char* name : {"big-tensors", "commands", "database", "gate", "history", "installation",
                           "long-runs", "shrink-and-fuzz", "targets"}) {
    Sandbox box;
    box.run({"--case", "sum(f32[1])"});
    const std::string script = blocks(page(std::string("docs/") + name + ".md"), "sh");
    const Outcome outcome = box.shell(script);
    INFO(name << ": " << outcome.err);
    CHECK_FALSE(script.empty());
    CHECK(outcome.status == 0);
  }
}

TEST_CASE("Each query in the manual finds rows in a database with a flaky divergence") {
  Sandbox box;
  for (const char* fault : {"empty_rejected:twin", "empty_rejected"})
    box.run_fault(fault, {"--suite", "smoke"});
  std::istringstream queries(blocks(page("docs/queries.md"), "sql", ";"));
  int count = 0;
  for (std::string sql; std::getline(queries, sql, ';'); ++count) {
    const Outcome outcome = box.lockstep({"query", "--format", "json", sql});
    INFO(sql << outcome.err);
    CHECK_THAT(outcome.out, has("{"));
  }
  CHECK(count >= 8);
}

TEST_CASE("The TOML files in the manual are valid") {
  Sandbox box;
  box.write("known.toml", blocks(page("docs/gate.md"), "toml"));
  CHECK(box.run({"--case", "sum(f32[1])", "--known", "known.toml"}).status == 0);
  box.write("lockstep.toml", blocks(page("docs/toolchains.md"), "toml"));
  CHECK_THAT(box.lockstep({"matrix", "--flags", "other"}).err,
             has("--flags other matches no cell"));
}

TEST_CASE("The cases in the manual pass") {
  Sandbox box;
  box.write("cases.txt", blocks(page("docs/cases.md"), "text"));
  CHECK_THAT(box.run({"--corpus", "cases.txt"}).out, has("8 passed (1 by refusing"));
}

TEST_CASE("The declarations in the manual get cases") {
  std::istringstream lines(blocks(page("docs/declarations.md"), "text"));
  int count = 0;
  for (std::string line; std::getline(lines, line); ++count) {
    INFO(line);
    corpus::Catalog catalog({&line, 1}, true);
    catalog.use_device(false);
    CHECK_NOTHROW(
        corpus::generate_suite(corpus::find_suite("coverage"), catalog, {}, [](auto&) {}));
  }
  CHECK(count > 8);
}

TEST_CASE("The manual's tables are what `list` prints") {
  Sandbox box;
  for (const char* what : {"ops", "fills", "layouts", "suites"}) {
    const Outcome table = box.lockstep({"list", what, "--format", "markdown"});
    CHECK(table.status == 0);
    CHECK_THAT(page("docs/cases.md"), has("\n" + table.out + "\n"));
  }
}

TEST_CASE("The README's example prints what it shows") {
  Sandbox box;
  std::filesystem::create_directory_symlink(BUILD_DIR, box / "build");
  const std::string session = blocks(page("README.md"), "console");
  const std::size_t end_of_command = session.find('\n');
  CHECK(box.shell(session.substr(2, end_of_command - 2)).out == session.substr(end_of_command + 1));
}

}  // namespace lockstep::test
