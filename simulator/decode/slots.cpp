#include "simulator/decode/slots.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "simulator/decode/flow.hpp"

namespace lockstep::sim {
namespace {

constexpr std::uint32_t nowhere = std::numeric_limits<std::uint32_t>::max();

// The stretch of code in which a register may hold a value that is still needed.
struct Lifetime {
  std::uint32_t first = nowhere;
  std::uint32_t last = 0;
  bool crosses_blocks = false;
  bool starts_unwritten = false;

  void include(std::uint32_t at) {
    first = std::min(first, at);
    last = std::max(last, at);
  }
};

template <class Code, class Visit>
void for_each_input(Code& instruction, const Visit& visit) {
  for (auto& slot : std::span(instruction.in.data(), instruction.input_count)) visit(slot);
  if (instruction.guard != no_slot) visit(instruction.guard);
}

template <class Code>
auto outputs(Code& instruction) {
  return std::span(instruction.out.data(), instruction.output_count);
}

std::vector<Lifetime> find_lifetimes(const std::vector<Instruction>& code,
                                     const std::vector<Slot>& fixed) {
  const std::vector<BasicBlock> blocks = basic_blocks(code);
  std::vector<Lifetime> lifetimes(fixed.size());
  std::vector<std::vector<std::uint32_t>> predecessors(blocks.size());
  std::vector<std::vector<std::uint32_t>> writers(fixed.size());  // blocks that surely write it
  std::vector<std::vector<std::uint32_t>> readers(fixed.size());  // blocks that need it on entry

  for (std::uint32_t block = 0; block < blocks.size(); ++block) {
    for (const std::uint32_t next : blocks[block].successors) predecessors[next].push_back(block);
    for (std::uint32_t at = blocks[block].first; at <= blocks[block].last; ++at) {
      for_each_input(code[at], [&](Slot value) {
        if (fixed[value] != no_slot) return;
        lifetimes[value].include(at);
        if (writers[value].empty() || writers[value].back() != block)
          readers[value].push_back(block);
      });
      for (const Slot value : outputs(code[at])) {
        lifetimes[value].include(at);
        if (code[at].guard == no_slot) writers[value].push_back(block);
      }
    }
  }

  // Walks back from each register's readers to its writers.
  std::vector<Slot> visited_for(blocks.size(), no_slot);
  for (Slot value = 0; value < fixed.size(); ++value) {
    Lifetime& lifetime = lifetimes[value];
    for (auto& pending = readers[value]; !pending.empty();) {
      const std::uint32_t block = pending.back();
      pending.pop_back();
      if (std::exchange(visited_for[block], value) == value) continue;
      lifetime.include(blocks[block].first);
      lifetime.crosses_blocks = true;
      lifetime.starts_unwritten = lifetime.starts_unwritten || block == 0;
      for (const std::uint32_t earlier : predecessors[block]) {
        lifetime.include(blocks[earlier].last);
        if (!std::ranges::binary_search(writers[value], earlier)) pending.push_back(earlier);
      }
    }
  }
  return lifetimes;
}

// A scratch register lives between two places where another path could run. Such registers have
// slots of their own, so that writing all their lanes harms nobody.
std::vector<bool> find_scratch(const std::vector<Instruction>& code,
                               const std::vector<Lifetime>& lifetimes) {
  std::vector<std::uint32_t> waits_before(code.size() + 1);
  for (std::size_t at = 0; at < code.size(); ++at) {
    waits_before[at + 1] = waits_before[at] + (code[at].may_wait() ? 1 : 0);
  }
  std::vector<bool> is_scratch(lifetimes.size());
  for (std::size_t value = 0; value < lifetimes.size(); ++value) {
    const Lifetime& lifetime = lifetimes[value];
    is_scratch[value] = lifetime.first != nowhere && !lifetime.crosses_blocks &&
                        waits_before[lifetime.first] == waits_before[lifetime.last + 1];
  }
  return is_scratch;
}

}  // namespace

void assign_slots(Program& program, const std::vector<bool>& register_is_wide) {
  std::vector<Slot> slots(register_is_wide.size(), no_slot);
  const auto new_slot = [&](Slot value) {
    return std::exchange(program.rows, program.rows + (register_is_wide[value] ? 2 : 1));
  };
  const auto pin = [&](Slot& value) {
    slots[value] = new_slot(value);
    value = slots[value];
  };
  for (Constant& constant : program.constants) pin(constant.slot);
  for (SpecialRegister& special : program.specials) pin(special.slot);
  for (Instruction& instruction : program.prologue) {
    for_each_input(instruction, [&](Slot& value) { value = slots[value]; });
    for (Slot& value : outputs(instruction)) pin(value);
  }

  const std::vector<Lifetime> lifetimes = find_lifetimes(program.code, slots);
  const std::vector<bool> is_scratch = find_scratch(program.code, lifetimes);
  std::vector<Slot> by_first;
  for (Slot value = 0; value < slots.size(); ++value) {
    if (lifetimes[value].first != nowhere) by_first.push_back(value);
  }
  std::vector<Slot> by_last = by_first;
  std::ranges::sort(by_first, {}, [&](Slot value) { return lifetimes[value].first; });
  std::ranges::sort(by_last, {}, [&](Slot value) { return lifetimes[value].last; });

  // Lanes of narrow and wide registers lie at different offsets, so the two never share a slot.
  std::array<std::vector<Slot>, 4> pools;
  const auto pool_of = [&](Slot value) -> std::vector<Slot>& {
    return pools[(register_is_wide[value] ? 2 : 0) + (is_scratch[value] ? 1 : 0)];
  };
  auto ended = by_last.begin();
  for (const Slot value : by_first) {
    for (; lifetimes[*ended].last < lifetimes[value].first; ++ended) {
      pool_of(*ended).push_back(slots[*ended]);
    }
    std::vector<Slot>& pool = pool_of(value);
    if (pool.empty()) pool.push_back(new_slot(value));
    slots[value] = pool.back();
    pool.pop_back();
    if (lifetimes[value].starts_unwritten) {
      program.unwritten.push_back({slots[value], register_is_wide[value], 0});
    }
  }

  for (Instruction& instruction : program.code) {
    instruction.has_scratch_outputs =
        std::ranges::all_of(outputs(instruction), [&](Slot value) { return is_scratch[value]; }) &&
        instruction.guard == no_slot;
    if (instruction.kind == Instruction::Kind::compute && instruction.has_scratch_outputs) {
      instruction.kind = Instruction::Kind::scratch_compute;
    }
    for_each_input(instruction, [&](Slot& value) { value = slots[value]; });
    for (Slot& value : outputs(instruction)) value = slots[value];
  }
}

}  // namespace lockstep::sim
