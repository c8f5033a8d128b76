#include <fmt/format.h>

#include "core/hash.hpp"
#include "support/catch.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

const Environment faulty{{"LOCKSTEP_FAULT", "no_bf16_kernel"}};
const std::string run =
    "lockstep run --device sim --op add,cast,l1_loss,multiply,nonzero,split,sum,where --target '" +
    faults + "' ";

Words results_of(Sandbox& box, const std::string& run_id) {
  return box.rows(
      "SELECT case_id, verdict, digest, worst_error, detail FROM results WHERE run_id = " + run_id +
      " ORDER BY 1");
}

void check_kills(int kills) {
  Sandbox whole;
  whole.shell(run, faulty);
  const Words expected = results_of(whole, "1");
  for (int kill = 0; kill < kills;) {
    Sandbox box;
    for (bool was_killed = true; was_killed;) {
      const double delay =
          kill < kills ? static_cast<double>(random_bits(9, kill) % 900 + 1) / 1000 : 500;
      was_killed =
          box.shell(fmt::format("timeout -s KILL {} {} --resume", delay, run), faulty).status > 2;
      kill += was_killed ? 1 : 0;
      if (exists(box / "lockstep.db")) REQUIRE(box.rows("PRAGMA integrity_check") == Words{"ok"});
    }
    CHECK(box.rows("SELECT run_id, finished_at NOT NULL FROM runs") == Words{"1|1"});
    CHECK((results_of(box, "1") == expected));
    CHECK(box.number("SELECT sum(cases) FROM totals") == std::ssize(expected));
  }
}

}  // namespace

TEST_CASE("A run that is killed and resumed equals an uninterrupted one") { check_kills(5); }
TEST_CASE("Fifty kills lose nothing", "[.][long]") { check_kills(50); }

TEST_CASE(
    "Resuming with no other option recalls the interrupted run, unless its build has changed") {
  Sandbox box;
  box.write("kernels.so", box.read(faults));
  box.run({"--target", "kernels.so", "--suite", "smoke", "--label", "night", "--seed", "3"},
          faulty);
  const Words expected = results_of(box, "1");
  box.rows("UPDATE parts SET finished_at = NULL");
  box.rows("DELETE FROM outcomes WHERE op = 'sum'");
  CHECK(box.lockstep({"gate"}).status == 2);

  box.write("kernels.so", box.read(faults) + "changed");
  CHECK_THAT(box.lockstep({"run", "--resume"}, faulty).err, has("cannot be resumed"));
  box.write("kernels.so", box.read(faults));
  box.lockstep({"run", "--resume"}, faulty);
  CHECK(box.rows("SELECT run_id, label, finished_at NOT NULL FROM runs") == Words{"1|night|1"});
  CHECK((results_of(box, "1") == expected));
}

TEST_CASE("Four even shards merge into one whole run, once") {
  Sandbox box;
  box.shell("for i in 1 2 3 4; do " + run + "--shard $i/4 --db $i.db || true; done", faulty);
  CHECK(box.lockstep({"merge", "3.db", "1.db", "4.db"}).status == 0);
  const Outcome partial = box.lockstep({"gate"});
  CHECK(partial.status == 2);
  CHECK_THAT(partial.out, has("shard 2 of 4"));

  box.lockstep({"merge", "1.db", "2.db"});
  const std::string merged = box.read("lockstep.db");
  CHECK_THAT(box.lockstep({"merge", "1.db", "2.db", "3.db", "4.db", "lockstep.db"}).out,
             has("4.db: 0 new runs, 0 new results"));
  CHECK((box.read("lockstep.db") == merged));
  CHECK(box.lockstep({"gate"}).status == 1);

  box.shell(run, faulty);
  CHECK((results_of(box, "1") == results_of(box, "2")));
  const Words counted = box.rows(
      "SELECT run, op, dtype, verdict, count(*), sum(invalid_call), max(worst_error) FROM outcomes "
      "GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4");
  CHECK((box.rows("SELECT * FROM totals ORDER BY 1, 2, 3, 4") == counted));
  const auto share = [&](const char* file) {
    const std::string out = box.lockstep({"query", "--db", file, "--format", "csv",
                                          "SELECT sum(elements + 4000) n FROM results"})
                                .out;
    return std::stod(out.substr(2));
  };
  CHECK(std::abs(share("1.db") / share("4.db") - 1) < 0.01);
  for (const char* shard : {"0/4", "5/4", "1", "1/4x", "1/999999"})
    CHECK(box.run({"--shard", shard}).status == 2);
}

