#include "kernels/ops/ops.hpp"
#include "kernels/support/pointwise.cuh"

namespace lockstep::kernels {
namespace {

LOCKSTEP_UNARY(Exp, Cheap, ::exp(x));
LOCKSTEP_UNARY(Expm1, Costly, ::expm1(x));
LOCKSTEP_UNARY(Log, Cheap, ::log(x));
LOCKSTEP_UNARY(Log2, Costly, ::log2(x));
LOCKSTEP_UNARY(Log10, Costly, ::log10(x));
LOCKSTEP_UNARY(Log1p, Costly, ::log1p(x));
LOCKSTEP_UNARY(Sin, Costly, ::sin(x));
LOCKSTEP_UNARY(Cos, Costly, ::cos(x));
LOCKSTEP_UNARY(Tan, Costly, ::tan(x));
LOCKSTEP_UNARY(Asin, Costly, ::asin(x));
LOCKSTEP_UNARY(Acos, Costly, ::acos(x));
LOCKSTEP_UNARY(Atan, Costly, ::atan(x));
LOCKSTEP_UNARY(Sinh, Costly, ::sinh(x));
LOCKSTEP_UNARY(Cosh, Costly, ::cosh(x));
LOCKSTEP_UNARY(Tanh, Costly, ::tanh(x));
LOCKSTEP_UNARY(Asinh, Costly, ::asinh(x));
LOCKSTEP_UNARY(Acosh, Costly, ::acosh(x));
LOCKSTEP_UNARY(Atanh, Costly, ::atanh(x));
LOCKSTEP_UNARY(Erf, Costly, ::erf(x));
LOCKSTEP_UNARY(Erfinv, Costly, ::erfinv(x));
LOCKSTEP_UNARY(Lgamma, Costly, ::lgamma(x));
LOCKSTEP_UNARY(Rsqrt, Cheap, ::rsqrt(x));
LOCKSTEP_UNARY(Sqrt, Cheap, ::sqrt(x));
LOCKSTEP_BINARY(Atan2, Costly, ::atan2(a, b));
LOCKSTEP_BINARY(Hypot, Costly, ::hypot(a, b));
LOCKSTEP_BINARY(Logaddexp, Costly,
                ::isinf(a) && a == b ? a : ::fmax(a, b) + ::log1p(::exp(-::fabs(a - b))));

struct Pow : Costly {
  template <class T>
  __device__ T operator()(T base, T exponent) const {
    if constexpr (std::is_floating_point_v<T>) {
      return ::pow(base, exponent);
    } else {
      std::uint64_t result = 1;
      for (auto factor = std::uint64_t{static_cast<std::make_unsigned_t<T>>(base)}; exponent > 0;
           exponent /= 2, factor *= factor) {
        if (exponent % 2 != 0) result *= factor;
      }
      return static_cast<T>(result);
    }
  }
};

struct Logit : Costly {
  double eps;

  template <class T>
  __device__ T operator()(T x) const {
    const auto low = static_cast<T>(eps);
    if (x < low) x = low;
    if (x > 1 - low) x = 1 - low;
    return ::log(x / (1 - x));
  }
};

void logit(const Call& call) {
  const double eps = call.real_or("eps", -HUGE_VAL);
  require(eps < 0.5, "eps must be below 0.5");
  pointwise<Takes::as_floats, 1>(call, Logit{{}, eps});
}

}  // namespace

Ops function_ops() {
  using enum Takes;
  return {
      {"exp", entry<pointwise_op<Exp, as_floats>>},
      {"expm1", entry<pointwise_op<Expm1, as_floats>>},
      {"log", entry<pointwise_op<Log, as_floats>>},
      {"log2", entry<pointwise_op<Log2, as_floats>>},
      {"log10", entry<pointwise_op<Log10, as_floats>>},
      {"log1p", entry<pointwise_op<Log1p, as_floats>>},
      {"sin", entry<pointwise_op<Sin, as_floats>>},
      {"cos", entry<pointwise_op<Cos, as_floats>>},
      {"tan", entry<pointwise_op<Tan, as_floats>>},
      {"asin", entry<pointwise_op<Asin, as_floats>>},
      {"acos", entry<pointwise_op<Acos, as_floats>>},
      {"atan", entry<pointwise_op<Atan, as_floats>>},
      {"sinh", entry<pointwise_op<Sinh, as_floats>>},
      {"cosh", entry<pointwise_op<Cosh, as_floats>>},
      {"tanh", entry<pointwise_op<Tanh, as_floats>>},
      {"asinh", entry<pointwise_op<Asinh, as_floats>>},
      {"acosh", entry<pointwise_op<Acosh, as_floats>>},
      {"atanh", entry<pointwise_op<Atanh, as_floats>>},
      {"erf", entry<pointwise_op<Erf, as_floats>>},
      {"erfinv", entry<pointwise_op<Erfinv, as_floats>>},
      {"lgamma", entry<pointwise_op<Lgamma, as_floats>>},
      {"rsqrt", entry<pointwise_op<Rsqrt, as_floats>>},
      {"sqrt", entry<pointwise_op<Sqrt, as_floats>>},
      {"atan2", entry<pointwise_op<Atan2, as_floats, 2>>},
      {"hypot", entry<pointwise_op<Hypot, as_floats, 2>>},
      {"logaddexp", entry<pointwise_op<Logaddexp, floats, 2>>},
      {"pow", entry<pointwise_op<Pow, numbers, 2>>},
      {"logit", entry<logit>},
  };
}

}  // namespace lockstep::kernels
