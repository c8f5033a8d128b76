#include "simulator/machine/scheduler.hpp"

#include <algorithm>

namespace lockstep::sim {
namespace {

// More than any GPU holds at once.
constexpr std::size_t max_resident_blocks = 8192;

// A wait that counts its turns never repeats itself, so it is suspected after this many rounds.
constexpr std::uint64_t patience = 32;

}  // namespace

BlockQueue::BlockQueue(const Launch& launch, std::size_t takers)
    : end_(launch.shape.blocks()), share_(std::clamp<std::uint64_t>(end_ / takers / 16, 1, 64)) {}

BlockQueue::Share BlockQueue::take() {
  const std::uint64_t first = next_.fetch_add(share_);
  return {first, std::clamp(end_.load(), first, first + share_)};
}

void BlockQueue::stop_at(std::uint64_t block) {
  for (std::uint64_t end = end_; block < end && !end_.compare_exchange_weak(end, block);) {
  }
}

Scheduler::Scheduler(const Launch& launch, BlockQueue& queue, FilePool& files,
                     RaceDetector* detector)
    : launch_(launch), queue_(queue), files_(files), detector_(detector) {
  files.idle.clear();
  for (RegisterFile& file : files.all) files.idle.push_back(&file);
}

void Scheduler::run() noexcept {
  try {
    while (!resident_.empty() || admit()) give_turns();
  } catch (...) {
    failure = std::current_exception();
    failed_turn = current_;
    queue_.stop_at(current_);
  }
}

bool Scheduler::admit() {
  if (share_.first == share_.end) {
    share_ = queue_.take();
    if (std::uint64_t* progress = launch_.settings.progress;
        progress != nullptr && resident_.empty())
      std::atomic_ref(*progress).fetch_add(1, std::memory_order_relaxed);
  }
  if (share_.first == share_.end || resident_.size() == max_resident_blocks) return false;
  current_ = share_.first++;
  if (!spare_) spare_ = std::make_unique<Block>(launch_, files_, detector_, reports);
  spare_->start(current_, resident_.empty());
  resident_.push_back(std::move(spare_));
  fingerprints_.clear();
  return true;
}

void Scheduler::give_turns() {
  const bool are_several = resident_.size() > 1;
  bool has_polled = false;
  bool has_moved = false;
  for (std::unique_ptr<Block>& block : resident_) {
    if (are_several && detector_ != nullptr) detector_->ordering.resume(block->order);
    const bool has_ended = block->run();
    has_polled = has_polled || block->polls > 0;
    has_moved = has_moved || has_ended || block->has_written;
    if (has_ended) spare_ = std::move(block);
  }
  std::erase(resident_, nullptr);
  if (are_several && resident_.size() == 1 && detector_ != nullptr)
    detector_->ordering.resume(resident_.front()->order);
  if (has_moved) fingerprints_.clear();
  if (!has_polled || resident_.empty()) return;

  const bool repeats = !has_moved && is_stuck();
  if (!repeats && ++polling_rounds_ % (has_moved ? patience * patience : patience) != 0) return;
  // Doubling keeps the rounds few where all blocks must meet.
  bool has_admitted = false;
  for (std::size_t more = repeats ? resident_.size() : 1;
       more > 0 && !launch_.program.is_order_free && admit(); --more)
    has_admitted = true;
  if (repeats && !has_admitted) resident_.front()->report_endless_wait();
}

bool Scheduler::is_stuck() {
  std::uint64_t all = 0;
  for (const std::unique_ptr<Block>& block : resident_) all = scramble(all, block->fingerprint());
  if (std::ranges::count(fingerprints_, all) > 0) return true;
  if (fingerprints_.size() == patience) fingerprints_.erase(fingerprints_.begin());
  fingerprints_.push_back(all);
  return false;
}

}  // namespace lockstep::sim
