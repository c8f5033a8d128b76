#include "checker/run/result_writer.hpp"

#include <utility>

#include "checker/system/secrets.hpp"

namespace lockstep::checker {
namespace {

// The most work that a kill can lose.
constexpr std::chrono::milliseconds commit_interval(500);

// Each commit rewrites much of the index of cases.
constexpr std::int64_t large_batch = 1 << 15;

// No worker has anything to do while the last results are written, so near the end they go in as
// they come. Doing so all along would keep other runs out of the database.
constexpr std::int64_t closing_results = 3 << 14;
constexpr std::int64_t small_batch = 1024;

}  // namespace

void ResultWriter::add(db::Entry entry) {
  for (Finding& finding : entry.result.findings) finding.message = without_secrets(finding.message);
  batch_.push_back(std::move(entry));
  has_uncommitted_ = true;
  --left_;
}

void ResultWriter::keep_up() {
  using Then = db::Database::Then;
  if (background_.is_busy() && std::ssize(batch_) < large_batch) return;
  wait();
  if (std::ssize(batch_) >= large_batch ||
      (has_uncommitted_ && Clock::now() - last_commit_ >= commit_interval)) {
    start(Then::commit);
    has_uncommitted_ = false;
    last_commit_ = Clock::now();
  } else if (left_ <= closing_results && std::ssize(batch_) >= small_batch) {
    start(Then::stay_open);
  }
}

void ResultWriter::start(db::Database::Then then) {
  const std::size_t size = batch_.size();
  background_.start(
      [this, then, entries = std::exchange(batch_, {})] { recorder_.add(entries, then); });
  batch_.reserve(size + small_batch);
}

void ResultWriter::close() {
  wait();
  left_ == 0 ? recorder_.finish(batch_) : recorder_.add(batch_);
}

}  // namespace lockstep::checker
