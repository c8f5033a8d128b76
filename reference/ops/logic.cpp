// Comparisons, truth values and bits.
#include "reference/ops/families.hpp"
#include "reference/support/interval.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::reference {
namespace {

using Integer = std::optional<Word>;

Op pointwise(std::string_view name, std::string_view summary, std::size_t arity, Domain domain,
             Outputs (*define)(const Call&)) {
  return {.name = name,
          .summary = summary,
          .operands = arity == 1 ? std::vector<Operand>{{"x"}} : std::vector<Operand>{{"a"}, {"b"}},
          .domain = domain,
          .traits = {.broadcasts = arity > 1},
          .define = define};
}

// The test gets doubles or words. With one operand, it gets that twice.
template <std::size_t arity, class Test>
Op predicate(std::string_view name, std::string_view summary, Test /*test*/) {
  return pointwise(name, summary, arity, Domain::all, [](const Call& call) -> Outputs {
    const std::vector<Tensor> inputs = promoted_inputs(call);
    if (!is_float(inputs.front().dtype())) {
      return {map_integer_scalars(Dtype::boolean, inputs, [](Word a, Word b) -> Integer {
        return Test()(a, arity == 1 ? a : b);
      })};
    }
    return {map_scalars(Dtype::boolean, inputs, {}, [](const double* in) {
      return Estimate{Test()(in[0], in[arity - 1]) ? 1.0 : 0.0};
    })};
  });
}

// Each operand's truth is taken in its own dtype, since promotion could make it zero.
template <class Combine>
Op logical(std::string_view name, std::string_view summary, Combine /*combine*/) {
  return pointwise(name, summary, 2, Domain::all, [](const Call& call) -> Outputs {
    const Shape shape = broadcast(call.input(0).shape(), call.input(1).shape());
    const auto truth = [&](std::size_t i) {
      return call.input(i).broadcast_to(shape).converted(Dtype::boolean);
    };
    return {map_integer_scalars(Dtype::boolean, {truth(0), truth(1)},
                                [](Word a, Word b) -> Integer { return Combine()(a, b); })};
  });
}

template <std::size_t arity, class Function>
Op bitwise(std::string_view name, std::string_view summary, Function /*function*/) {
  return pointwise(
      name, summary, arity, Domain::integers_and_bool, [](const Call& call) -> Outputs {
        const std::vector<Tensor> inputs = promoted_inputs(call);
        const Dtype dtype = inputs.front().dtype();
        return {map_integer_scalars(dtype, inputs,
                                    [mask = Word{dtype == Dtype::boolean ? 1 : -1}](Word a, Word b)
                                        -> Integer { return Function()(a, b) & mask; })};
      });
}

template <class Shift>
Op shift(std::string_view name, std::string_view summary, Shift /*shift*/) {
  Op op = pointwise(name, summary, 2, Domain::integers, [](const Call& call) -> Outputs {
    const std::vector<Tensor> inputs = promoted_inputs(call);
    const Dtype dtype = inputs.front().dtype();
    return {
        map_integer_scalars(dtype, inputs, [bits = size_of(dtype) * 8](Word a, Word b) -> Integer {
          return b >= 0 && b < bits ? Integer(Shift()(a, b)) : std::nullopt;
        })};
  });
  op.operands.back().fills = {"integers(0,7)", "integers(0,63)"};
  return op;
}

Outputs is_close(const Call& call) {
  const std::vector<Tensor> inputs = promoted_inputs(call);
  const double rtol = call.real("rtol");
  const double atol = call.real("atol");
  require(rtol >= 0 && atol >= 0, "a tolerance is negative");
  const bool equal_nan = call.get<bool>("equal_nan");
  const auto decide = [=]<class Working>(Working) {
    return map_scalars(Dtype::boolean, inputs, {}, [=](const double* in) {
      if (!std::isfinite(in[0]) || !std::isfinite(in[1])) {
        return Estimate{
            in[0] == in[1] || (equal_nan && std::isnan(in[0]) && std::isnan(in[1])) ? 1.0 : 0.0};
      }
      using I = Interval<Working>;
      const Estimate answer =
          if_greater(abs(I(in[0]) - I(in[1])), I(atol) + I(rtol) * abs(I(in[1])), I(0), I(1))
              .estimate(false);
      return answer.bound > 0 ? any_value : answer;
    });
  };
  return {inputs.front().dtype() == Dtype::f64 ? decide(double{}) : decide(float{})};
}

}  // namespace

Ops logic_ops() {
  Op close = pointwise("isclose",
                       "abs(a - b) <= atol + rtol * abs(b); either answer where rounding decides",
                       2, Domain::floats, is_close);
  close.parameters = {
      {"rtol", Kind::number, 1e-5}, {"atol", Kind::number, 1e-8}, {"equal_nan", Kind::flag, false}};
  close.forms = [](const Shape&) {
    return Forms{{""}, {"rtol=0.5, atol=0.25"}, {"atol=2, equal_nan=true"}};
  };
  Ops ops{
      predicate<1>("isnan", "whether x is NaN", [](auto x, auto) { return std::isnan(x); }),
      predicate<1>("isinf", "whether x is infinite", [](auto x, auto) { return std::isinf(x); }),
      predicate<1>("isfinite", "whether x is neither",
                   [](auto x, auto) { return std::isfinite(x); }),
      predicate<1>("logical_not", "whether x is zero", [](auto x, auto) { return x == 0; }),
      predicate<2>("equal", "a == b", std::equal_to()),
      predicate<2>("not_equal", "a != b", std::not_equal_to()),
      predicate<2>("less", "a < b", std::less()),
      predicate<2>("less_equal", "a <= b", std::less_equal()),
      predicate<2>("greater", "a > b", std::greater()),
      predicate<2>("greater_equal", "a >= b", std::greater_equal()),
      close,
      logical("logical_and", "whether both are non-zero", std::bit_and()),
      logical("logical_or", "whether either is non-zero", std::bit_or()),
      logical("logical_xor", "whether just one is non-zero", std::bit_xor()),
      bitwise<1>("bitwise_not", "every bit flipped", [](Word x, Word) { return ~x; }),
      bitwise<2>("bitwise_and", "the bits set in both", std::bit_and()),
      bitwise<2>("bitwise_or", "the bits set in either", std::bit_or()),
      bitwise<2>("bitwise_xor", "the bits set in just one", std::bit_xor()),
      shift("shift_left", "a << b; undefined unless b is from 0 to under the dtype's width",
            [](Word a, Word b) { return a << b; }),
      shift("shift_right", "a >> b, keeping the sign; undefined likewise",
            [](Word a, Word b) { return a >> b; }),
  };
  return monotonic(std::move(ops), {"equal", "not_equal", "isclose"});
}

}  // namespace lockstep::reference
