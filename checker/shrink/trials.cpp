#include "checker/shrink/trials.hpp"

#include "checker/judge/accuracy.hpp"
#include "checker/system/interrupt.hpp"

namespace lockstep::checker {

bool is_failure(const Result& result) {
  return is_divergence(result.verdict()) || result.verdict() == Verdict::error;
}

Bench Bench::of(const PreparedTarget& target, const RunOptions& options) {
  if (!target.source) throw std::runtime_error(target.build_error);
  return {{*target.source, DeviceChoice::parse(options.device), options.chunk,
           options.selection.repeat, options.selection.accuracies},
          Pool::Seconds(options.timeout_seconds),
          options.memory};
}

Trials::Trials(Bench bench)
    : bench_(std::move(bench)),
      pool_(std::in_place, bench_.setup, 1, bench_.timeout, bench_.memory),
      catalog_(pool_->catalog()),
      provenance_(pool_->provenance()) {
  Accuracy::parse_all(bench_.setup.accuracies, catalog_.own_ops());
}

void Trials::allow(Pool::Seconds time) {
  deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(time);
  results_.clear();
}

bool Trials::goes_on() const { return !was_interrupted() && Clock::now() < deadline_; }

const Result& Trials::run(const corpus::Case& test_case) {
  PlannedCase planned{.text = test_case.text(), .elements = test_case.element_count()};
  planned.id = corpus::case_id(planned.text);
  if (const auto known = results_.find(planned.id); known != results_.end()) return known->second;
  if (!goes_on()) throw Stopped();
  if (!pool_) pool_.emplace(bench_.setup, 1, bench_.timeout, bench_.memory);
  pool_->run(
      {&planned, 1},
      [&](const PlannedCase& /*planned*/, Result result) {
        results_[planned.id] = std::move(result);
      },
      [&] { return goes_on(); });
  if (results_.contains(planned.id)) return results_[planned.id];
  pool_.reset();  // its worker is still busy with the case
  throw Stopped();
}

}  // namespace lockstep::checker
