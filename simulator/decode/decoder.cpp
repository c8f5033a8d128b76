#include "simulator/decode/decoder.hpp"

#include <algorithm>

#include "simulator/decode/special_registers.hpp"
#include "simulator/fault.hpp"
#include "simulator/instructions/opcodes.hpp"
#include "simulator/machine/warp.hpp"

namespace lockstep::sim {
namespace {

using Kind = Instruction::Kind;
using ptx::Term;

void report_refusal(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  throw Fault(LOCKSTEP_SIM_UNSUPPORTED, "not simulated",
              warp.program().refusals[instruction.immediate], first_lane(lanes));
}

LaneFunction resize(bool from_wide, bool to_wide, bool is_signed) {
  using std::int32_t, std::uint32_t, std::uint64_t;
  constexpr auto same = [](auto value) { return value; };
  if (from_wide) {
    return to_wide ? lanewise<uint64_t, uint64_t>(same) : lanewise<uint32_t, uint64_t>(same);
  }
  if (!to_wide) return lanewise<uint32_t, uint32_t>(same);
  return is_signed ? lanewise<std::int64_t, int32_t>(same) : lanewise<uint64_t, uint32_t>(same);
}

}  // namespace

Decoder::Decoder(Program& program, std::vector<bool> register_is_wide, FindVariable find_variable,
                 bool is_function)
    : program_(program),
      is_wide_(std::move(register_is_wide)),
      find_variable_(std::move(find_variable)),
      is_function_(is_function),
      carry_{Term::Kind::reg, false, temporary(false).number} {}

void Decoder::decode(const ptx::Statement& statement) {
  statement_ = &statement;
  first_temporary_ = static_cast<Slot>(is_wide_.size());
  program_.sources.push_back({statement.source, statement.outermost});
  if (statement.is_dropped) return;
  if (statement.guard && statement.guard->kind != Term::Kind::reg) refuse();
  const std::size_t start = program_.code.size();
  try {
    modifiers_ = ptx::dotted_parts(statement.opcode);
    if (modifiers_.empty()) refuse();
    const std::string_view name = modifiers_.front();
    modifiers_.erase(modifiers_.begin());
    if (!decode_opcode(name, *this) || !modifiers_.empty()) refuse();
  } catch (const Fault& fault) {
    program_.code.resize(start);
    emit(Kind::effect, report_refusal).immediate = std::ssize(program_.refusals);
    program_.refusals.emplace_back(fault.what());
  }
}

void Decoder::refuse() const {
  unsupported("the simulator lacks the instruction {}", statement_->opcode);
}

bool Decoder::take(std::string_view modifier) { return std::erase(modifiers_, modifier) > 0; }

std::optional<std::size_t> Decoder::take_any(std::initializer_list<std::string_view> modifiers) {
  const auto* found = std::ranges::find_if(modifiers, [&](auto name) { return take(name); });
  if (found == modifiers.end()) return std::nullopt;
  return found - modifiers.begin();
}

std::size_t Decoder::take_one(std::initializer_list<std::string_view> modifiers) {
  const auto position = take_any(modifiers);
  if (!position) refuse();
  return *position;
}

void Decoder::ignore(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view name : modifiers) {
    std::erase_if(modifiers_, [&](std::string_view modifier) {
      return name.ends_with("::") ? modifier.starts_with(name) : modifier == name;
    });
  }
}

bool Decoder::has_only(std::initializer_list<std::string_view> modifiers) const {
  return std::ranges::all_of(
      modifiers_, [&](std::string_view left) { return std::ranges::count(modifiers, left) > 0; });
}

std::string_view Decoder::take_next() {
  if (modifiers_.empty()) refuse();
  const std::string_view next = modifiers_.front();
  modifiers_.erase(modifiers_.begin());
  return next;
}

std::int64_t Decoder::add_call(const std::vector<Term>& variables, bool needs_stack) {
  program_.needs_stack = program_.needs_stack || needs_stack;
  std::vector<std::uint64_t> addresses;
  for (const Term& variable : variables) {
    const std::optional<Symbol> symbol = find_variable_(variable.name);
    if (!symbol) refuse();
    addresses.push_back(symbol->address);
  }
  program_.calls.push_back(std::move(addresses));
  return std::ssize(program_.calls) - 1;
}

Type Decoder::peek_type() const {
  for (const std::string_view modifier : modifiers_) {
    if (const auto type = ptx::find_type(modifier)) return *type;
  }
  refuse();
}

Type Decoder::take_type() {
  const Type type = peek_type();
  modifiers_.erase(std::ranges::find(modifiers_, type, ptx::find_type));
  return type;
}

const ptx::Operand& Decoder::terms(std::size_t operand) const {
  if (operand >= operand_count() || statement_->operands[operand].empty()) refuse();
  return statement_->operands[operand];
}

const Term& Decoder::term(std::size_t operand) const {
  if (terms(operand).size() != 1) refuse();
  return terms(operand).front();
}

std::optional<std::int64_t> Decoder::parameter_offset(const Term& term, std::uint64_t bytes) const {
  const auto start = term.kind == Term::Kind::name ? find_variable_(term.name) : std::nullopt;
  if (!start) return std::nullopt;
  const std::uint64_t offset = start->address + term.offset;
  const std::uint64_t size = program_.parameter_bytes;
  if (offset > size || bytes > size - offset || offset % bytes != 0) return std::nullopt;
  return offset;
}

