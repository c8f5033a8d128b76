#include "checker/review/review.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "checker/review/changes.hpp"
#include "checker/run/selection.hpp"
#include "corpus/language/parser.hpp"

namespace lockstep::checker {
namespace {

// Tells whether a run's selection should have given it a case that its baseline had.
class Scope {
 public:
  Scope(const db::Run& run, const db::Run& baseline)
      : selection_(Selection::from_json(run.selection)) {
    const Selection old = Selection::from_json(baseline.selection);
    has_same_seed = old.seed == selection_.seed;
    for (const Selection::Source& source : old.sources()) {
      is_shared_.push_back(std::ranges::count(selection_.sources(), source) > 0);
    }
  }

  [[nodiscard]] bool includes(const db::Entry& old) const {
    if (!has_same_seed || !is_shared_.at(old.source)) return false;
    try {
      return selection_.keeps(corpus::parse_case(old.case_text));
    } catch (const corpus::SyntaxError&) {
      // Of an op that a target defined.
      const auto keeps = [](const std::vector<std::string>& names, const std::string& name) {
        return names.empty() || std::ranges::count(names, name) > 0;
      };
      return keeps(selection_.ops, old.result.op) && keeps(selection_.dtypes, old.result.dtype);
    }
  }

  bool has_same_seed;

 private:
  Selection selection_;
  std::vector<bool> is_shared_;
};

class Reviewer {
 public:
  explicit Reviewer(Review& review) : review_(review), database_(review.set.open()) {}

  void add_run(std::size_t position) {
    const db::Run& run = review_.set.runs[position];
    review_.totals.push_back(db::totals(database_, run.id));
    if (run.build_error.empty() && run.unfinished_shards.empty() &&
        db::tally(review_.totals.back()).checked() == 0) {
      review_.gaps.push_back(fmt::format("No case was checked in {}.", run_name(run)));
    }
    applicable_.clear();
    if (review_.policy.known) {
      for (const Known& known : *review_.policy.known) {
        if (known.covers(run.provenance)) applicable_.push_back(&known);
      }
    }
    note_exercised(review_.totals.back());

    const db::Run* baseline = find_baseline(run);
    db::Entries before;
    if (baseline != nullptr) {
      db::Database old = review_.policy.baseline->open();
      if (db::are_same_run(database_, run, old, *baseline)) {
        throw std::runtime_error(fmt::format("{} cannot be its own baseline", run_name(run)));
      }
      before = db::all_entries(old, baseline->id);
      add_absent(position, *baseline, before, db::case_ids(database_, run.id));
    }
    db::for_each_not_passed(database_, run.id, [&](db::Entry entry) {
      const Standing standing =
          standing_of(entry.result, db::find_entry(before, entry.result.case_id));
      add(position, std::move(entry), standing);
    });
  }

  // A matrix's cells are chosen by hand, but those of `coverage` are the target's own devices or
  // modes.
  void add_lost_cells() {
    const RunSet& set = review_.set;
    const std::optional<RunSet>& baseline = review_.policy.baseline;
    if (!baseline || !set.is_matrix || set.runs.empty()) return;
    for (const db::Run& old : baseline->runs) {
      if (!old.cell.is_of_coverage() || !set.runs.front().cell.is_of_coverage() ||
          std::ranges::count(set.runs.front().cell.all, old.cell.name) > 0)
        continue;
      db::Database database = baseline->open();
      add_absent(0, old, db::all_entries(database, old.id), {});
    }
  }

  void finish() {
    for (auto& [key, group] : groups_) {
      std::ranges::stable_sort(group.items, is_smaller, &Group::Item::entry);
      if (review_.set.is_matrix && !review_.set.runs.front().cell.is_of_coverage() &&
          is_divergence(group.result().verdict()))
        group.follows = what_it_follows(review_, group);
      review_.groups.push_back(std::move(group));
    }
    if (review_.policy.known) {
      const std::vector<std::string> ops = review_.ops();
      for (const Known& known : *review_.policy.known) {
        if (const auto stray = known.stray_op(ops))
          review_.notes.push_back(
              fmt::format("In the known entry at {}, no op matches '{}'.", known.place, *stray));
      }
    }
    for (const Known* known : exercised_) {
      if (matched_.contains(known)) continue;
      review_.notes.push_back(fmt::format("The known entry at {} no longer fails here: {}",
                                          known->place, known->reason));
    }
  }

 private:
  const db::Run* find_baseline(const db::Run& run) {
    if (!review_.policy.baseline) return nullptr;
    const db::Run* baseline = review_.policy.baseline->counterpart(run);
    if (baseline != nullptr) return baseline;
    const std::string lack = fmt::format(
        "The baseline has no cell like {}, so every divergence of it is new.", run_name(run));
    (review_.set.is_matrix ? review_.notes : review_.gaps).push_back(lack);
    return nullptr;
  }

