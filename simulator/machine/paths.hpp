#pragma once

#include <array>

#include "simulator/machine/lanes.hpp"

namespace lockstep::sim {

// Lanes of a warp that are at one instruction.
struct Path {
  std::uint32_t next;
  LaneMask lanes;
};

// Paths in order, with the earliest in the code last. Two that meet become one.
class Paths {
 public:
  static constexpr std::uint32_t nowhere = ~std::uint32_t{0};

  Paths() { paths_[0] = {nowhere, 0}; }

  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] const Path* begin() const { return paths_.data() + 1; }
  [[nodiscard]] const Path* end() const { return begin() + count_; }

  // `nowhere` if there is none.
  [[nodiscard]] std::uint32_t earliest() const { return paths_[count_].next; }
  Path take_earliest() { return paths_[count_--]; }

  void add(std::uint32_t next, LaneMask lanes) {
    if (lanes == 0) return;
    int at = count_;
    while (paths_[at].next < next) --at;
    if (paths_[at].next == next) {
      paths_[at].lanes |= lanes;
      return;
    }
    for (int later = count_++; later > at; --later) paths_[later + 1] = paths_[later];
    paths_[at + 1] = {next, lanes};
  }

  // Removes each path for which take(path) gives true.
  template <class Take>
  void take_if(const Take& take) {
    int kept = 0;
    for (int at = 1; at <= count_; ++at) {
      if (!take(paths_[at])) paths_[++kept] = paths_[at];
    }
    count_ = kept;
  }

 private:
  int count_ = 0;
  std::array<Path, warp_size + 1> paths_;  // the first is a sentinel
};

}  // namespace lockstep::sim
