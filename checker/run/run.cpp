#include "checker/run/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "checker/judge/accuracy.hpp"
#include "checker/report/progress.hpp"
#include "checker/report/summary.hpp"
#include "checker/report/text.hpp"
#include "checker/run/pool.hpp"
#include "checker/run/result_writer.hpp"
#include "checker/run/stored_plan.hpp"
#include "checker/system/interrupt.hpp"
#include "checker/system/secrets.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "db/recorder.hpp"
#include "db/results.hpp"

namespace lockstep::checker {
namespace {

// What the library says of itself comes first.
Provenance combined(Provenance loaded, const PreparedTarget& target) {
  auto& [build, toolchain, device] = loaded;
  const std::string& asked_for = target.toolchain.cuda_compiler;
  if (!asked_for.empty() && !toolchain.cuda_compiler.empty() &&
      toolchain.cuda_compiler != asked_for) {
    throw LoadFailure(
        fmt::format("the build used {}, not {}: its command must take the compiler from $CUDACXX",
                    toolchain.cuda_compiler, asked_for));
  }
  build.target = target.build.target;
  if (build.commit.empty())
    std::tie(build.commit, build.dirty) = std::tie(target.build.commit, target.build.dirty);
  if (toolchain.cuda_compiler.empty()) toolchain.cuda_compiler = asked_for;
  toolchain.name = target.toolchain.name;
  toolchain.flag_set = target.toolchain.flag_set;
  if (toolchain.flags.find(target.toolchain.flags) == std::string::npos) {
    toolchain.flags += (toolchain.flags.empty() ? "" : " ") + target.toolchain.flags;
  }
  return loaded;
}

// A wheel may be named by its URL.
Provenance for_record(Provenance provenance) {
  for (std::string* text :
       {&provenance.build.target, &provenance.toolchain.name, &provenance.toolchain.flags})
    *text = without_credentials(*text);
  return provenance;
}

// Shards may run on different GPUs of one architecture.
std::string fingerprint_of(const db::Run& run, const Selection& selection, const StoredPlan& plan) {
  const auto& [build, toolchain, device] = run.provenance;
  const std::string identity =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", build.binary_hash, build.commit,
                  toolchain.text(), device.name.starts_with("sim"), device.architecture, run.label,
                  run.shards, run.cell.name, run.lockstep_version);
  Hasher hasher;
  hasher.add(std::as_bytes(std::span(identity)));
  hasher.add(std::as_bytes(std::span(&selection.repeat, 1)));
  for (const std::string& text : selection.accuracies) hasher.add(std::as_bytes(std::span(text)));
  const std::uint64_t ids = plan.hash_of_added_ids();
  hasher.add(std::as_bytes(std::span(&ids, 1)));
  return hash_text(hasher.value());
}

// Such ops get no cases, which would only be skipped.
void print_undeclared(const Selection& selection, const corpus::Catalog& catalog) {
  const auto count = std::ranges::count_if(reference::all_ops(), [&](const reference::Op& op) {
    return catalog.positions_of(op).empty();
  });
  if (count > 0 && selection.ops.empty() &&
      selection.sources().back().kind == Selection::Source::Kind::suite)
    fmt::println("Left out: {} that the target does not declare", counted(count, "op"));
}

void check_cases(Pool& pool, StoredPlan& plan, db::Recorder& recorder) {
  Progress progress(plan.size());
  ResultWriter writer(recorder, plan.size());
  const auto record = [&](db::Entry entry) {
    progress.count(entry.result.verdict());
    writer.add(std::move(entry));
  };
  const auto goes_on = [&] {
    progress.show();
    writer.keep_up();
    return !was_interrupted();
  };
  while (goes_on()) {
    std::optional<Slice> slice = plan.next_slice();
    if (!slice) break;
    for (db::Entry& entry : slice->settled) record(std::move(entry));
    pool.run(
        slice->cases,
        [&](const PlannedCase& planned, Result result) {
          record({planned.text, planned.elements, planned.source, std::move(result)});
        },
        goes_on, [&] { writer.wait(); });
  }
  writer.close();
}

}  // namespace

std::int64_t perform_run(const RunOptions& options, const PreparedTarget& target) {
  const Shard shard = Shard::parse(options.shard);
  db::Run run{.label = without_credentials(options.label),
              .provenance = for_record({target.build, target.toolchain, {options.device}}),
              .selection = options.selection.json(),
              .cell = options.cell,
              .build_error = without_secrets(target.build_error),
              .lockstep_version = std::string(version())};
  if (!target.source) {
    db::Database database(options.database, db::Database::Access::create);
    db::Recorder recorder(database, run, 1, false);
    recorder.finish({});
    return recorder.run_id();
  }

  Pool pool({*target.source, DeviceChoice::parse(options.device), options.chunk,
             options.selection.repeat, options.selection.accuracies},
            static_cast<int>(options.jobs), Pool::Seconds(options.timeout_seconds), options.memory);
  const corpus::Catalog catalog = pool.catalog();
  Accuracy::parse_all(options.selection.accuracies, catalog.own_ops());
  StoredPlan plan;
  set_thread_count(pool.cores());
  store_plan(options.selection, catalog, options.database, plan, [&] { pool.start_all(); });
  run.planned = plan.size();
  run.provenance = for_record(combined(pool.provenance(), target));
  run.shards = shard.count;
  run.fingerprint = fingerprint_of(run, options.selection, plan);
  if (!options.required_fingerprint.empty() && run.fingerprint != options.required_fingerprint) {
    throw std::runtime_error("the run cannot be resumed: its build, device or cases have changed");
  }
  plan.keep_share(shard);

  db::Database database(options.database, db::Database::Access::create);
  catch_interrupts();
  db::Recorder recorder(database, run, shard.number, options.resume);
  if (!options.is_quiet) print_heading(run.provenance, plan.size());
  print_undeclared(options.selection, catalog);
  for (const std::string& text : options.selection.accuracies)
    fmt::println("With the stated accuracy {:?}", text);
  for (auto lines = plan.next_lines(); !lines.empty(); lines = plan.next_lines())
    recorder.add_lines(lines);
  if (options.resume) {
    const std::int64_t all = plan.size();
    plan.remove_if([&](std::uint64_t id) {
      return db::read_verdict(database, recorder.run_id(), id).has_value();
    });
    fmt::print(stderr, "Run {} has {} of them already.\n", recorder.run_id(), all - plan.size());
  }
  check_cases(pool, plan, recorder);
  return recorder.run_id();
}

}  // namespace lockstep::checker
