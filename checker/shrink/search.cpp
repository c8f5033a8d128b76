#include "checker/shrink/search.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

#include "corpus/language/parser.hpp"
#include "corpus/suites/preview.hpp"

namespace lockstep::checker {
namespace {

// The number between them with the most trailing zero bits, since declarations and tiles ask for
// multiples of a power of two.
std::int64_t roundest_between(std::int64_t low, std::int64_t high) {
  const auto step = std::bit_floor(static_cast<std::uint64_t>(low ^ (high - 1)));
  return (high - 1) & -static_cast<std::int64_t>(step);
}

// A worker that dies says nothing of its call, so the reference is asked here.
bool is_invalid_call(const corpus::Case& test_case, const Result& result) {
  const bool has_died = result.verdict() == Verdict::crash || result.verdict() == Verdict::timeout;
  if (!has_died || result.step == 0 || test_case.element_count() > largest_replayed)
    return result.is_invalid_call;
  const auto named = corpus::values_before(test_case, result.step - 1, largest_replayed);
  return named && !corpus::outputs_of(test_case.steps[result.step - 1], *named);
}

}  // namespace

Cause Cause::of(const Result& result) {
  const Finding& first = result.findings.front();
  Cause cause{result.op, first.kind, first.cause};
  // All findings of these kinds have the same cause, so only the message tells them apart.
  if (first.kind == Verdict::accepted || first.kind == Verdict::rejected) {
    std::ranges::copy_if(first.message, std::back_inserter(cause.reason),
                         [](unsigned char letter) { return std::isalpha(letter) != 0; });
  }
  return cause;
}

Search::Search(Trials& trials, corpus::Case failing, Result result)
    : trials_(trials),
      best_(std::move(failing)),
      result_(std::move(result)),
      cause_(Cause::of(result_)),
      is_invalid_(is_invalid_call(best_, result_)),
      complexity_(Complexity::of(best_)) {}

// An edit may leave a name without its step, or a fill that does not suit its tensor.
Search::Candidate Search::as_worker_reads(const Candidate& candidate) const {
  if (!candidate) return std::nullopt;
  try {
    return corpus::parse_case(candidate->text(), 0, trials_.catalog().own_ops());
  } catch (const corpus::SyntaxError&) {
    return std::nullopt;
  }
}

Outcome Search::outcome_of(const corpus::Case& tried, const Result& result) const {
  if (result.verdict() == Verdict::skipped || is_invalid_call(tried, result) != is_invalid_)
    return Outcome::inapt;
  if (result.verdict() == Verdict::pass) return Outcome::passes;
  return Cause::of(result) == cause_ ? Outcome::fails : Outcome::differs;
}

Outcome Search::observe(const Candidate& candidate) {
  const Candidate read = as_worker_reads(candidate);
  return read ? outcome_of(*read, trials_.run(*read)) : Outcome::inapt;
}

Outcome Search::attempt(const Candidate& candidate) {
  Candidate read = as_worker_reads(candidate);
  if (!read) return Outcome::inapt;
  const Complexity complexity = Complexity::of(*read);
  if (complexity >= complexity_) return Outcome::inapt;
  const Result& result = trials_.run(*read);
  const Outcome outcome = outcome_of(*read, result);
  if (outcome != Outcome::fails) return outcome;
  best_ = std::move(*read);
  result_ = result;
  complexity_ = complexity;
  return outcome;
}

bool Search::improves(const std::function<void(corpus::Case&)>& edit) {
  corpus::Case edited = best_;
  edit(edited);
  return attempt(edited) == Outcome::fails;
}

std::vector<std::int64_t> ladder(std::int64_t end) {
  std::vector<std::int64_t> rungs{0, 1, 2, 3, 4, 5, 6, 7};
  for (std::int64_t power = 8; power < std::min(end, max_elements); power *= 2)
    rungs.insert(rungs.end(), {power, power + 1});
  std::erase_if(rungs, [&](std::int64_t rung) { return rung >= end; });
  return rungs;
}

void find_least(std::int64_t failing, const std::function<Outcome(std::int64_t)>& probe) {
  std::int64_t passing = 0;
  std::int64_t largest_apt = 0;
  const auto fails = [&](std::int64_t number) {
    const Outcome outcome = probe(number);
    if (outcome != Outcome::inapt) largest_apt = std::max(largest_apt, number);
    if (outcome == Outcome::fails) failing = number;
    return outcome == Outcome::fails;
  };
  const std::int64_t start = failing;
  for (const std::int64_t rung : ladder(failing)) {
    if (fails(rung)) break;
    passing = rung;
  }
  if (failing == start && start > 8) {
    // A valid call may need a multiple of something that is no power of two.
    for (const std::int64_t factor : {5, 3, 2}) {
      if (start % factor == 0 && fails(start / factor)) return;
    }
    if (!fails(start - 1) && largest_apt < start / 2) return;
  }
  while (failing - passing > 1) {
    const std::int64_t middle = roundest_between(passing, failing);
    if (!fails(middle)) passing = middle;
  }
}

}  // namespace lockstep::checker
