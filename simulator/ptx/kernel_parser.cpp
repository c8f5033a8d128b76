#include "simulator/ptx/kernel_parser.hpp"

#include <array>
#include <charconv>
#include <map>
#include <unordered_map>

#include "simulator/fault.hpp"
#include "simulator/ptx/declaration.hpp"

namespace lockstep::sim::ptx {
namespace {

constexpr std::uint64_t max_registers = 1 << 22;

class KernelParser {
 public:
  explicit KernelParser(const char* text) : lexer_(text) {}

  Kernel parse() {
    parse_signature();
    while (scope_ != no_scope) parse_item();
    resolve_labels();
    return std::move(kernel_);
  }

 private:
  static constexpr std::size_t no_scope = -1;

  struct Registers {
    std::uint64_t first;
    std::uint64_t count;  // 0 for a single name, which takes no number
  };

  // Inline assembly declares the same names again in each pair of braces.
  struct Scope {
    std::size_t parent;
    std::unordered_map<std::string_view, Registers> registers;
    std::unordered_map<std::string_view, std::size_t> labels;
  };

  void parse_signature() {
    while (!lexer_.accept("{")) {
      const std::string_view directive = lexer_.take();
      while (directive == "(" && !lexer_.accept(")")) {
        kernel_.variables.push_back(parse_variable(lexer_));
        lexer_.accept(",");
      }
      if (directive != ".maxntid" && directive != ".reqntid") continue;
      kernel_.max_threads = lexer_.take_integer();
      while (lexer_.accept(",")) kernel_.max_threads *= lexer_.take_integer();
    }
    kernel_.parameter_count = kernel_.variables.size();
    open_scope();
  }

  void open_scope() {
    scopes_.push_back({scope_});
    scope_ = scopes_.size() - 1;
  }

  void parse_item() {
    if (lexer_.accept("{")) {
      open_scope();
    } else if (lexer_.accept("}")) {
      scope_ = scopes_[scope_].parent;
    } else if (lexer_.accept(".loc")) {
      parse_location();
    } else if (lexer_.peek().starts_with(".reg")) {
      parse_registers();
    } else if (starts_variable(lexer_.peek())) {
      const Variable variable = parse_variable(lexer_);
      // A `.param` in a body is the argument of a call.
      (variable.space == Space::parameter ? kernel_.call_arguments : kernel_.variables)
          .push_back(variable);
    } else if (lexer_.peek().starts_with('.')) {
      lexer_.skip_definition();
    } else if (!lexer_.accept(";")) {
      parse_statement();
    }
  }

  using Position = std::array<std::uint32_t, 3>;  // file, line and column

  Position take_position() {
    Position position{};
    for (std::uint32_t& part : position) part = static_cast<std::uint32_t>(lexer_.take_integer());
    return position;
  }

  // `inlined_at` names an earlier `.loc`, which may be inlined in turn.
  void parse_location() {
    const Position position = take_position();
    source_ = outermost_ = {position[0], position[1]};
    while (lexer_.accept(",")) {
      if (lexer_.take() != "inlined_at") {
        parse_term(lexer_);
        continue;
      }
      const Position caller = take_position();
      const auto known = outermost_of_.find(caller);
      outermost_ = known != outermost_of_.end() ? known->second : SourceLine{caller[0], caller[1]};
    }
    outermost_of_[position] = outermost_;
  }

  void parse_registers() {
    bool wide = false;
    while (lexer_.peek().starts_with('.')) wide = lexer_.take().ends_with("64") || wide;
    do {
      Registers& registers = scopes_[scope_].registers[lexer_.take()];
      registers = {kernel_.register_is_wide.size(), 0};
      if (lexer_.accept("<")) {
        registers.count = lexer_.take_integer();
        lexer_.expect(">");
      }
      if (registers.count > max_registers || registers.first > max_registers) {
        unsupported("the kernel has more than {} registers", max_registers);
      }
      kernel_.register_is_wide.resize(registers.first + std::max<std::uint64_t>(registers.count, 1),
                                      wide);
    } while (lexer_.accept(","));
  }

