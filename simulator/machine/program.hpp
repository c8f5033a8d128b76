#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "simulator/machine/lanes.hpp"
#include "simulator/ptx/module.hpp"

namespace lockstep::sim {

class Warp;
struct Instruction;

using Effect = void (*)(Warp& warp, const Instruction& instruction, LaneMask lanes);

template <Effect effect>
[[LOCKSTEP_WIDE, gnu::flatten]] void wide_effect(Warp& warp, const Instruction& instruction,
                                                 LaneMask lanes) {
  effect(warp, instruction, lanes);
}

// A load waits long for two narrower stores, so effects write registers as widely as lane functions
// read them.
template <Effect effect>
Effect widest() {
  return has_wide_vectors ? wide_effect<effect> : effect;
}

// Which lanes of a result are undefined, given those of the inputs.
enum class Taint : std::uint8_t {
  any,          // those of any input
  both,         // of both of the first two, which are packed together
  select,       // of the input that the third chooses, or of the third
  conjunction,  // of either, unless the other is a defined 0
  disjunction,  // of either, unless the other is a defined true
};

// Whether what an instruction does can depend on the order of blocks.
enum class Sharing : std::uint8_t { none, if_result_is_read, always };

// How a result follows from the inputs, where that is simple enough to be seen through.
enum class Likeness : std::uint8_t { none, copy, copy_if_second_is_zero, negation, product, sum };

inline constexpr Slot no_slot = -1;
inline constexpr Slot spare_slot = 0;  // a wide register, for an instruction's own use

struct Instruction {
  // The first two come first so that the interpreter finds its fast path with one comparison.
  enum class Kind : std::uint8_t {
    scratch_compute,  // no other path of the warp can see the result, so all lanes may be written
    compute,
    special_compute,  // with a guard or a directed rounding
    effect,
    collective,    // an effect that first waits for the lanes named by its first input
    warp_barrier,  // only waits for them
    barrier,       // its inputs are a number and a count of threads, or 0 for all
    branch,
    exit,
  };

  Kind kind;
  Taint taint = Taint::any;
  Sharing sharing = Sharing::none;
  bool guard_negated = false;
  bool has_scratch_outputs = false;  // as a scratch_compute has
  bool is_strong = false;            // an atomic, volatile or relaxed access
  Likeness likeness = Likeness::none;
  bool reads_parameter = false;
  bool gives_result = false;  // some instruction reads its first output
  std::uint8_t input_count = 0;
  std::uint8_t output_count = 0;
  std::uint16_t rounding = 0;  // an FE_ mode
  std::array<Slot, 5> in{};
  std::array<Slot, 4> out{};
  LaneFunction compute{};
  Effect effect = nullptr;
  std::int64_t immediate = 0;
  Slot guard = no_slot;
  std::uint32_t taken = 0;  // a branch's next instruction where its guard holds
  std::uint32_t not_taken = 0;
  std::uint32_t statement = 0;
  decltype(LaneFunction::run) with_addend = nullptr;  // of a product: the same, plus a third input

  [[nodiscard]] bool ends_block() const { return kind >= Kind::branch; }
  [[nodiscard]] bool may_wait() const { return kind >= Kind::collective && !ends_block(); }
};

// Fills a register whose value depends on where the warp is in the grid.
struct SpecialRegister {
  Slot slot;
  void (*fill)(const Warp& warp, int axis, std::uint32_t* out);
  int axis;
  bool is_invariant;  // the same throughout a launch
};

struct Constant {
  Slot slot;
  bool is_wide;
  std::uint64_t bits;
};

struct Extent {
  std::uint64_t offset;
  std::uint64_t bytes;
};

// A kernel or a function, decoded.
struct Program {
  struct Source {
    ptx::SourceLine line;
    ptx::SourceLine outermost;
  };

  std::string name;
  const ptx::Module* module = nullptr;
  std::vector<Instruction> code;
  std::vector<Instruction> prologue;  // computes what is the same throughout a launch
  std::vector<Source> sources;        // by Instruction::statement
  std::vector<std::string> refusals;  // why a statement could not be decoded

  Slot rows = spare_slot + 2;
  std::vector<Constant> constants;
  std::vector<Constant> unwritten;  // may be read before any write, so zeroed for results to repeat
  std::vector<SpecialRegister> specials;

  // Of each call, the local variables that hold its results and then its arguments.
  std::vector<std::vector<std::uint64_t>> calls;
  std::function<const Program&(std::uint64_t address)> find_function;
  bool needs_stack = false;

  bool is_order_free = true;  // no block can tell when another runs, unless they race
  mutable std::vector<std::uint8_t> reached;  // by instruction, where a path has started

  std::vector<Extent> parameters;  // a function's are in local memory
  std::uint64_t parameter_bytes = 0;
  Extent zeroed_shared{};
  std::uint64_t shared_bytes = 0;  // dynamic shared memory starts here
  std::uint64_t local_bytes = 0;
  std::uint64_t max_threads = 0;
};

}  // namespace lockstep::sim
