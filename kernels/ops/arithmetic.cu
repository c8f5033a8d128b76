#include "kernels/ops/ops.hpp"
#include "kernels/support/copy.hpp"
#include "kernels/support/map.cuh"

namespace lockstep::kernels {
namespace {

struct Add {
  __device__ auto operator()(auto a, auto b) const { return a + b; }
};

struct Subtract {
  __device__ auto operator()(auto a, auto b) const { return a - b; }
};

struct Multiply {
  // 1U keeps a product of narrow integers unsigned, where overflow is defined.
  __device__ auto operator()(auto a, auto b) const { return 1U * a * b; }
};

template <class Op>
void binary(const Call& call) {
  const Tensor a = call.input(0);
  const Tensor b = call.input(1);
  const Dtype dtype = promote(a.dtype, b.dtype);
  const Tensor out = call.output(dtype, broadcast(a.shape, b.shape));
  map_converted(call, out, {{a, {dtype}}, {b, {dtype}}},
                [](const Tensor& part, const std::vector<Tensor>& in) {
                  with_wrapping(part.dtype,
                                [&]<class T>(T) { map<T, T, T>(Op(), part, in[0], in[1]); });
                });
}

void subtract(const Call& call) {
  require(call.input(0).dtype != Dtype::boolean && call.input(1).dtype != Dtype::boolean,
          "subtract does not take bool");
  binary<Subtract>(call);
}

}  // namespace

Ops arithmetic_ops() {
  return {{"add", entry<binary<Add>>},
          {"subtract", entry<subtract>},
          {"multiply", entry<binary<Multiply>>}};
}

}  // namespace lockstep::kernels
