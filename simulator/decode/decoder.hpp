#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <span>

#include "simulator/machine/program.hpp"

namespace lockstep::sim {

using ptx::Type;

// A virtual register. Instructions hold these in place of slots until slots are assigned.
struct Value {
  Slot number;
  bool is_wide;
};

// A variable's address within its own state space, or a function's.
struct Symbol {
  std::uint64_t address;
  bool is_in_frame = false;  // the address counts from the start of a function's frame
};

using FindVariable = std::function<std::optional<Symbol>(std::string_view name)>;

// Turns statements into instructions. A statement may become several: modifiers such as `.ftz`
// are steps of their own, which keeps the number of lane functions small.
class Decoder {
 public:
  Decoder(Program& program, std::vector<bool> register_is_wide, FindVariable find_variable,
          bool is_function);

  // A statement that cannot be decoded becomes an instruction that says so if it is ever reached.
  void decode(const ptx::Statement& statement);

  [[nodiscard]] const std::vector<bool>& register_is_wide() const { return is_wide_; }

  // The rest serves the functions that decode each opcode. They take every modifier that they
  // honour; any left over refuses the statement.

  [[noreturn]] void refuse() const;
  bool take(std::string_view modifier);
  // The position of the first of these that the statement has.
  std::optional<std::size_t> take_any(std::initializer_list<std::string_view> modifiers);
  std::size_t take_one(std::initializer_list<std::string_view> modifiers);
  // Drops modifiers that change nothing here. A name ending in `::` is a prefix.
  void ignore(std::initializer_list<std::string_view> modifiers);
  // The first modifier that is left.
  std::string_view take_next();
  // Whether no modifier is left but some of these.
  [[nodiscard]] bool has_only(std::initializer_list<std::string_view> modifiers) const;
  Type take_type();
  [[nodiscard]] Type peek_type() const;

  [[nodiscard]] std::size_t operand_count() const { return statement_->operands.size(); }
  [[nodiscard]] const std::vector<ptx::Operand>& operands() const { return statement_->operands; }
  [[nodiscard]] const ptx::Operand& terms(std::size_t operand) const;
  [[nodiscard]] const ptx::Term& term(std::size_t operand) const;

  Value read(const ptx::Term& term, Type type);
  Value read(std::size_t operand, Type type) { return read(term(operand), type); }
  void write(const ptx::Term& term, Type type, Value value);
  void write(std::size_t operand, Type type, Value value) { write(term(operand), type, value); }
  // Where the term names bytes that lie within the kernel's parameters, their offset.
  [[nodiscard]] std::optional<std::int64_t> parameter_offset(const ptx::Term& term,
                                                             std::uint64_t bytes) const;
  [[nodiscard]] bool is_wide(const ptx::Term& term) const;

  [[nodiscard]] bool is_function() const { return is_function_; }
  // Adds to the program's calls, and gives the new one's number.
  std::int64_t add_call(const std::vector<ptx::Term>& variables, bool needs_stack);

  Value constant(std::uint64_t bits, bool is_wide);
  Value temporary(bool is_wide);
  // The register that holds the carry flag.
  [[nodiscard]] const ptx::Term& carry() const { return carry_; }
  Value compute(LaneFunction function, std::span<const Value> inputs, Taint taint = Taint::any,
                int rounding = 0);
  Value compute(LaneFunction function, std::initializer_list<Value> inputs,
                Taint taint = Taint::any) {
    return compute(function, std::span(inputs), taint);
  }

  // The whole of a plain statement: operand 0 = function(the others, read as these types).
  void assign(Type result, LaneFunction function, std::initializer_list<Type> inputs,
              Taint taint = Taint::any);

  // These say it of the latest instruction.
  void mark(Likeness likeness) { program_.code.back().likeness = likeness; }
  void mark_product(LaneFunction with_addend) {
    mark(Likeness::product);
    program_.code.back().with_addend = with_addend.run;
  }

  // Adds an instruction under the statement's guard.
  Instruction& emit(Instruction::Kind kind, Effect effect = nullptr,
                    std::span<const Value> inputs = {}, std::span<const Value> outputs = {});

  std::set<std::uint64_t> masked_registers;  // those that an `and` with a literal has written

 private:
  Value special_register(std::string_view name);
  void apply_guard(Instruction& instruction) const;

  Program& program_;
  std::vector<bool> is_wide_;
  FindVariable find_variable_;
  bool is_function_;
  std::map<std::pair<std::uint64_t, bool>, Slot> constants_;
  std::map<std::string_view, Slot> specials_;
  ptx::Term carry_;
  const ptx::Statement* statement_ = nullptr;
  std::vector<std::string_view> modifiers_;
  Slot first_temporary_ = 0;  // of this statement
};

}  // namespace lockstep::sim
