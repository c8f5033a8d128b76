#include "simulator/decode/flow.hpp"

#include <algorithm>
#include <limits>

namespace lockstep::sim {
namespace {

// Finds loops as strongly connected components, in the way of Tarjan, and orders each one's inside
// again with its head taken out.
class FlowOrder {
 public:
  explicit FlowOrder(const std::vector<BasicBlock>& blocks)
      : blocks_(blocks), numbers_(blocks.size(), unseen) {
    visit(0);
    std::ranges::reverse(order_);
  }

  [[nodiscard]] const std::vector<std::uint32_t>& order() const { return order_; }

 private:
  static constexpr std::uint32_t unseen = 0;
  static constexpr std::uint32_t placed = std::numeric_limits<std::uint32_t>::max();

  // Returns the lowest number of a block on the stack that this one reaches.
  std::uint32_t visit(std::uint32_t block) {
    const std::size_t depth = stack_.size();
    const std::uint32_t number = numbers_[block] = ++count_;
    stack_.push_back(block);
    std::uint32_t lowest = number;
    for (const std::uint32_t next : blocks_[block].successors) {
      lowest = std::min(lowest, numbers_[next] == unseen ? visit(next) : numbers_[next]);
    }
    if (lowest < number) return lowest;

    for (std::size_t i = depth + 1; i < stack_.size(); ++i) numbers_[stack_[i]] = unseen;
    stack_.resize(depth);
    numbers_[block] = placed;
    for (const std::uint32_t next : blocks_[block].successors) {
      if (numbers_[next] == unseen) visit(next);
    }
    order_.push_back(block);
    return placed;
  }

  const std::vector<BasicBlock>& blocks_;
  std::vector<std::uint32_t> numbers_;
  std::vector<std::uint32_t> stack_;
  std::vector<std::uint32_t> order_;
  std::uint32_t count_ = 0;
};

}  // namespace

std::vector<BasicBlock> basic_blocks(const std::vector<Instruction>& code) {
  std::vector<BasicBlock> blocks;
  std::vector<std::uint32_t> block_of(code.size());
  for (std::uint32_t first = 0, at = 0; at < code.size(); ++at) {
    block_of[at] = static_cast<std::uint32_t>(blocks.size());
    if (code[at].ends_block()) blocks.push_back({std::exchange(first, at + 1), at});
  }
  for (BasicBlock& block : blocks) {
    const Instruction& last = code[block.last];
    if (last.kind != Instruction::Kind::branch) continue;
    block.successors.push_back(block_of[last.taken]);
    if (last.guard != no_slot) block.successors.push_back(block_of[last.not_taken]);
  }
  return blocks;
}

void order_blocks(std::vector<Instruction>& code) {
  const std::vector<BasicBlock> blocks = basic_blocks(code);
  const FlowOrder order(blocks);
  std::vector<Instruction> ordered;
  ordered.reserve(code.size());
  std::vector<std::uint32_t> moved_to(code.size() + 1);
  for (const std::uint32_t number : order.order()) {
    const BasicBlock& block = blocks[number];
    moved_to[block.first] = static_cast<std::uint32_t>(ordered.size());
    ordered.insert(ordered.end(), code.begin() + block.first, code.begin() + block.last + 1);
  }
  for (Instruction& instruction : ordered) {
    instruction.taken = moved_to[instruction.taken];
    instruction.not_taken = moved_to[instruction.not_taken];
  }
  code = std::move(ordered);
}

}  // namespace lockstep::sim