  void note_exercised(const db::Totals& totals) {
    for (const Known* known : applicable_) {
      for (const db::Total& total : totals) {
        if (!known->covers(total.op, total.dtype)) continue;
        if (is_checked(total.verdict)) exercised_.insert(known);
        if (total.verdict != Verdict::pass && known->covers(total.verdict)) matched_.insert(known);
      }
    }
  }

  static Standing standing_of(const Result& result, const db::Entry* before) {
    if (before == nullptr) return Standing::fresh;
    if (fail_alike(before->result, result)) return Standing::in_baseline;
    return !is_checked(result.verdict()) && is_checked(before->result.verdict()) ? Standing::lost
                                                                                 : Standing::fresh;
  }

  void add_absent(std::size_t position, const db::Run& baseline, const db::Entries& before,
                  const std::unordered_set<std::uint64_t>& present) {
    const db::Run& run = review_.set.runs[position];
    const Scope scope(run, baseline);
    if (!scope.has_same_seed) {
      review_.notes.push_back(fmt::format(
          "The baseline of {} has another seed, so few of their cases match.", run_name(run)));
    }
    // An unfinished run is a gap already, and lacks cases for that reason.
    if (!run.unfinished_shards.empty() || !run.build_error.empty()) return;
    for (const db::Entry& old : before) {
      if (present.contains(old.result.case_id) || !is_checked(old.result.verdict()) ||
          !scope.includes(old))
        continue;
      db::Entry absent{old.case_text,
                       old.elements,
                       0,
                       {old.result.case_id, old.result.step, old.result.op, old.result.dtype}};
      absent.result.findings = {
          {Verdict::skipped, "not run", "the baseline checked this case, and this run lacks it"}};
      add(position, std::move(absent), Standing::lost);
    }
  }

  void add(std::size_t position, db::Entry entry, Standing standing) {
    const Result& result = entry.result;
    const auto found = std::ranges::find_if(applicable_, [&](const Known* known) {
      return known->covers(result.op, result.dtype) && known->covers(result.verdict());
    });
    const Known* excuse = found != applicable_.end() ? *found : nullptr;
    if (excuse != nullptr) {
      standing = Standing::known;
      matched_.insert(excuse);
    }
    const Key key{standing, result.op, result.verdict(), result.findings.front().cause, excuse};
    Group& group = groups_.try_emplace(key, Group{standing, excuse}).first->second;
    if (!review_.policy.lists_skips && !group.items.empty() &&
        result.verdict() == Verdict::skipped && !group.fails_gate()) {
      ++group.unlisted;
    } else {
      group.items.push_back({std::move(entry), position});
    }
  }

  using Key = std::tuple<Standing, std::string, Verdict, std::string, const Known*>;

  Review& review_;
  db::Database database_;
  std::map<Key, Group> groups_;
  std::vector<const Known*> applicable_;  // to the run in hand
  std::set<const Known*> exercised_;
  std::set<const Known*> matched_;
};

}  // namespace

bool Group::fails_gate() const {
  return standing == Standing::lost ||
         (standing == Standing::fresh && result().verdict() != Verdict::skipped);
}

Review::Review(RunSet runs, Policy rules)
    : set(std::move(runs)), policy(std::move(rules)), gaps(set.gaps(policy.own_shard)) {
  // What an unfinished baseline lacks could be lost unseen. A cell that it lacks is only new.
  if (policy.baseline) {
    RunSet used = *policy.baseline;
    used.missing_cells.clear();
    std::erase_if(used.runs, [](const db::Run& run) { return !run.build_error.empty(); });
    for (const std::string& gap : used.gaps()) gaps.push_back("In the baseline: " + gap);
  }
  Reviewer reviewer(*this);
  for (std::size_t position = 0; position < set.runs.size(); ++position) reviewer.add_run(position);
  reviewer.add_lost_cells();
  reviewer.finish();
}

db::Tally Review::tally() const {
  db::Tally sum;
  for (const db::Totals& of_run : totals) {
    for (const db::Total& total : of_run) sum.add(total);
  }
  return sum;
}

std::vector<std::string> Review::ops() const {
  std::set<std::string> names;
  for (const db::Totals& of_run : totals) {
    for (const db::Total& total : of_run) {
      if (total.verdict != Verdict::skipped) names.insert(total.op);
    }
  }
  return {names.begin(), names.end()};
}

ExitStatus Review::status() const {
  if (!gaps.empty()) return could_not_check;
  ExitStatus worst = nothing_diverged;
  for (const Group& group : groups) {
    if (!group.fails_gate()) continue;
    if (group.result().verdict() != Verdict::error) return something_diverged;
    worst = could_not_check;
  }
  return worst;
}

}  // namespace lockstep::checker