bool Decoder::is_wide(const Term& term) const {
  return term.kind != Term::Kind::reg || is_wide_[term.value];
}

Value Decoder::read(const Term& term, Type type) {
  if (term.kind != Term::Kind::reg && term.kind != Term::Kind::name) {
    return constant(term.literal(type) + term.offset, type.is_wide());
  }
  Value value{};
  if (term.kind == Term::Kind::reg) {
    value = {static_cast<Slot>(term.value), is_wide(term)};
  } else if (const auto symbol = find_variable_(term.name)) {
    if (!symbol->is_in_frame) return constant(symbol->address + term.offset, type.is_wide());
    value =
        compute(lanewise<std::uint32_t, std::uint32_t, std::uint32_t>(std::plus()),
                {special_register(frame_register), constant(symbol->address + term.offset, false)});
  } else if (term.name == "%clock" || term.name == "%clock64" || term.name == "%globaltimer") {
    value = temporary(true);
    emit(Kind::effect, read_clock, {}, {&value, 1});
  } else {
    value = special_register(term.name);
  }
  if (term.negated) value = compute(lanewise<bool, bool>([](bool p) { return !p; }), {value});
  if (value.is_wide == type.is_wide()) return value;
  return compute(resize(value.is_wide, type.is_wide(), type.is_signed()), {value});
}

void Decoder::write(const Term& term, Type type, Value value) {
  if (term.name == "_") return;
  if (term.kind != Term::Kind::reg) refuse();

  // Where the last instruction made the value, it can write the register itself.
  const auto output_slot = [&]() -> Slot* {
    if (value.number < first_temporary_ || program_.code.empty()) return nullptr;
    Instruction& last = program_.code.back();
    const std::span outputs(last.out.data(), last.output_count);
    const auto found = std::ranges::find(outputs, value.number);
    return found == outputs.end() ? nullptr : &*found;
  };
  if (value.is_wide != is_wide(term) || output_slot() == nullptr) {
    const bool is_copy = value.is_wide == is_wide(term);
    value = compute(resize(value.is_wide, is_wide(term), type.is_signed()), {value});
    if (is_copy) mark(Likeness::copy);
  }
  *output_slot() = static_cast<Slot>(term.value);
  apply_guard(program_.code.back());
}

Value Decoder::constant(std::uint64_t bits, bool is_wide) {
  const auto [entry, is_new] = constants_.try_emplace({bits, is_wide});
  if (is_new) {
    entry->second = temporary(is_wide).number;
    program_.constants.push_back({entry->second, is_wide, bits});
  }
  return {entry->second, is_wide};
}

Value Decoder::special_register(std::string_view name) {
  if (!specials_.contains(name)) {
    std::optional<SpecialRegister> special = find_special_register(name);
    if (!special) unsupported("the simulator lacks the operand {}", name);
    specials_[name] = special->slot = temporary(false).number;
    program_.specials.push_back(*special);
  }
  return {specials_[name], false};
}

Value Decoder::temporary(bool is_wide) {
  is_wide_.push_back(is_wide);
  return {static_cast<Slot>(is_wide_.size() - 1), is_wide};
}

Value Decoder::compute(LaneFunction function, std::span<const Value> inputs, Taint taint,
                       int rounding) {
  const Value result = temporary(function.is_wide);
  Instruction& instruction = emit(Kind::compute, nullptr, inputs, {&result, 1});
  // A temporary needs no guard.
  instruction.guard = no_slot;
  instruction.kind = rounding == 0 ? Kind::compute : Kind::special_compute;
  instruction.compute = function;
  instruction.taint = taint;
  instruction.rounding = static_cast<std::uint16_t>(rounding);
  return result;
}

void Decoder::assign(Type result, LaneFunction function, std::initializer_list<Type> inputs,
                     Taint taint) {
  if (operand_count() != inputs.size() + 1) refuse();
  std::vector<Value> values;
  for (const Type type : inputs) values.push_back(read(values.size() + 1, type));
  write(0, result, compute(function, values, taint));
}

Instruction& Decoder::emit(Kind kind, Effect effect, std::span<const Value> inputs,
                           std::span<const Value> outputs) {
  Instruction instruction{.kind = kind,
                          .input_count = static_cast<std::uint8_t>(inputs.size()),
                          .output_count = static_cast<std::uint8_t>(outputs.size()),
                          .effect = effect,
                          .statement = static_cast<std::uint32_t>(program_.sources.size() - 1)};
  if (inputs.size() > instruction.in.size() || outputs.size() > instruction.out.size()) refuse();
  std::ranges::transform(inputs, instruction.in.begin(), &Value::number);
  std::ranges::transform(outputs, instruction.out.begin(), &Value::number);
  apply_guard(instruction);
  return program_.code.emplace_back(instruction);
}

void Decoder::apply_guard(Instruction& instruction) const {
  if (!statement_->guard) return;
  instruction.guard = static_cast<Slot>(statement_->guard->value);
  instruction.guard_negated = statement_->guard->negated;
  if (instruction.kind == Kind::compute) instruction.kind = Kind::special_compute;
}

}  // namespace lockstep::sim
