#include "simulator/races/history.hpp"

#include <algorithm>
#include <new>

namespace lockstep::sim {

Zeroed<Stamp> History::new_track(std::uint64_t cells) {
  Zeroed<Stamp> track(static_cast<Stamp*>(allocate_block(cells * sizeof(Stamp))));
  if (!track) throw std::bad_alloc();
  return track;
}

std::uint64_t History::bytes_held() const {
  return cells_ * sizeof(Stamp) * (3 - std::ranges::count(stamps_, nullptr, &Zeroed<Stamp>::get));
}

void History::refine(std::uint64_t region_bytes, int shift, std::uint64_t era) {
  if (era != era_) *this = {};
  cells_ = (region_bytes >> shift) + 1;
  for (Zeroed<Stamp>& coarse : stamps_) {
    if (!coarse) continue;
    Zeroed<Stamp> fine = new_track(cells_);
    for (std::uint64_t cell = 0; cell < cells_; ++cell)
      fine[cell] = coarse[cell >> (shift_ - shift)];
    coarse = std::move(fine);
  }
  shift_ = shift;
  era_ = era;
}

}  // namespace lockstep::sim