TEST_CASE("Merging brings a run up to date, and leaves the latest run the latest") {
  Sandbox box;
  box.run({"--db", "old.db", "--suite", "smoke", "--label", "old"});
  box.write("lockstep.db", box.read("old.db"));
  box.rows("UPDATE parts SET finished_at = NULL");
  box.rows("DELETE FROM outcomes WHERE op = 'sum'");
  box.run({"--db", "new.db", "--case", "sum(f32[1])", "--label", "new"});
  box.lockstep({"merge", "--db", "new.db", "lockstep.db", "old.db"});
  CHECK_THAT(box.lockstep({"show", "--db", "new.db"}).out, has("label     new"));
  CHECK(box.lockstep({"gate", "--db", "new.db", "old", "--baseline", "new"}).status == 0);
  CHECK_THAT(box.lockstep({"diff", "old.db", "new.db:old"}).out, has("no longer checked: 0"));

  box.write("notes.db", "not a database, though long enough to be taken for one");
  CHECK(box.lockstep({"merge", "--db", "out.db", "old.db", "notes.db"}).status == 2);
  CHECK_FALSE(exists(box / "out.db"));
}

TEST_CASE("Several runs and shards write to one new database at once") {
  Sandbox box;
  const Outcome outcome = box.shell(
      "for i in 1 2 3; do lockstep run --device sim --suite smoke --seed $i & pids=\"$pids $!\"\n"
      "lockstep run --device sim --op add,cast --shard $i/3 & pids=\"$pids $!\"; done\n"
      "for pid in $pids; do wait $pid; done");
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  CHECK(box.rows("SELECT count(*), count(finished_at) FROM runs") == Words{"4|4"});
  CHECK(box.number("SELECT count(*) FROM results") == box.number("SELECT sum(planned) FROM runs"));
}

TEST_CASE("A full disk is a clear error, and the run resumes when there is room") {
  Sandbox box;
  box.run({"--suite", "smoke", "--op", "sum"});
  const Words earlier = results_of(box, "1");
  const Outcome full = box.shell("ulimit -f 500; lockstep run --device sim --op add,cast,nonzero");
  CHECK(full.status == 2);
  CHECK_THAT(full.err, has("cannot write to lockstep.db"));
  CHECK(box.rows("PRAGMA integrity_check") == Words{"ok"});
  CHECK((results_of(box, "1") == earlier));
  CHECK(box.lockstep({"run", "--resume"}).status == 0);
  CHECK(box.rows("SELECT count(*), count(finished_at) FROM runs") == Words{"2|2"});
}

TEST_CASE("prune keeps the latest runs of each series, and those that are young") {
  Sandbox box;
  box.lockstep({"run", "--device", "sim:sm_80", "--case", "sum(f32[1])"});
  for (const char* text : {"sum(f32[2])", "sum(f32[3])", "sum(f32[4])"}) box.run({"--case", text});
  CHECK(box.lockstep({"prune"}).status == 2);
  CHECK(box.lockstep({"prune", "--keep", "1", "--dry-run"}).out == "Would delete 2 runs: 2 3\n");
  box.rows("UPDATE run_records SET started_at = '2001-01-01T00:00:00.000Z' WHERE id < 3");
  CHECK(box.lockstep({"prune", "--keep", "1", "--older-than", "30"}).out == "Deleted 1 run: 2\n");
  CHECK(box.rows("SELECT text FROM cases ORDER BY 1") ==
        Words{"sum(f32[1])", "sum(f32[3])", "sum(f32[4])"});
  CHECK(box.rows("PRAGMA foreign_key_check").empty());
  CHECK(box.lockstep({"prune", "--older-than", "30"}).out == "Deleted 1 run: 1\n");
}

}  // namespace lockstep::test
