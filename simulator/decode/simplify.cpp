#include "simulator/decode/simplify.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace lockstep::sim {
namespace {

using Kind = Instruction::Kind;

// Each takes room in every register file, and time in every launch.
constexpr std::size_t max_prologue = 96;
constexpr std::size_t max_copies = 32;

// What is known of a register that is written once, if at all.
enum Constancy : std::uint8_t { varies, within_warp, within_launch };

void shorten_branches(std::vector<Instruction>& code) {
  for (Instruction& branch : code) {
    if (branch.kind != Kind::branch) continue;
    for (std::uint32_t* target : {&branch.taken, &branch.not_taken}) {
      for (int hops = 0; hops < 8 && *target < code.size() && code[*target].kind == Kind::branch &&
                         code[*target].guard == no_slot;
           ++hops)
        *target = code[*target].taken;
    }
  }
}

// Within a basic block, reads the source of a copy in its place, and guards by that of a negation.
void see_through_copies(Program& program) {
  struct Source {
    Slot value;
    Slot source;
    bool is_negated;
  };
  const auto is_zero = [&](Slot value) {
    return std::ranges::any_of(
        program.constants, [&](const Constant& one) { return one.slot == value && one.bits == 0; });
  };
  std::vector<Source> sources;
  for (Instruction& instruction : program.code) {
    for (const auto [value, source, is_negated] : sources) {
      if (!is_negated)
        std::ranges::replace(std::span(instruction.in.data(), instruction.input_count), value,
                             source);
      if (instruction.guard != value) continue;
      instruction.guard = source;
      instruction.guard_negated = instruction.guard_negated != is_negated;
    }
    for (const Slot written : std::span(instruction.out.data(), instruction.output_count))
      std::erase_if(sources, [&](const Source& one) {
        return one.value == written || one.source == written;
      });
    if (instruction.ends_block() || sources.size() == max_copies) sources.clear();
    const Likeness likeness =
        instruction.kind == Kind::compute ? instruction.likeness : Likeness::none;
    if (likeness != Likeness::none && likeness < Likeness::product &&
        instruction.out[0] != instruction.in[0] &&
        (likeness != Likeness::copy_if_second_is_zero || is_zero(instruction.in[1])))
      sources.push_back({instruction.out[0], instruction.in[0], likeness == Likeness::negation});
  }
}

// Within a basic block, a sum computes its product itself, as most addresses allow.
void fuse_products(std::vector<Instruction>& code) {
  std::vector<const Instruction*> products;
  for (Instruction& instruction : code) {
    for (const Instruction* product : products) {
      if (instruction.likeness != Likeness::sum) break;
      const Slot value = product->out[0];
      if (instruction.in[0] != value && instruction.in[1] != value) continue;
      const Slot addend = instruction.in[instruction.in[0] == value ? 1 : 0];
      instruction.in = {product->in[0], product->in[1], addend};
      instruction.input_count = 3;
      instruction.compute.run = product->with_addend;
      instruction.likeness = Likeness::none;
    }
    for (const Slot written : std::span(instruction.out.data(), instruction.output_count))
      std::erase_if(products, [&](const Instruction* one) {
        return one->out[0] == written || one->in[0] == written || one->in[1] == written;
      });
    if (instruction.ends_block() || products.size() == max_copies) products.clear();
    if (instruction.likeness == Likeness::product && instruction.kind == Kind::compute &&
        instruction.out[0] != instruction.in[0] && instruction.out[0] != instruction.in[1])
      products.push_back(&instruction);
  }
}

void mark_unread(const std::vector<Instruction>& code, std::size_t registers,
                 std::vector<bool>& is_gone) {
  std::vector<bool> is_read(registers);
  for (const Instruction& instruction : code) {
    for (const Slot value : std::span(instruction.in.data(), instruction.input_count))
      is_read[value] = true;
    if (instruction.guard != no_slot) is_read[instruction.guard] = true;
  }
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (code[at].likeness != Likeness::none && !is_read[code[at].out[0]]) is_gone[at] = true;
  }
}

void erase(std::vector<Instruction>& code, const std::vector<bool>& is_gone) {
  std::vector<std::uint32_t> moved_to(code.size() + 1);
  std::vector<Instruction> kept;
  for (std::size_t at = 0; at < code.size(); ++at) {
    moved_to[at] = static_cast<std::uint32_t>(kept.size());
    if (!is_gone[at]) kept.push_back(code[at]);
  }
  for (Instruction& instruction : kept) {
    instruction.taken = moved_to[instruction.taken];
    instruction.not_taken = moved_to[instruction.not_taken];
  }
  code = std::move(kept);
}

}  // namespace

void simplify(Program& program, std::size_t registers) {
  std::vector<Instruction>& code = program.code;
  std::vector<int> writes(registers);
  for (const Instruction& instruction : code) {
    for (const Slot value : std::span(instruction.out.data(), instruction.output_count))
      ++writes[value];
  }
  std::vector<Constancy> constancy(registers);
  for (const Constant& constant : program.constants) constancy[constant.slot] = within_launch;
  for (const SpecialRegister& special : program.specials)
    constancy[special.slot] = special.is_invariant ? within_launch : within_warp;

  std::vector<Slot> same_as(registers);
  std::iota(same_as.begin(), same_as.end(), 0);
  const auto rename_inputs = [&](Instruction& instruction) {
    for (Slot& value : std::span(instruction.in.data(), instruction.input_count))
      value = same_as[value];
    if (instruction.guard != no_slot) instruction.guard = same_as[instruction.guard];
  };
  std::vector<bool> is_gone(code.size());
  for (std::size_t at = 0; at < code.size(); ++at) {
    Instruction& instruction = code[at];
    rename_inputs(instruction);
    const std::span inputs(instruction.in.data(), instruction.input_count);
    const std::span outputs(instruction.out.data(), instruction.output_count);
    const bool is_pure = instruction.kind == Kind::compute ||
                         (instruction.reads_parameter && instruction.guard == no_slot);
    if (!is_pure || std::ranges::any_of(outputs, [&](Slot value) { return writes[value] != 1; }))
      continue;
    if (instruction.likeness == Likeness::copy && constancy[inputs[0]] != varies) {
      same_as[outputs[0]] = inputs[0];
      is_gone[at] = true;
    } else if (program.prologue.size() < max_prologue &&
               std::ranges::all_of(inputs,
                                   [&](Slot value) { return constancy[value] == within_launch; })) {
      for (const Slot value : outputs) constancy[value] = within_launch;
      program.prologue.push_back(instruction);
      is_gone[at] = true;
    }
  }
  std::ranges::for_each(code, rename_inputs);
  erase(code, is_gone);
  see_through_copies(program);
  fuse_products(code);
  // Twice, since a copy may have been read only by another.
  for (int round = 0; round < 2; ++round) {
    is_gone.assign(code.size(), false);
    mark_unread(code, registers, is_gone);
    erase(code, is_gone);
  }
  shorten_branches(code);
}

}  // namespace lockstep::sim
