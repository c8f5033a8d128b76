// The calls that are not inlined: recursive ones, indirect ones, and those of CUDA's functions.
#include <algorithm>

#include "simulator/instructions/library.hpp"
#include "simulator/instructions/opcodes.hpp"

namespace lockstep::sim {
namespace {

constexpr std::uint64_t least_frame_bytes = 16;

// Copies each result and argument between the caller's variables and the function's.
void pass(const Warp& warp, const Instruction& call, const Warp& callee, LaneMask lanes,
          bool is_back) {
  Region& local = warp.block().local;
  for (std::size_t i = 0; const auto [offset, bytes] : callee.program().parameters) {
    const std::uint64_t own = call_variable(warp, call, i++);
    for_each_lane(lanes, [&](int lane) {
      if (!local.holds(own - local.address, bytes))
        unsupported("a call does not match its function");
      const std::uint64_t stack = (warp.first_thread() + lane) * local.thread_stride;
      std::uint64_t from = stack + own - local.address;
      std::uint64_t to = stack + callee.frame() + offset;
      if (is_back) std::swap(from, to);
      std::memmove(&local.data[to], &local.data[from], bytes);
      local.shadow.copy(to, local.shadow, from, bytes);
    });
  }
}

// The lanes run the function to its end as a warp of their own.
void call_function(Warp& warp, const Instruction& call, const Program& function, LaneMask lanes) {
  const auto frame_bytes = [](const Program& program) {
    return std::max(program.local_bytes, least_frame_bytes);
  };
  const std::uint64_t frame = warp.frame() + frame_bytes(warp.program());
  if (frame + frame_bytes(function) > warp.block().local.thread_stride)
    throw Fault(LOCKSTEP_SIM_MEMORY, "stack overflow", "the call overflows the stack",
                first_lane(lanes));
  if (function.parameters.size() != warp.program().calls[call.immediate].size())
    throw Fault(LOCKSTEP_SIM_MEMORY, "wild call", "the function takes other arguments",
                first_lane(lanes));
  RegisterFile file(function);
  const auto callee = std::make_unique<Warp>(warp, function, lanes, frame);
  callee->start(file);
  pass(warp, call, *callee, lanes, false);
  while (callee->can_run()) callee->run();
  if (!callee->has_exited())
    unsupported("threads wait at a barrier within a recursive or indirect call");
  pass(warp, call, *callee, lanes, true);
}

void call(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.require_defined(instruction.in[0], lanes, "a call");
  const std::uint64_t* targets = cells<std::uint64_t>(warp.row(instruction.in[0]));
  while (lanes != 0) {
    const std::uint64_t target = targets[first_lane(lanes)];
    LaneMask same = 0;
    for_each_lane(lanes, [&](int lane) { same |= targets[lane] == target ? lane_bit(lane) : 0; });
    call_function(warp, instruction, warp.program().find_function(target), same);
    lanes &= ~same;
  }
}

// The operands are any results, the function, any arguments, and for an indirect call a prototype.
void decode_call(Decoder& decoder) {
  decoder.ignore({"uni"});
  std::vector<ptx::Term> variables;
  std::optional<ptx::Term> callee;
  for (const ptx::Operand& operand : decoder.operands()) {
    for (const ptx::Term& term : operand) {
      if (term.is_call_argument) variables.push_back(term);
      if (!term.is_call_argument && !callee) callee = term;
    }
  }
  if (!callee) decoder.refuse();
  const Effect own =
      callee->kind == ptx::Term::Kind::name ? find_library_function(callee->name) : nullptr;
  const std::int64_t number = decoder.add_call(variables, own == nullptr);
  const Value target = decoder.read(*callee, ptx::b64);
  Instruction& instruction =
      decoder.emit(Instruction::Kind::effect, own != nullptr ? own : call, {&target, 1});
  instruction.immediate = number;
  instruction.sharing = callee->name == "__assertfail" ? Sharing::none : Sharing::always;
}

}  // namespace

Opcodes call_opcodes() { return {{"call", decode_call}}; }

}  // namespace lockstep::sim
