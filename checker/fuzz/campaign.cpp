#include "checker/fuzz/campaign.hpp"

#include <algorithm>
#include <utility>

#include "checker/fuzz/corpus_file.hpp"
#include "checker/judge/accuracy.hpp"
#include "checker/report/summary.hpp"
#include "checker/report/text.hpp"
#include "checker/report/wording.hpp"
#include "checker/shrink/recorded.hpp"
#include "checker/shrink/search.hpp"
#include "checker/shrink/shrink.hpp"
#include "checker/system/interrupt.hpp"
#include "corpus/fuzz/fuzzer.hpp"
#include "corpus/language/parser.hpp"

namespace lockstep::checker {
namespace {

using namespace std::chrono_literals;
using Clock = Trials::Clock;

// Two batches are all that is ever held: the one that runs, and the one being drawn.
constexpr std::size_t batch_size = 4096;

// Drawing goes on while workers run, but must not keep them waiting for more cases.
constexpr auto drawing_turn = 10ms;

constexpr std::size_t most_skip_causes = 12;
constexpr auto progress_interval = 5s;

// The groups of the last batch are found when the time is up, and share this much more.
constexpr Pool::Seconds overtime = 2s;

class Campaign {
 public:
  Campaign(const FuzzOptions& options, const PreparedTarget& target)
      : options_(options),
        selection_(options.run.selection),
        bench_(Bench::of(target, options.run)),
        pool_(bench_.setup, static_cast<int>(options.run.jobs), bench_.timeout, bench_.memory),
        catalog_(pool_.catalog()),
        fuzzer_(catalog_, selection_.ops, selection_.dtypes, selection_.seed),
        run_(as_run(target, pool_.provenance().device, options.run)) {
    Accuracy::parse_all(selection_.accuracies, catalog_.own_ops());
  }

  ExitStatus perform() {
    catch_interrupts();
    fmt::println("{}", printable(fmt::format("On {}: random cases of {}, from seed {}",
                                             device_text(run_.provenance.device),
                                             run_.provenance.build.target, selection_.seed)));
    std::fflush(stdout);
    while (goes_on()) {
      draw_until(Clock::now() + 10 * drawing_turn);
      if (next_.empty()) break;
      check(std::exchange(next_, {}));
    }
    print_totals();
    if (tally_.diverged > 0) return something_diverged;
    const bool is_sure = tally_.errors == 0 && tally_.passed > 0 && !was_interrupted();
    return is_sure ? nothing_diverged : could_not_check;
  }

 private:
  struct Found {
    std::string title;
    std::int64_t cases = 0;
  };

  [[nodiscard]] Pool::Seconds time_left() const {
    if (options_.seconds == 0) return Pool::Seconds::max();
    return Pool::Seconds(options_.seconds) - (Clock::now() - start_);
  }

  [[nodiscard]] bool goes_on() const { return !was_interrupted() && time_left() > 0s; }
  [[nodiscard]] bool can_draw() const { return options_.count == 0 || drawn_ < options_.count; }

  void draw_until(Clock::time_point end) {
    while (can_draw() && (next_.empty() || (next_.size() < batch_size && Clock::now() < end))) {
      const corpus::Case drawn = fuzzer_.draw(drawn_++);
      PlannedCase planned{.text = drawn.text(), .elements = drawn.element_count()};
      planned.id = corpus::case_id(planned.text);
      next_.push_back(std::move(planned));
    }
  }

  void check(const Plan& batch) {
    // In the order drawn, so that the first of a group does not depend on which worker is quicker.
    std::map<const PlannedCase*, Result> failures;
    pool_.run(
        batch,
        [&](const PlannedCase& planned, Result result) {
          tally_.add({.verdict = result.verdict(),
                      .cases = 1,
                      .invalid_calls = result.is_invalid_call ? 1 : 0});
          if (result.verdict() == Verdict::skipped) count_skip(result.findings.front().cause);
          if (is_failure(result)) failures.emplace(&planned, std::move(result));
        },
        [&] {
          draw_until(Clock::now() + drawing_turn);
          show_progress();
          return goes_on();
        });
    for (const auto& [planned, result] : failures) {
      Cause group = Cause::of(result);
      group.reason.clear();  // as in a run's summary; a target's messages may never repeat
      Found& found = groups_[group];
      if (found.cases++ > 0) continue;
      found.title = cause_title(result);
      report(*planned, result);
    }
  }

  void report(const PlannedCase& planned, const Result& result) {
    Shrunk shrunk{{.case_text = planned.text, .result = result}};
    if (!was_interrupted() && time_left() > -overtime) {
      if (!trials_) trials_.emplace(bench_);
      trials_->allow(std::min(Pool::Seconds(options_.shrink_seconds), time_left() + overtime));
      shrunk = shrink(*trials_, corpus::parse_case(planned.text, 0, trials_->catalog().own_ops()),
                      result);
    }
    fmt::print("\n{}\n", printable(cause_title(result)));
    print_field("from", planned.text);
    print_result(run_, shrunk.entry);
    print_notes(shrunk);
    std::fflush(stdout);
    if (append_case(options_.corpus, shrunk.entry.case_text, cause_title(result),
                    catalog_.own_ops()))
      ++appended_;
  }

  void count_skip(const std::string& cause) {
    ++skips_[skips_.size() < most_skip_causes || skips_.contains(cause) ? cause : "other reasons"];
  }

  void show_progress() {
    if (Clock::now() - last_shown_ < progress_interval) return;
    last_shown_ = Clock::now();
    fmt::print(stderr, "{}, {} diverged, {} s\n", counted(tally_.all(), "case"), tally_.diverged,
               (last_shown_ - start_) / 1s);
  }

  void print_totals() const {
    if (!groups_.empty()) fmt::print("\n");
    for (const auto& [cause, found] : groups_)
      fmt::println("{} in {}", printable(found.title), counted(found.cases, "case"));
    for (const auto& [cause, cases] : skips_)
      fmt::println("Skipped {}: {}", counted(cases, "case"), printable(cause));
    fmt::println("{} in {:.1f} s{}: {}", counted(tally_.all(), "case"),
                 Pool::Seconds(Clock::now() - start_).count(),
                 was_interrupted() ? ", then interrupted" : "", tally_text(tally_));
    if (!groups_.empty())
      fmt::println("Added {} to {}", counted(appended_, "new case"), printable(options_.corpus));
  }

  const FuzzOptions& options_;
  const Selection& selection_;
  Bench bench_;
  Pool pool_;
  corpus::Catalog catalog_;
  corpus::Fuzzer fuzzer_;
  db::Run run_;
  std::optional<Trials> trials_;  // apart from the pool, whose workers a single case would end

  Clock::time_point start_ = Clock::now();
  Clock::time_point last_shown_ = start_;
  Plan next_;
  std::int64_t drawn_ = 0;
  std::int64_t appended_ = 0;
  db::Tally tally_;
  std::map<Cause, Found> groups_;
  std::map<std::string, std::int64_t> skips_;
};

}  // namespace

ExitStatus fuzz(const FuzzOptions& options, const PreparedTarget& target) {
  require_appendable(options.corpus);
  return Campaign(options, target).perform();
}

}  // namespace lockstep::checker
