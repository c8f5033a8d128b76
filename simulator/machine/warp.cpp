// How a warp executes instructions. warp_waits.cpp has how its lanes wait for each other.
#include "simulator/machine/warp.hpp"

#include <algorithm>
#include <cfenv>

#include "simulator/machine/block.hpp"

namespace lockstep::sim {
namespace {

using Kind = Instruction::Kind;

// After this many backward branches other lanes and warps get a turn, in case this is a spin.
constexpr int loops_per_slice = 4096;
constexpr int polls_per_slice = 8;

void fill(Row* file, const Constant& constant) {
  if (constant.is_wide) {
    std::fill_n(cells<std::uint64_t>(file + constant.slot), warp_size, constant.bits);
  } else {
    std::fill_n(cells<std::uint32_t>(file + constant.slot), warp_size, constant.bits);
  }
}

// As fesetround, but without the slow x87 unit, which no lane function uses. MXCSR has the same two
// bits, three places up.
void set_rounding(unsigned mode) { _MM_SET_ROUNDING_MODE(mode << 3); }

void mark_reached(std::uint8_t& place) {
  if (const std::atomic_ref mark(place); mark.load(std::memory_order_relaxed) == 0)
    mark.store(1, std::memory_order_relaxed);
}

LaneMask zero_lanes(const Row* row, bool is_wide) {
  LaneMask mask = 0;
  for (int lane = 0; lane < warp_size; ++lane) {
    const bool zero =
        is_wide ? cells<std::uint64_t>(row)[lane] == 0 : cells<std::uint32_t>(row)[lane] == 0;
    mask |= zero ? lane_bit(lane) : 0;
  }
  return mask;
}

}  // namespace

RegisterFile::RegisterFile(const Program& program) : rows(program.rows), undefined(program.rows) {
  for (const Constant& constant : program.constants) fill(rows.data(), constant);
}

Warp::Warp(Block& block, std::uint32_t first_thread)
    : block_(&block),
      program_(&block.launch.program),
      code_(program_->code.data()),
      current_(code_),
      first_thread_(first_thread) {
  const std::uint32_t threads = block.launch.shape.threads() - first_thread_;
  alive_ = threads >= warp_size ? all_lanes : lane_bit(static_cast<int>(threads)) - 1;
  ready_.add(0, alive_);
}

Warp::Warp(const Warp& caller, const Program& function, LaneMask lanes, std::uint32_t frame)
    : block_(caller.block_),
      program_(&function),
      code_(function.code.data()),
      current_(code_),
      first_thread_(caller.first_thread_),
      alive_(lanes),
      frame_(frame),
      first_undefined_(caller.first_undefined_) {
  ready_.add(0, alive_);
}

void Warp::start(RegisterFile& file) {
  file_ = &file;
  rows_ = file.rows.data();
  if (std::exchange(file.launch, block_->launch.number) != block_->launch.number) run_prologue();
  for (const Constant& unwritten : program_->unwritten) fill(rows_, unwritten);
  for (const SpecialRegister& special : program_->specials) {
    if (!special.is_invariant)
      special.fill(*this, special.axis, cells<std::uint32_t>(row(special.slot)));
  }
}

void Warp::run_prologue() {
  for (const SpecialRegister& special : program_->specials) {
    if (special.is_invariant)
      special.fill(*this, special.axis, cells<std::uint32_t>(row(special.slot)));
  }
  for (const Instruction& instruction : program_->prologue) {
    instruction.kind == Kind::effect
        ? instruction.effect(*this, instruction, all_lanes)
        : instruction.compute.run(row(instruction.out[0]), rows_, instruction.in.data());
  }
}

Dim3 Warp::thread(int lane) const {
  return unravel(first_thread_ + lane, block_->launch.shape.block);
}

Site Warp::site(std::uint32_t statement, int lane) const {
  return {program_, statement, block_->index, thread(lane)};
}

WarpExtras& Warp::extras() {
  if (!extras_) extras_ = std::make_unique<WarpExtras>();
  return *extras_;
}

void Warp::blame(const Fault& fault) const {
  Fault placed = fault;
  if (!fault.names_thread)
    placed = {fault.kind, fault.cause,
              fmt::format("{}, {}", fault.what(), site(fault.lane).describe())};
  placed.names_thread = true;
  throw std::move(placed);
}

// The interpreter's loop. It goes from path to path until none is ready or the turn is over.
void Warp::run_paths() {
  Row* const rows = rows_;
  const Instruction* const code = code_;
  std::uint8_t* const reached = program_->reached.data();
  auto [next, lanes] = ready_.take_earliest();
  for (;;) {
    mark_reached(reached[next]);
    const Instruction* instruction = code + next;
    const Kind unmasked = lanes == alive_ ? Kind::compute : Kind::scratch_compute;
    for (;; ++instruction) {
      if (!tainted_) {
        for (; instruction->kind <= unmasked; ++instruction)
          instruction->compute.run(rows + instruction->out[0], rows, instruction->in.data());
      }
      current_ = instruction;
      if (instruction->kind > Kind::collective) break;
      if (instruction->kind == Kind::collective) {
        if (!needs_no_wait(*instruction, lanes)) break;
        instruction->effect(*this, *instruction, lanes);
      } else if (instruction->kind == Kind::effect) {
        if (const LaneMask active = guarded(*instruction, lanes); active != 0)
          instruction->effect(*this, *instruction, active);
      } else if (instruction->kind == Kind::compute && !tainted_) {
        Row result[2];
        instruction->compute.run(result, rows, instruction->in.data());
        merge(rows + instruction->out[0], result, lanes, instruction->compute.is_wide);
      } else {
        compute_masked(*instruction, lanes);
      }
    }

    const auto at = static_cast<std::uint32_t>(instruction - code);
    if (instruction->kind == Kind::branch) {
      const LaneMask taken = guarded(*instruction, lanes);
      next = taken != 0 ? instruction->taken : instruction->not_taken;
      if (taken != 0 && taken != lanes) {
        const LaneMask later = instruction->taken > instruction->not_taken ? taken : lanes & ~taken;
        next = std::min(instruction->taken, instruction->not_taken);
        const std::uint32_t further = std::max(instruction->taken, instruction->not_taken);
        // Once such lanes are gone, the others need no mask.
        if (code[further].kind == Kind::exit) {
          mark_reached(reached[further]);
          exit_lanes(later);
        } else {
          ready_.add(further, later);
        }
        lanes &= ~later;
      }
      if (next <= at && --loops_left_ <= 0) return yielded_.add(next, lanes);
    } else if (instruction->kind == Kind::exit) {
      exit_lanes(std::exchange(lanes, 0));
    } else {
      const LaneMask arriving = guarded(*instruction, lanes);
      ready_.add(at + 1, lanes & ~arriving);
      next = at + 1;
      lanes =
          arriving != 0 && instruction->kind != Kind::barrier ? gather(*instruction, arriving) : 0;
      if (arriving != 0 && instruction->kind == Kind::barrier)
        wait_at_barrier(*instruction, arriving);
    }

    if (lanes != 0 && next < ready_.earliest()) continue;
    ready_.add(next, lanes);
    if (ready_.empty()) return;
    const Path path = ready_.take_earliest();
    next = path.next;
    lanes = path.lanes;
  }
}

// Whether the whole warp is at a collective that names all its lanes.
inline bool Warp::needs_no_wait(const Instruction& instruction, LaneMask lanes) const {
  const auto* masks = reinterpret_cast<const Narrows*>(row(instruction.in[0]));
  return lanes == alive_ && instruction.guard == no_slot && undefined(instruction.in[0]) == 0 &&
         is_zero(~(masks[0] & masks[1] & masks[2] & masks[3]));
}

inline void Warp::wait_at_barrier(const Instruction& instruction, LaneMask lanes) {
  const auto operand = [&](int i) {
    return cells<std::uint32_t>(row(instruction.in[i]))[first_lane(lanes)];
  };
  const std::uint32_t barrier = operand(0) % Block::barrier_count;
  wait_ = {at_barrier_ == 0 || wait_.barrier == barrier ? barrier : Wait::none, operand(1)};
  at_barrier_ |= lanes;
  waiting_.add(static_cast<std::uint32_t>(&instruction - code_), lanes);
}

void Warp::run() {
  loops_left_ = loops_per_slice;
  if (ready_.empty()) ready_ = std::exchange(yielded_, {});
  try {
    with_widest_vectors([this] { run_paths(); });
  } catch (const Fault& fault) {
    blame(fault);
  }
  _mm256_zeroupper();
}

void Warp::note_poll() {
  ++block_->polls;
  loops_left_ -= loops_per_slice / polls_per_slice;
}

[[gnu::noinline]] void Warp::compute_masked(const Instruction& instruction, LaneMask lanes) {
  const LaneMask written = guarded(instruction, lanes);
  if (tainted_) {
    const LaneMask unsure = instruction.guard == no_slot ? 0 : undefined(instruction.guard) & lanes;
    set_undefined(instruction.out[0], written | unsure, undefined_result(instruction) | unsure);
  }

  Row result[2];
  Row* out = row(instruction.out[0]);
  const bool in_place = written == alive_ || instruction.kind == Kind::scratch_compute;
  if (instruction.rounding != FE_TONEAREST) set_rounding(instruction.rounding);
  instruction.compute.run(in_place ? out : result, rows_, instruction.in.data());
  if (instruction.rounding != FE_TONEAREST) set_rounding(FE_TONEAREST);
  if (!in_place) merge(out, result, written, instruction.compute.is_wide);
}

LaneMask Warp::undefined_result(const Instruction& instruction) const {
  LaneMask any = 0;
  for (int i = 0; i < instruction.input_count; ++i) any |= undefined(instruction.in[i]);
  if (any == 0 || instruction.taint == Taint::any) return any;

  const LaneMask a = undefined(instruction.in[0]);
  const LaneMask b = undefined(instruction.in[1]);
  if (instruction.taint == Taint::both) return a & b;
  if (instruction.taint == Taint::select) {
    const LaneMask first = true_lanes(row(instruction.in[2]));
    return (a & first) | (b & ~first) | undefined(instruction.in[2]);
  }
  const auto deciding = [&](Slot slot) {
    const LaneMask zero = zero_lanes(row(slot), instruction.compute.is_wide);
    return (instruction.taint == Taint::conjunction ? zero : ~zero) & ~undefined(slot);
  };
  return any & ~deciding(instruction.in[0]) & ~deciding(instruction.in[1]);
}

void Warp::start_tracking(int lane) {
  tainted_ = true;
  first_undefined_ = site(lane);
  std::ranges::fill(file_->undefined, 0);
}

[[gnu::noinline]] void Warp::report_undefined(LaneMask lanes, const char* use) const {
  throw Fault(LOCKSTEP_SIM_MEMORY, "uninitialised value",
              fmt::format("{} depends on an uninitialised value (the warp's first came from {})",
                          use, first_undefined_.source_line()),
              first_lane(lanes));
}

}  // namespace lockstep::sim
