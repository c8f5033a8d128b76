#pragma once

#include <optional>

#include "simulator/fault.hpp"
#include "simulator/machine/memory.hpp"
#include "simulator/machine/paths.hpp"
#include "simulator/machine/program.hpp"
#include "simulator/races/ordering.hpp"

namespace lockstep::sim {

class Block;

struct RegisterFile {
  std::vector<Row> rows;
  std::vector<LaneMask> undefined;  // by slot

  std::uint64_t launch = 0;  // for which the program's prologue has run here

  explicit RegisterFile(const Program& program);
};

// State that few kernels need.
struct WarpExtras {
  // An instruction with more operands than fit passes them here, as 64 bits for each lane.
  struct Staged {
    std::array<std::uint64_t, warp_size> values;
    LaneMask undefined;
  };
  std::array<Staged, 32> staged;

  // One lane's `cp.async`, which lands when its group is waited for.
  struct Copy {
    const Instruction* instruction;
    int lane;
    std::uint32_t group;
    std::uint64_t address;
    std::array<std::byte, 16> bytes;
    std::uint64_t size;
    bool is_defined;
  };
  std::vector<Copy> copies;
  std::array<std::uint32_t, warp_size> groups{};  // how many each lane has committed
};

// 32 threads that run each instruction together. Where they diverge, the path that is earliest in
// the code runs first, so that paths meet again where their branches join.
class Warp {
 public:
  Warp(Block& block, std::uint32_t first_thread);

  // Some lanes of a warp, within a function that they call. Its locals start at `frame`.
  Warp(const Warp& caller, const Program& function, LaneMask lanes, std::uint32_t frame);

  void start(RegisterFile& file);

  // Runs until all lanes have exited or wait, or a time slice ends. A Fault names its thread.
  void run();

  [[nodiscard]] bool has_started() const { return file_ != nullptr; }
  [[nodiscard]] bool has_exited() const { return alive_ == 0; }
  [[nodiscard]] bool can_run() const { return !ready_.empty() || !yielded_.empty(); }

  // The barrier that all remaining lanes wait at.
  struct Wait {
    static constexpr std::uint32_t none = ~std::uint32_t{0};
    std::uint32_t barrier;
    std::uint32_t count;
  };
  [[nodiscard]] Wait barrier() const { return at_barrier_ == alive_ ? wait_ : Wait{Wait::none, 0}; }

  void pass_barrier() {
    while (!waiting_.empty()) {
      const Path path = waiting_.take_earliest();
      ready_.add(path.next + 1, path.lanes);
    }
    at_barrier_ = 0;
  }

  // Calls visit(statement, lane) for each `.aligned` barrier at which lanes wait.
  template <class Visit>
  void for_each_aligned_wait(const Visit& visit) const {
    for (const Path& path : waiting_) {
      if (code_[path.next].immediate != 0)
        visit(code_[path.next].statement, first_lane(path.lanes));
    }
  }

  // These throw a Fault that blames a waiting thread.
  [[noreturn]] void report_deadlock();
  [[noreturn]] void report_endless_wait();

  // The lanes have read memory that another thread may change, so this may be a spin.
  void note_poll();
  [[nodiscard]] std::uint64_t fingerprint() const;

  [[nodiscard]] RegisterFile& file() const { return *file_; }
  [[nodiscard]] Block& block() const { return *block_; }
  [[nodiscard]] const Program& program() const { return *program_; }
  [[nodiscard]] LaneMask alive() const { return alive_; }
  [[nodiscard]] std::uint32_t frame() const { return frame_; }
  [[nodiscard]] Ordering::Thread ordered(int lane) const;
  [[nodiscard]] const Site& first_undefined() const { return first_undefined_; }
  WarpExtras& extras();
  [[nodiscard]] Row* row(Slot slot) const { return rows_ + slot; }
  [[nodiscard]] std::uint32_t first_thread() const { return first_thread_; }
  [[nodiscard]] Dim3 thread(int lane) const;
  [[nodiscard]] Site site(int lane) const { return site(current_->statement, lane); }
  [[nodiscard]] Site site(std::uint32_t statement, int lane) const;

  [[nodiscard]] LaneMask undefined(Slot slot) const {
    return tainted_ ? file_->undefined[slot] : 0;
  }

  // Records which of the written lanes of a register are undefined.
  void set_undefined(Slot slot, LaneMask written, LaneMask undefined) {
    if (!tainted_ && undefined == 0) return;
    if (!tainted_) start_tracking(first_lane(undefined));
    file_->undefined[slot] = (file_->undefined[slot] & ~written) | (undefined & written);
  }

  // Throws a Fault if a register is undefined in any of the lanes. `use` is such as "a branch".
  void require_defined(Slot slot, LaneMask lanes, const char* use) const {
    if ((undefined(slot) & lanes) != 0) report_undefined(undefined(slot) & lanes, use);
  }

 private:
  void run_prologue();
  void run_paths();

  // Those of the lanes for which the instruction's guard holds.
  [[nodiscard]] LaneMask guarded(const Instruction& instruction, LaneMask lanes) const {
    if (instruction.guard == no_slot) return lanes;
    if (instruction.kind > Instruction::Kind::special_compute) {
      require_defined(instruction.guard, lanes, "a branch");
    }
    const LaneMask holds = true_lanes(row(instruction.guard));
    return lanes & (instruction.guard_negated ? ~holds : holds);
  }

  void compute_masked(const Instruction& instruction, LaneMask lanes);
  [[nodiscard]] LaneMask undefined_result(const Instruction& instruction) const;
  [[nodiscard]] bool needs_no_wait(const Instruction& instruction, LaneMask lanes) const;
  void wait_at_barrier(const Instruction& instruction, LaneMask lanes);
  LaneMask gather(const Instruction& instruction, LaneMask lanes);
  [[nodiscard]] LaneMask members(const Instruction& instruction, LaneMask lanes) const;
  void release_warp_barriers();
  void order_lanes(const Instruction& barrier, LaneMask lanes) const;
  [[noreturn]] void blame(const Fault& fault) const;
  void exit_lanes(LaneMask lanes);
  void start_tracking(int lane);
  [[noreturn]] void report_undefined(LaneMask lanes, const char* use) const;

  Block* block_;
  const Program* program_;
  const Instruction* code_;
  const Instruction* current_;
  RegisterFile* file_ = nullptr;
  Row* rows_ = nullptr;
  std::uint32_t first_thread_;
  LaneMask alive_;
  std::uint32_t frame_ = 0;
  std::unique_ptr<WarpExtras> extras_;
  int loops_left_ = 0;
  LaneMask at_barrier_ = 0;
  Wait wait_{};

  // Until a lane holds an undefined value, nothing is tracked.
  bool tainted_ = false;
  Site first_undefined_{};

  // All but the running one. A path that has had a long turn goes on once no other is ready.
  Paths ready_;
  Paths yielded_;
  Paths waiting_;
};

}  // namespace lockstep::sim
