#include "reference/ops/families.hpp"
#include "reference/support/chunks.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::reference {
namespace {

template <class Function>
Op arithmetic(std::string_view name, std::string_view summary, Domain domain,
              Function /*function*/) {
  return {.name = name,
          .summary = summary,
          .operands = {{"a"}, {"b"}},
          .domain = domain,
          .traits = {.broadcasts = true},
          .define = [](const Call& call) -> Outputs {
            const auto [a, b] = promoted_pair(call);
            return {is_float(a.dtype()) ? map_reals(a.dtype(), Function(), correctly_rounded, a, b)
                                        : map_integers(a.dtype(), Function(), a, b)};
          }};
}

}  // namespace

Ops arithmetic_ops() {
  Ops ops{arithmetic("add", "a + b; or, for bool", Domain::all, std::plus()),
          arithmetic("subtract", "a - b", Domain::numbers, std::minus()),
          arithmetic("multiply", "a * b; and, for bool", Domain::all, std::multiplies())};
  return monotonic(std::move(ops));
}

}  // namespace lockstep::reference
