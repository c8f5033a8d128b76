#include "simulator/ptx/inliner.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "simulator/fault.hpp"

namespace lockstep::sim::ptx {
namespace {

constexpr std::size_t max_statements = 1 << 22;
constexpr std::size_t max_depth = 512;

// For each `.param` name of a function, the local variable that stands for it.
using Renames = std::map<std::string_view, std::string_view>;

bool has_label(const Statement& statement) {
  return statement.operands.size() == 1 && statement.operands[0].size() == 1 &&
         statement.operands[0][0].kind == Term::Kind::label;
}

class Inliner {
 public:
  Inliner(const Module& module, Kernel& kernel, std::string_view name)
      : module_(module), kernel_(kernel), active_{name} {}

  // Appends the body to the kernel's statements. Its registers start at `first_register`.
  void append(const std::vector<Statement>& body, const std::vector<Variable>& arguments,
              Renames renames, std::uint64_t first_register, const Statement* call) {
    for (const Variable& argument : arguments) give_memory(argument, renames);
    std::vector<Statement>& out = kernel_.statements;
    std::vector<std::size_t> starts;
    std::vector<std::size_t> branches;
    for (Statement statement : body) {
      if (out.size() > max_statements)
        unsupported("the kernel is too large with its calls inlined");
      starts.push_back(out.size());
      relocate(statement, renames, first_register);
      if (call != nullptr) statement.outermost = call->outermost;
      if (call != nullptr && statement.source.line == 0) statement.source = call->source;
      if (call != nullptr && statement.opcode.starts_with("ret")) {
        statement.opcode = "bra";
        statement.operands = {{{Term::Kind::label, false, body.size()}}};
      }
      if (statement.opcode.starts_with("call") && append_callee(statement)) continue;
      if (has_label(statement)) branches.push_back(out.size());
      out.push_back(std::move(statement));
    }
    starts.push_back(out.size());
    for (const std::size_t branch : branches) {
      for (Operand& operand : out[branch].operands) {
        for (Term& term : operand)
          term.value = term.kind == Term::Kind::label ? starts[term.value] : term.value;
      }
    }
  }

 private:
  // Calls at one depth are over before the next starts, so they share their variables.
  void give_memory(Variable argument, Renames& renames) {
    const std::string_view name =
        *kernel_.made_names.insert(fmt::format("{}@{}", argument.name, active_.size())).first;
    renames[argument.name] = name;
    const auto known = std::ranges::find(kernel_.variables, name, &Variable::name);
    if (known == kernel_.variables.end()) {
      kernel_.variables.push_back({name, Space::local, 16, argument.bytes});
    } else {
      known->bytes = std::max(known->bytes, argument.bytes);
    }
  }

  static void relocate(Statement& statement, const Renames& renames, std::uint64_t first_register) {
    if (statement.guard) statement.guard->value += first_register;
    for (Operand& operand : statement.operands) {
      for (Term& term : operand) {
        if (term.kind == Term::Kind::reg) term.value += first_register;
        if (term.kind != Term::Kind::name || !renames.contains(term.name)) continue;
        term.name = renames.at(term.name);
        term.is_call_argument = true;
      }
    }
  }

  // The operands are the results if there are any, the function, and the arguments if there are
  // any.
  bool append_callee(const Statement& call) {
    const auto named = std::ranges::find_if(call.operands, [&](const Operand& operand) {
      return operand.size() == 1 && module_.has_function(operand[0].name);
    });
    if (named == call.operands.end() || call.guard ||
        std::ranges::count(active_, named->front().name) > 0)
      return false;
    const Kernel callee = module_.parse_function(named->front().name);
    if (active_.size() == max_depth) unsupported("calls are nested more than {} deep", max_depth);

    Renames renames;
    auto parameter = callee.variables.begin();
    for (const Operand& operand : call.operands) {
      for (const Term& term : &operand == &*named ? Operand() : operand) {
        if (!term.is_call_argument || parameter == callee.variables.end()) return false;
        renames[parameter++->name] = term.name;
      }
    }
    kernel_.variables.insert(kernel_.variables.end(), parameter, callee.variables.end());
    std::vector<bool>& registers = kernel_.register_is_wide;
    const std::uint64_t first_register = registers.size();
    registers.insert(registers.end(), callee.register_is_wide.begin(),
                     callee.register_is_wide.end());

    active_.push_back(named->front().name);
    append(callee.statements, callee.call_arguments, std::move(renames), first_register, &call);
    active_.pop_back();
    return true;
  }

  const Module& module_;
  Kernel& kernel_;
  std::vector<std::string_view> active_;
};

}  // namespace

void inline_calls(const Module& module, Kernel& kernel, std::string_view name) {
  Renames own;
  for (Variable& parameter :
       std::span(kernel.variables).first(name.empty() ? 0 : kernel.parameter_count)) {
    parameter.space = Space::local;
    own[parameter.name] = parameter.name;
  }
  if (name.empty() && std::ranges::none_of(kernel.statements, [](const Statement& one) {
        return one.opcode.starts_with("call");
      }))
    return;
  const std::vector<Statement> body = std::move(kernel.statements);
  kernel.statements.clear();
  Inliner(module, kernel, name).append(body, kernel.call_arguments, own, 0, nullptr);
}

}  // namespace lockstep::sim::ptx
