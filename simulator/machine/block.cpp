#include "simulator/machine/block.hpp"

#include <algorithm>

namespace lockstep::sim {
namespace {

// A block that waits for another gives way after this many polls.
constexpr std::uint32_t polls_per_turn = 64;

// A GPU starts blocks roughly in order, and some kernels are slow or stuck otherwise.
constexpr std::uint64_t shuffled_together = 8;

}  // namespace

Block::Block(const Launch& launch, FilePool& files, RaceDetector* detector,
             std::vector<Report>& reports)
    : launch(launch),
      detector(detector),
      local{.name = "local memory",
            .address = Memory::base_of(ptx::Space::local),
            .is_block_own = true},
      files_(files),
      reports_(reports),
      shared_{.name = "shared memory",
              .address = Memory::base_of(ptx::Space::shared),
              .is_block_own = true} {}

void Block::start(std::uint64_t turn, bool is_alone) {
  const Program& program = launch.program;
  const std::uint32_t threads = launch.shape.threads();
  const auto refresh = [&](Region& region, std::uint64_t bytes) {
    if (bytes > 0 && !region.reset(bytes, !launch.memory.starts_undefined))
      unsupported("there is no room for {}", region.name);
  };
  refresh(shared_, program.shared_bytes + launch.shape.dynamic_shared_bytes);
  if (const auto [offset, bytes] = program.zeroed_shared; bytes > 0) {
    std::fill_n(&shared_.data[offset], bytes, std::byte{0});
    shared_.shadow.define(offset, bytes);
  }
  const std::uint64_t own =
      program.local_bytes + (program.needs_stack ? launch.settings.stack_bytes : 0);
  refresh(local, own * threads);
  local.high = local.thread_stride = own;

  number = turn_ = turn;
  if (launch.settings.seed != 0 && (turn | (shuffled_together - 1)) < launch.shape.blocks())
    number ^= scramble(launch.settings.seed, turn / shuffled_together) % shuffled_together;
  index = unravel(number, launch.shape.grid);
  clock = 0;
  barriers_ = {};
  open_tallies = {};
  warps_.clear();
  for (std::uint32_t first = 0; first < threads; first += warp_size)
    warps_.emplace_back(*this, first);
  running_.clear();
  for (Warp& warp : warps_) running_.push_back(&warp);
  for (std::size_t i = 1; launch.settings.seed != 0 && i < running_.size(); ++i)
    std::swap(running_[i], running_[scramble(launch.settings.seed + number, i) % (i + 1)]);
  if (detector != nullptr) detector->ordering.start_block(order, number, warps_.size(), is_alone);
}

bool Block::run() {
  polls = 0;
  has_written = false;
  for (;;) {
    bool has_yielded = false;
    for (Warp* warp : running_) {
      if (warp->can_run()) run_warp(*warp);
      has_yielded = has_yielded || warp->can_run();
    }
    std::erase_if(running_, [](const Warp* warp) { return warp->has_exited(); });
    if (running_.empty()) return true;
    if (!release_barriers() && !has_yielded) {
      // Those at a barrier of the whole block are the likeliest to be only victims.
      std::ranges::min(running_, {}, [](const Warp* warp) {
        const auto [barrier, count] = warp->barrier();
        return std::tuple(barrier != Warp::Wait::none, count == 0, warp->first_thread());
      })->report_deadlock();
    }
    if (has_yielded || polls >= polls_per_turn) return false;
  }
}

inline void Block::run_warp(Warp& warp) {
  if (!warp.has_started()) {
    if (files_.idle.empty()) files_.idle.push_back(&files_.all.emplace_back(launch.program));
    warp.start(*files_.idle.back());
    files_.idle.pop_back();
  }
  warp.run();
  if (warp.has_exited()) files_.idle.push_back(&warp.file());
}

void Block::arrive(const Warp& warp, LaneMask lanes, std::uint32_t barrier) {
  Barrier& state = barriers_[barrier % barrier_count];
  state.arrived += lanes == warp.alive() ? warp_size : std::popcount(lanes);
  if (detector != nullptr)
    state.known = detector->ordering.arrive(warp.ordered(0), lanes, state.known);
}

// Threads that have exited count as arrived at a barrier of the whole block, as on hardware.
bool Block::release_barriers() {
  const std::uint32_t first = running_.front()->barrier().barrier;
  const bool is_whole = std::ranges::all_of(running_, [&](const Warp* warp) {
    const auto [barrier, count] = warp->barrier();
    return barrier == first && (count == 0 || count == launch.shape.threads());
  });
  if (first == Warp::Wait::none || !is_whole || barriers_[first].arrived > 0)
    return release_counted_barriers();
  closed_tallies[first] = std::exchange(open_tallies[first], {});
  if (detector != nullptr) {
    if (running_.front()->barrier().count == 0) check_convergence();
    detector->ordering.pass_barrier(order);
  }
  for (Warp* warp : running_) warp->pass_barrier();
  return true;
}

bool Block::release_counted_barriers() {
  std::array<std::uint32_t, barrier_count> waiting{};
  std::array<std::uint32_t, barrier_count> counts{};
  std::uint32_t used = 0;
  for (const Warp* warp : running_) {
    const auto [barrier, count] = warp->barrier();
    if (barrier == Warp::Wait::none) continue;
    waiting[barrier] += warp_size;
    counts[barrier] = count;
    used |= 1U << barrier;
  }
  bool has_released = false;
  for_each_lane(used, [&](int barrier) {
    const std::uint32_t count = counts[barrier];
    if (count == 0 || waiting[barrier] + barriers_[barrier].arrived < count) return;
    closed_tallies[barrier] = std::exchange(open_tallies[barrier], {});
    has_released = true;
    release(barrier, count - std::min(count, waiting[barrier]));
  });
  return has_released;
}

// `count` of the threads that it needed have only arrived.
void Block::release(std::uint32_t barrier, std::uint32_t count) {
  Barrier& state = barriers_[barrier];
  std::vector<Warp*> waiting;
  for (Warp* warp : running_) {
    if (warp->barrier().barrier == barrier) waiting.push_back(warp);
  }
  if (detector != nullptr) {
    for (const Warp* warp : waiting)
      state.known = detector->ordering.arrive(warp->ordered(0), all_lanes, state.known);
    for (const Warp* warp : waiting)
      detector->ordering.learn(warp->ordered(0), all_lanes, state.known);
  }
  for (Warp* warp : waiting) warp->pass_barrier();
  state.arrived -= std::min(state.arrived, count);
  if (state.arrived == 0) state.known = 0;
}

// All threads must reach one and the same `__syncthreads()`.
void Block::check_convergence() {
  std::optional<Site> first;
  for (const Warp* warp : running_) {
    warp->for_each_aligned_wait([&](std::uint32_t statement, int lane) {
      if (!first) first = warp->site(statement, lane);
      if (statement == first->statement) return;
      report(Fault(LOCKSTEP_SIM_SYNC, "divergent barrier",
                   fmt::format("threads of a block meet at different barriers: one {}, and one {}",
                               first->describe(), warp->site(statement, lane).describe())),
             "barrier");
    });
  }
}

void Block::report(Fault fault, const std::string& key) {
  if (std::ranges::count(reports_, key, &Report::key) == 0)
    reports_.push_back({key, std::move(fault), turn_});
}

std::uint64_t Block::fingerprint() const {
  std::uint64_t total = number + clock;
  for (const Warp* warp : running_) total = scramble(total, warp->fingerprint());
  return total;
}

void Block::report_endless_wait() {
  std::ranges::stable_partition(running_, [](const Warp* warp) { return warp->can_run(); });
  running_.front()->report_endless_wait();
}

}  // namespace lockstep::sim
