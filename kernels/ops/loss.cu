#include "kernels/ops/ops.hpp"
#include "kernels/support/rows.cuh"

namespace lockstep::kernels {
namespace {

struct AbsoluteDifference {
  __device__ auto operator()(auto a, auto b) const { return std::abs(a - b); }
};

struct SmoothDifference {
  double beta;

  template <class T>
  __device__ T operator()(T a, T b) const {
    const T distance = ::fabs(a - b);
    return distance < T(beta) ? T(0.5) * distance * distance / T(beta)
                              : distance - T(0.5) * T(beta);
  }
};

struct LogLoss {
  using Unpacked = void;

  template <class T>
  __device__ T operator()(T p, T y) const {
    return -(y * ::fmax(::log(p), T(-100)) + (1 - y) * ::fmax(::log1p(-p), T(-100)));
  }
};

struct LogitLoss {
  using Unpacked = void;

  template <class T>
  __device__ T operator()(T x, T y) const {
    return (x < 0 ? 0 : x) - x * y + ::log1p(::exp(-::fabs(x)));
  }
};

std::string_view reduction_of(const Call& call) {
  const std::string_view reduction = call.attribute("reduction").text;
  require(reduction == "none" || reduction == "mean" || reduction == "sum", "unknown reduction");
  return reduction;
}

template <class Term>
void loss_by(const Call& call, Term term) {
  const std::string_view reduction = reduction_of(call);
  require(is_float(call.input(0).dtype) && is_float(call.input(1).dtype), "a loss takes floats");
  const Dtype dtype = promote(call.input(0).dtype, call.input(1).dtype);
  const Sizes shape = broadcast(call.input(0).shape, call.input(1).shape);
  const Tensor a = call.input(0);
  const Tensor b = call.input(1);
  with_float(dtype, [&]<class T>(T) {
    if (reduction == "none") {
      return map_converted(call, call.output(dtype, shape), {{a, {dtype}}, {b, {dtype}}},
                           [&](const Tensor& part, const std::vector<Tensor>& in) {
                             map<T, T, T>(term, part, in[0], in[1]);
                           });
    }
    const auto reduce_as = [&]<class In>() {
      const Sum<Wide<T>> sum{static_cast<Wide<T>>(reduction == "mean" ? product(shape) : 1)};
      reduce<T, In, In>(call, sum, term, std::vector<bool>(shape.size(), true),
                        call.output(dtype, {}), a.expand(shape), b.expand(shape));
    };
    // Floats of two dtypes promote to f32 or f64.
    if constexpr (!is_half<T>) {
      if (a.dtype != b.dtype) return reduce_as.template operator()<AnyInput<T>>();
    }
    reduce_as.template operator()<T>();
  });
}

template <class Term>
void loss(const Call& call) {
  loss_by(call, Term());
}

void smooth_l1_loss(const Call& call) {
  require(call.attribute("beta").real >= 0, "beta is negative");
  loss_by(call, SmoothDifference{call.attribute("beta").real});
}

template <class T>
void cross_entropy(const Call& call) {
  Sizes shape = call.input(0).shape;
  const Tensor target = call.input(1);
  require(!shape.empty() && (target.dtype == Dtype::i32 || target.dtype == Dtype::i64),
          "the logits need an axis, and the classes be indices");
  const std::size_t axis = shape.size() > 1 ? 1 : 0;
  const Sizes split = around_axis(shape, axis);
  shape.erase(shape.begin() + axis);
  require(target.shape == shape, "the target does not match the logits");
  const T* x = operand<T>(call, 0);
  const Rows<T> rows(call, x, split);
  const Tensor peaks = rows.over(Largest<T>());
  const T* peak = peaks.as<T>();
  const T* sum = rows.sum_about(peaks, ShiftedExp());
  const Index* classes = dense_array<Index>(call, target);
  const Index ignored = call.attribute("ignore_index").integer;
  const Index length = split[1];
  const Index inner = split[2];

  const Sizes one_each{length};
  const T* weight = operand<T>(call, 2, &one_each);
  const auto smoothing = static_cast<T>(call.attribute("label_smoothing").real);
  require(smoothing >= 0 && smoothing <= 1, "label_smoothing is out of range");

  const Tensor strays = call.scratch(Dtype::i64, {});
  fill(strays, 0);
  auto* stray = strays.as<unsigned long long>();
  const Tensor weights = generate<T>(call, shape, [=] __device__(Index i) -> T {
    if (classes[i] == ignored) return 0;
    if (classes[i] >= 0 && classes[i] < length) return weight != nullptr ? weight[classes[i]] : 1;
    atomicAdd(stray, 1ULL);
    return 0;
  });
  require(read_back(stray) == 0, "a class is out of range");
  const Tensor terms = generate<T>(call, shape, [=] __device__(Index i) -> T {
    const auto surprise = [&](Index at) {
      return (::log(sum[i]) - (x[(i / inner * length + at) * inner + i % inner] - peak[i])) *
             (weight != nullptr ? weight[at] : 1);
    };
    if (classes[i] == ignored) return 0;
    if (smoothing == 0) return surprise(classes[i]);
    T all = 0;
#pragma unroll 1
    for (Index at = 0; at < length; ++at) all += surprise(at);
    return (1 - smoothing) * surprise(classes[i]) + smoothing * (all / length);
  });
  if (reduction_of(call) == "none") return copy(call.output(call.input(0).dtype, shape), terms);
  const auto total = [&](const Tensor& all) {
    return Rows<T>(call, all.as<T>(), Sizes{1, all.count(), 1}).over(Sum<T>()).template as<T>();
  };
  const T* loss = total(terms);
  const T* divisor = reduction_of(call) == "mean" ? total(weights) : nullptr;
  give<T>(call, {},
          [=] __device__(Index) { return divisor != nullptr ? *loss / *divisor : *loss; });
}

}  // namespace

Ops loss_ops() {
  return {{"l1_loss", entry<loss<AbsoluteDifference>>},
          {"mse_loss", entry<loss<SquaredDistance>>},
          {"smooth_l1_loss", entry<smooth_l1_loss>},
          {"binary_cross_entropy", entry<loss<LogLoss>>},
          {"binary_cross_entropy_with_logits", entry<loss<LogitLoss>>},
          {"cross_entropy", entry<widened<cross_entropy<float>, cross_entropy<double>>>}};
}

}  // namespace lockstep::kernels
