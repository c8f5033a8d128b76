// How a warp's lanes wait for each other.
#include <algorithm>
#include <string_view>

#include "simulator/machine/block.hpp"

namespace lockstep::sim {
namespace {

using Kind = Instruction::Kind;

}  // namespace

std::uint64_t Warp::fingerprint() const {
  std::uint64_t total = std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(rows_), file_->rows.size() * sizeof(Row)});
  for (const Paths* paths : {&ready_, &yielded_, &waiting_}) {
    for (const Path& path : *paths) total = scramble(total + path.next, path.lanes);
    total = scramble(total, 0);
  }
  return total;
}

// The lanes that these lanes wait for.
LaneMask Warp::members(const Instruction& instruction, LaneMask lanes) const {
  const std::uint32_t* masks = cells<std::uint32_t>(row(instruction.in[0]));
  LaneMask wanted = 0;
  LaneMask included = 0;
#pragma GCC unroll 1
  for (int lane = 0; lane < warp_size; ++lane) {
    wanted |= masks[lane] & -((lanes >> lane) & 1);
    included |= masks[lane] & lane_bit(lane);
  }
  if (const LaneMask outsiders = lanes & ~included; outsiders != 0) {
    const int lane = first_lane(outsiders);
    throw Fault(LOCKSTEP_SIM_SYNC, "lane outside its warp mask",
                fmt::format("lane {} is not in its own warp mask {:#010x}", lane, masks[lane]),
                lane);
  }
  return wanted & alive_;
}

// Runs an instruction that waits for other lanes, and gives those that go on from it.
LaneMask Warp::gather(const Instruction& instruction, LaneMask lanes) {
  require_defined(instruction.in[0], lanes, "a warp mask");
  const auto at = static_cast<std::uint32_t>(&instruction - code_);
  LaneMask present = lanes;
  waiting_.take_if([&](Path path) {
    if (path.next == at) present |= path.lanes;
    return path.next == at;
  });
  LaneMask complete = present;
  if ((members(instruction, present) & ~present) != 0) {
    for_each_lane(present, [&](int lane) {
      if ((members(instruction, lane_bit(lane)) & ~present) != 0) complete &= ~lane_bit(lane);
    });
  }
  if (instruction.kind == Kind::warp_barrier) {
    order_lanes(instruction, complete);
  } else if (complete != 0) {
    instruction.effect(*this, instruction, complete);
  }
  waiting_.add(at, present & ~complete);
  if (instruction.kind == Kind::warp_barrier && !waiting_.empty()) release_warp_barriers();
  return complete;
}

// Lanes may meet at different `bar.warp.sync` instructions.
void Warp::release_warp_barriers() {
  const auto waits = [&](Path path) { return code_[path.next].kind == Kind::warp_barrier; };
  LaneMask present = 0;
  for (const Path path : waiting_) present |= waits(path) ? path.lanes : 0;
  waiting_.take_if([&](Path path) {
    if (!waits(path) || (members(code_[path.next], path.lanes) & ~present) != 0) return false;
    order_lanes(code_[path.next], path.lanes);
    ready_.add(path.next + 1, path.lanes);
    return true;
  });
}

// Groups of lanes with different masks may pass together, but do not order each other.
void Warp::order_lanes(const Instruction& barrier, LaneMask lanes) const {
  while (lanes != 0 && block_->detector != nullptr) {
    const LaneMask group = cells<std::uint32_t>(row(barrier.in[0]))[first_lane(lanes)];
    block_->detector->ordering.sync_lanes(ordered(0), group, group == all_lanes);
    lanes &= ~group & (lanes - 1);
  }
}

void Warp::exit_lanes(LaneMask lanes) {
  alive_ &= ~lanes;
  // Nobody waits for a lane that has exited, so those waiting within the warp try again.
  waiting_.take_if([&](Path path) {
    const bool tries_again = code_[path.next].kind != Kind::barrier;
    if (tries_again) ready_.add(path.next, path.lanes);
    return tries_again;
  });
}

void Warp::report_deadlock() {
  const Path blamed =
      std::ranges::min(waiting_, {}, [&](Path path) { return code_[path.next].kind; });
  current_ = code_ + blamed.next;
  const auto is_collective = [&](Path path) { return code_[path.next].kind == Kind::collective; };
  // Hardware pairs up equal collectives at different places, so this need not be the kernel's bug.
  if (std::ranges::count_if(waiting_, is_collective) > 1) {
    blame({LOCKSTEP_SIM_UNSUPPORTED, "not simulated",
           "lanes of a warp wait for each other at different shuffles or votes",
           first_lane(blamed.lanes)});
  }
  blame({LOCKSTEP_SIM_SYNC, "deadlock", "deadlock: the thread waits for others that wait elsewhere",
         first_lane(blamed.lanes)});
}

void Warp::report_endless_wait() {
  const Path spinning = *(!yielded_.empty() ? yielded_
                          : !ready_.empty() ? ready_
                                            : waiting_)
                             .begin();
  current_ = code_ + spinning.next;
  blame({LOCKSTEP_SIM_SYNC, "deadlock",
         "deadlock: the thread waits for a write that no thread will make",
         first_lane(spinning.lanes)});
}

}  // namespace lockstep::sim
