#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// PTX as written, with register and label names resolved. All text points into the module's source.
namespace lockstep::sim::ptx {

struct Type {
  enum class Base : std::uint8_t { bits, unsigned_int, signed_int, ieee, bfloat, predicate };
  Base base;
  int bits;

  [[nodiscard]] bool is_signed() const { return base == Base::signed_int; }
  [[nodiscard]] bool is_float() const { return base == Base::ieee || base == Base::bfloat; }
  [[nodiscard]] bool is_wide() const { return bits == 64; }
  bool operator==(const Type&) const = default;
};

inline constexpr Type pred{Type::Base::predicate, 1};
inline constexpr Type b16{Type::Base::bits, 16};
inline constexpr Type b32{Type::Base::bits, 32};
inline constexpr Type b64{Type::Base::bits, 64};
inline constexpr Type f32{Type::Base::ieee, 32};
inline constexpr Type f64{Type::Base::ieee, 64};

std::optional<Type> find_type(std::string_view name);

// The pieces of a word between its dots.
std::vector<std::string_view> dotted_parts(std::string_view word);

struct Term {
  enum class Kind : std::uint8_t { reg, name, label, integer, single_float, double_float };
  Kind kind;
  bool negated = false;
  std::uint64_t value = 0;  // a register's number, a label's statement or a literal's bits
  std::string_view name;
  std::int64_t offset = 0;
  bool is_call_argument = false;  // a `.param` that inlining has moved to local memory

  // A literal's bits as that type.
  [[nodiscard]] std::uint64_t literal(Type type) const;
};

// One term, or the several of {a, b} or a|b. An address in brackets is its one term.
using Operand = std::vector<Term>;

struct SourceLine {
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  bool operator==(const SourceLine&) const = default;
};

struct Statement {
  std::string_view opcode;  // with its modifiers
  std::optional<Term> guard;
  std::vector<Operand> operands;
  SourceLine source;
  SourceLine outermost;     // the kernel's own line, where `source` was inlined
  bool is_dropped = false;  // it keeps its place, since labels count statements
};

enum class Space : std::uint8_t { global, shared, local, parameter };

struct Variable {
  std::string_view name;
  Space space;
  std::uint64_t alignment;
  std::uint64_t bytes;  // 0 for dynamic shared memory
  Type type;
  const char* initializer;  // the text after `=`, if any
  bool is_managed = false;
};

// Or a function.
struct Kernel {
  std::vector<Variable> variables;  // the results and parameters first, in order
  std::size_t parameter_count = 0;
  std::vector<Variable> call_arguments;
  std::set<std::string> made_names;
  std::vector<bool> register_is_wide;
  std::vector<Statement> statements;
  std::uint64_t max_threads = 1024;
};

}  // namespace lockstep::sim::ptx
