// Composed ops, each carried out as a chain of built-in kernels. They round every intermediate to
// the dtype, or with LOCKSTEP_WIDE keep it in f32. LOCKSTEP_SLIP makes the first one slightly
// wrong.
#include <algorithm>
#include <cstdlib>
#include <lockstep/lockstep.hpp>
#include <string_view>
#include <utility>

#include "kernels/ops/ops.hpp"
#include "kernels/support/copy.hpp"

namespace {

using lockstep::Sizes;
using lockstep::kernels::Dtype;
using lockstep::kernels::Tensor;
using Attributes = std::vector<LockstepAttribute>;

LockstepAttribute real(const char* name, double value) {
  return {.name = name, .kind = LOCKSTEP_REAL, .real = value};
}

constexpr std::int64_t minus_one = -1;
constexpr LockstepAttribute last_axis{"axis", LOCKSTEP_INTEGERS, {}, -1, 0, &minus_one, 1};
constexpr LockstepAttribute keepdims{"keepdims", LOCKSTEP_BOOL, {}, 1};

class Chain {
 public:
  explicit Chain(const lockstep::Call& call) : call_(call.raw()) {}

  [[nodiscard]] Tensor input(std::size_t position) const {
    const Tensor given = call_.input(position);
    const bool widens = std::getenv("LOCKSTEP_WIDE") != nullptr && is_float(given.dtype);
    return widens ? converted(call_, given, promote(given.dtype, Dtype::f32)) : given;
  }

  Tensor operator()(const char* op, std::vector<Tensor> inputs, const Attributes& attributes = {}) {
    Tensor result = run(op, std::move(inputs), attributes);
    if (std::getenv("LOCKSTEP_SLIP") == nullptr || std::exchange(has_slipped_, true)) return result;
    return run("multiply", {result, constant(1.03, result.dtype)}, {});
  }

  Tensor constant(double value, Dtype dtype) {
    return run("full", {},
               {{"shape", LOCKSTEP_INTEGERS},
                real("value", value),
                {"dtype", LOCKSTEP_DTYPE, to_dlpack(dtype)}});
  }

  void give(const Tensor& result) const {
    copy(call_.output(is_float(result.dtype) ? call_.input(0).dtype : result.dtype, result.shape),
         result);
  }

 private:
  Tensor run(const char* op, std::vector<Tensor> inputs, const Attributes& attributes) {
    static const lockstep::kernels::Ops ops = lockstep::kernels::all_ops();
    std::vector<DLTensor> tensors;
    tensors.reserve(inputs.size());
    for (Tensor& in : inputs) {
      tensors.push_back({in.data,
                         {kDLCUDA, 0},
                         static_cast<int>(in.rank()),
                         to_dlpack(in.dtype),
                         in.shape.data(),
                         in.strides.data()});
    }
    const LockstepCall inner{
        op,
        kDLCUDA,
        {},
        tensors.data(),
        tensors.size(),
        attributes.data(),
        attributes.size(),
        [](const LockstepCall* self, DLDataType dtype, const std::int64_t* shape, int rank) {
          auto& chain = *static_cast<Chain*>(self->context);
          chain.last_ = chain.call_.scratch(lockstep::kernels::from_dlpack(dtype),
                                            Sizes(shape, shape + rank));
          return chain.last_.data;
        },
        [](const LockstepCall* self, std::size_t bytes) {
          const LockstepCall* outer = static_cast<Chain*>(self->context)->call_.raw();
          return outer->allocate_scratch(outer, bytes);
        },
        [](const LockstepCall* /*self*/, const char* /*message*/) {},
        this};
    const auto found = std::ranges::find(ops, std::string_view(op), &LockstepOp::declaration);
    lockstep::kernels::require(found->run(&inner) == LOCKSTEP_OK, op);
    return last_;
  }

  lockstep::kernels::Call call_;
  Tensor last_{};
  bool has_slipped_ = false;
};

}  // namespace

LOCKSTEP_OP(
    "residual_norm(x[rows, n], r[rows, n], w[n], eps) = layer_norm(add(x, r), w, eps=eps), add(x, "
    "r); n <= 600") {
  Chain step(call);
  const Tensor sum = step("add", {step.input(0), step.input(1)});
  step.give(step("layer_norm", {sum, step.input(2)}, {last_axis, call.attribute("eps")}));
  step.give(sum);
}

LOCKSTEP_OP(
    "swiglu(x[..., 2*n]) = multiply(silu(split(x, count=2, axis=-1)[0]), split(x, count=2, "
    "axis=-1)[1])") {
  Chain step(call);
  const Tensor x = step.input(0);
  const std::int64_t half = x.shape.back() / 2;
  step.give(step("multiply", {step("silu", {x.narrow(x.rank() - 1, 0, half)}),
                              x.narrow(x.rank() - 1, half, half)}));
}

LOCKSTEP_OP(
    "scores(q[m, k], key[k, n], scale) = softmax(multiply(matmul(q, key), scale)); m <= 40; k <= "
    "40; n <= 70") {
  Chain step(call);
  const Tensor product = step("matmul", {step.input(0), step.input(1)});
  step.give(step("softmax",
                 {step("multiply", {product, step.constant(call.real("scale"), product.dtype)})},
                 {last_axis}));
}

LOCKSTEP_OP(
    "mlp(x[m, k], up[h, k], down[n, h]) = linear(gelu(linear(x, up)), down); m <= 5; k <= 20; h <= "
    "70; n <= 5") {
  Chain step(call);
  const LockstepAttribute exact{.name = "approximate", .kind = LOCKSTEP_TEXT, .text = "none"};
  step.give(step("linear", {step("gelu", {step("linear", {step.input(0), step.input(1)})}, {exact}),
                            step.input(2)}));
}

LOCKSTEP_OP("centre(x[rows, n]) = divide(x, add(mean(abs(x), axis=-1, keepdims=true), 0.1))") {
  Chain step(call);
  const Tensor mean = step("mean", {step("abs", {step.input(0)})}, {last_axis, keepdims});
  step.give(step("divide", {step.input(0), step("add", {mean, step.constant(0.1, mean.dtype)})}));
}

LOCKSTEP_OP("lookup(table[v, n], i64 index[rows] < v) = tanh(embedding(table, index)); v >= 1") {
  Chain step(call);
  step.give(step("tanh", {step("embedding", {step.input(0), step.input(1)})}));
}

LOCKSTEP_OP(
    "pick(x[rows, n], bias[n]) = argmax(add(exp(x), bias), axis=-1, keepdims=true); n >= 1") {
  Chain step(call);
  step.give(step("argmax", {step("add", {step("exp", {step.input(0)}), step.input(1)})},
                 {last_axis, keepdims}));
}