  [[nodiscard]] std::optional<std::uint64_t> find_register(std::string_view name) const {
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    std::uint64_t number = max_registers;
    std::from_chars(stem.end(), name.end(), number);
    for (std::size_t scope = scope_; scope != no_scope; scope = scopes_[scope].parent) {
      const auto& registers = scopes_[scope].registers;
      auto found = registers.find(stem);
      if (found != registers.end() && number < found->second.count) {
        return found->second.first + number;
      }
      found = registers.find(name);
      if (found != registers.end() && found->second.count == 0) return found->second.first;
    }
    return std::nullopt;
  }

  Term parse_resolved_term() {
    Term term = parse_term(lexer_);
    if (term.kind != Term::Kind::name) return term;
    if (const auto number = find_register(term.name)) {
      term.kind = Term::Kind::reg;
      term.value = *number;
    }
    return term;
  }

  Operand parse_operand() {
    Operand terms;
    for (const std::string_view brackets : {"[]", "{}", "()"}) {
      if (!lexer_.accept(brackets.substr(0, 1))) continue;
      while (!lexer_.accept(brackets.substr(1))) {
        if (!lexer_.accept(",")) terms.push_back(parse_resolved_term());
      }
      return terms;
    }
    do {
      terms.push_back(parse_resolved_term());
    } while (lexer_.accept("|"));
    return terms;
  }

  void parse_statement() {
    Statement statement{.source = source_, .outermost = outermost_};
    if (lexer_.accept("@")) statement.guard = parse_resolved_term();
    statement.opcode = lexer_.take();
    if (lexer_.accept(":")) {
      scopes_[scope_].labels[statement.opcode] = kernel_.statements.size();
      if (lexer_.accept(".branchtargets")) parse_targets(statement.opcode);
      return;
    }
    while (!lexer_.accept(";")) {
      statement.operands.push_back(parse_operand());
      lexer_.accept(",");
    }
    statement.opcode.starts_with("brx.idx") && !statement.guard ? add_switch(statement)
                                                                : add(std::move(statement));
  }

  void add(Statement statement) {
    kernel_.statements.push_back(std::move(statement));
    statement_scopes_.push_back(scope_);
  }

  void parse_targets(std::string_view table) {
    do {
      tables_[table].push_back(parse_term(lexer_));
    } while (lexer_.accept(","));
  }

  // A jump table becomes a comparison and a branch for each of its entries.
  void add_switch(const Statement& jump) {
    if (jump.operands.size() != 2 || jump.operands[1].size() != 1) return add(jump);
    const Term matches{Term::Kind::reg, false, kernel_.register_is_wide.size()};
    kernel_.register_is_wide.push_back(false);
    for (std::uint64_t index = 0; const Term& target : tables_[jump.operands[1][0].name]) {
      add({"setp.eq.u32",
           {},
           {{matches}, jump.operands[0], {{Term::Kind::integer, false, index++}}},
           source_,
           outermost_});
      add({"bra", matches, {{target}}, source_, outermost_});
    }
    add({"trap", {}, {}, source_, outermost_});
  }

  void resolve_labels() {
    for (std::size_t i = 0; i < kernel_.statements.size(); ++i) {
      std::vector<Operand>& operands = kernel_.statements[i].operands;
      if (operands.size() != 1 || operands[0].size() != 1) continue;
      Term& term = operands[0][0];
      for (auto scope = statement_scopes_[i]; scope != no_scope && term.kind == Term::Kind::name;
           scope = scopes_[scope].parent) {
        const auto found = scopes_[scope].labels.find(term.name);
        if (found != scopes_[scope].labels.end()) term = {Term::Kind::label, false, found->second};
      }
    }
  }

  Lexer lexer_;
  Kernel kernel_;
  std::vector<Scope> scopes_;
  std::size_t scope_ = no_scope;
  std::vector<std::size_t> statement_scopes_;
  std::map<std::string_view, std::vector<Term>> tables_;
  SourceLine source_;
  SourceLine outermost_;
  std::map<Position, SourceLine> outermost_of_;
};

}  // namespace

Kernel parse_kernel(const char* text) { return KernelParser(text).parse(); }

}  // namespace lockstep::sim::ptx
