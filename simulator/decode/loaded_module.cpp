#include "simulator/decode/loaded_module.hpp"

#include <algorithm>
#include <cstring>

#include "simulator/decode/constants.hpp"
#include "simulator/decode/decoder.hpp"
#include "simulator/decode/flow.hpp"
#include "simulator/decode/simplify.hpp"
#include "simulator/decode/slots.hpp"
#include "simulator/fault.hpp"
#include "simulator/ptx/declaration.hpp"

namespace lockstep::sim {
namespace {

using Kind = Instruction::Kind;
using ptx::Space;
using ptx::Term;
using Addresses = std::unordered_map<std::string_view, std::uint64_t>;

// Where no region lies, and small enough for the 32 bits that a table may give it.
constexpr std::uint64_t first_function_address = 0x1000;
constexpr std::uint64_t function_spacing = 16;

// Where cooperative groups keep the state of tiles that span warps.
constexpr ptx::Variable reserved_shared{"%reserved_smem_offset_1", Space::shared, 8, 288, ptx::b64};

std::uint64_t place(std::uint64_t& size, std::uint64_t alignment, std::uint64_t bytes) {
  const std::uint64_t offset = (size + alignment - 1) / alignment * alignment;
  size = offset + bytes;
  return offset;
}

template <class Visit>
void for_each_term(const ptx::Kernel& kernel, const Visit& visit) {
  for (const ptx::Statement& statement : kernel.statements) {
    for (const ptx::Operand& operand : statement.operands) std::ranges::for_each(operand, visit);
  }
}

// Places the parameters and the shared and local variables that the code uses. A function finds
// shared ones where its kernel has put them.
Addresses lay_out(const ptx::Module& module, const ptx::Kernel& kernel, Program& program,
                  Addresses* shared) {
  std::vector<ptx::Variable> variables = kernel.variables;
  for_each_term(kernel, [&](const Term& term) {
    const auto* variable =
        term.kind == Term::Kind::name ? module.find_variable(term.name) : nullptr;
    if (variable != nullptr && variable->space == Space::shared) variables.push_back(*variable);
    if (term.name == reserved_shared.name) variables.push_back(reserved_shared);
  });
  // Dynamic shared memory, of size 0, follows the static.
  std::ranges::stable_partition(variables, [](const auto& variable) { return variable.bytes > 0; });

  Addresses addresses;
  for (const ptx::Variable& variable : variables) {
    if (variable.space == Space::global || addresses.contains(variable.name) ||
        (variable.space == Space::shared && shared == nullptr))
      continue;
    std::uint64_t* size = &program.parameter_bytes;
    if (variable.space == Space::shared) size = &program.shared_bytes;
    if (variable.space == Space::local) size = &program.local_bytes;
    const std::uint64_t offset = place(*size, variable.alignment, variable.bytes);
    addresses[variable.name] = offset;
    if (variable.space == Space::shared) (*shared)[variable.name] = offset;
    if (variable.name == reserved_shared.name) program.zeroed_shared = {offset, variable.bytes};
    if (variable.space == Space::parameter) program.parameters.push_back({offset, variable.bytes});
  }
  // Each thread's frame starts where the widest access may.
  place(program.local_bytes, 16, 0);
  return addresses;
}

// Decodes into basic blocks that each end in a branch or an exit. The decoder leaves a statement's
// number in `taken`, with one past the last for the kernel's end.
void decode_statements(const ptx::Kernel& kernel, Decoder& decoder, Program& program) {
  const std::size_t end = kernel.statements.size();
  std::vector<bool> is_target(end + 1);
  is_target[end] = true;
  for_each_term(kernel, [&](const Term& term) {
    if (term.kind == Term::Kind::label) is_target[term.value] = true;
  });

  std::vector<Instruction>& code = program.code;
  std::vector<std::uint32_t> starts(end + 1);
  for (std::uint32_t number = 0; number <= end; ++number) {
    if (is_target[number] && !code.empty() && !code.back().ends_block()) {
      code.push_back({.kind = Kind::branch, .taken = number, .statement = number - 1});
    }
    starts[number] = static_cast<std::uint32_t>(code.size());
    if (number < end) decoder.decode(kernel.statements[number]);
  }
  program.sources.emplace_back();
  code.push_back({.kind = Kind::exit, .statement = static_cast<std::uint32_t>(end)});

  for (std::uint32_t at = 0; at < code.size(); ++at) {
    if (code[at].kind != Kind::branch) continue;
    code[at].taken = starts[std::min<std::size_t>(code[at].taken, end)];
    code[at].not_taken = at + 1;
  }
}

void find_sharing(Program& program, std::size_t registers) {
  std::vector<bool> is_read(registers);
  for (const Instruction& instruction : program.code) {
    for (int i = 0; i < instruction.input_count; ++i) is_read[instruction.in[i]] = true;
  }
  for (Instruction& instruction : program.code) {
    instruction.gives_result = instruction.output_count > 0 && is_read[instruction.out[0]];
    if (instruction.sharing == Sharing::always ||
        (instruction.sharing == Sharing::if_result_is_read && instruction.gives_result))
      program.is_order_free = false;
  }
}

}  // namespace

Program LoadedModule::decode(std::string_view kernel_name) {
  return decode(module_.parse(kernel_name), kernel_name, families_.emplace_back(), false);
}

Program LoadedModule::decode(ptx::Kernel kernel, std::string_view name, Family& family,
                             bool is_function) {
  propagate_constants(kernel);
  Program program{.name = std::string(name), .module = &module_};
  program.max_threads = kernel.max_threads;
  program.find_function = [this, &family](std::uint64_t address) -> const Program& {
    return find_function(family, address);
  };
  const Addresses addresses =
      lay_out(module_, kernel, program, is_function ? nullptr : &family.shared);
  for (const ptx::Variable& parameter :
       std::span(kernel.variables).first(is_function ? kernel.parameter_count : 0))
    program.parameters.push_back({addresses.at(parameter.name), parameter.bytes});

  const auto find_symbol = [&](std::string_view symbol) -> std::optional<Symbol> {
    if (const auto own = addresses.find(symbol); own != addresses.end())
      return Symbol{own->second, is_function};
    if (const auto shared = family.shared.find(symbol); shared != family.shared.end())
      return Symbol{shared->second};
    const std::optional<std::uint64_t> address = address_of(symbol);
    return address ? std::optional(Symbol{*address}) : std::nullopt;
  };
  Decoder decoder(program, kernel.register_is_wide, find_symbol, is_function);
  decode_statements(kernel, decoder, program);
  simplify(program, decoder.register_is_wide().size());
  order_blocks(program.code);
  find_sharing(program, decoder.register_is_wide().size());
  assign_slots(program, decoder.register_is_wide());
  program.reached.resize(program.code.size());
  return program;
}

const Program& LoadedModule::find_function(Family& family, std::uint64_t address) {
  if (const auto known = family.functions.find(address); known != family.functions.end())
    return *known->second;
  const std::uint64_t number = (address - first_function_address) / function_spacing;
  if (number >= function_names_.size() || address % function_spacing != 0)
    throw Fault(LOCKSTEP_SIM_MEMORY, "wild call", "a call to an address that is no function's");
  const std::string_view name = function_names_[number];
  if (!module_.has_function(name))
    unsupported("the simulator lacks the function {}", readable_name(std::string(name)));
  functions_.push_back(decode(module_.parse_callable(name), name, family, true));
  return *(family.functions[address] = &functions_.back());
}

std::optional<std::uint64_t> LoadedModule::address_of(std::string_view name) {
  if (const Region* global = find_global(name)) return global->address;
  if (module_.find_variable(name) != nullptr)
    unsupported("{} is shared memory that only a recursive or indirect call uses", name);
  if (!module_.declares_function(name)) return std::nullopt;
  const std::size_t number = std::ranges::find(function_names_, name) - function_names_.begin();
  if (number == function_names_.size()) function_names_.push_back(name);
  return first_function_address + number * function_spacing;
}

Region* LoadedModule::find_global(std::string_view name) {
  const ptx::Variable* variable = module_.find_variable(name);
  if (variable == nullptr || variable->space != Space::global) return nullptr;
  if (const auto known = globals_.find(name); known != globals_.end()) return known->second;
  const std::string title = readable_name(std::string(name));
  Region* region = variable->is_managed ? memory_.allocate_on_host(variable->bytes, title)
                                        : memory_.allocate(variable->bytes, title);
  if (region == nullptr) unsupported("there is no room for {}", name);
  // Before its initial value, which may hold its own address.
  globals_[variable->name] = region;
  const std::string initial = ptx::initial_bytes(*variable, [&](std::string_view symbol) {
    const std::optional<std::uint64_t> address = address_of(symbol);
    if (!address) unsupported("{} is initialised with the address of {}", name, symbol);
    return *address;
  });
  std::memcpy(region->data, initial.data(), initial.size());
  region->shadow.define(0, region->size);
  return region;
}

}  // namespace lockstep::sim
