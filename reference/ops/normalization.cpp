#include <cmath>

#include "reference/ops/families.hpp"
#include "reference/support/interval.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/network.hpp"
#include "reference/support/rules.hpp"
#include "reference/support/total.hpp"

namespace lockstep::reference {
namespace {

template <Estimate (Exponentials::*result)(double) const>
Outputs softmax(const Call& call) {
  const Lines lines = Lines::of(call);
  return {lines.estimates(lines.length(), [=](std::int64_t line, std::span<Estimate> out) {
    const Reals logits = lines.reals(line);
    const Exponentials exponentials(lines.dtype(), logits);
    for (std::int64_t i = 0; i < logits.size(); ++i)
      out[i] = i > 0 && logits[i] == logits[i - 1] ? out[i - 1] : (exponentials.*result)(logits[i]);
  })};
}

struct Statistics {
  Estimate mean;
  Estimate variance;
};

Statistics statistics_of(Dtype dtype, const Row& row) {
  const Moments moments(dtype, row);
  const auto average = [](auto squares, auto count) { return squares * (1 / count); };
  return {moments.mean,
          evaluate(dtype, average, moments.squares, Estimate{static_cast<double>(row.size())})};
}

// (x - mean) / sqrt(variance + eps) * weight + bias. Kernels also fold all but x into a scale and
// a shift, which cancels differently.
class Normalizer {
 public:
  Normalizer(const Call& call, std::size_t first_affine, const Shape& shape)
      : dtype_(call.input(0).dtype()),
        unit_(unit_roundoff(working_dtype(dtype_))),
        tiniest_(smallest_subnormal(working_dtype(dtype_))),
        eps_(call.real("eps")),
        weight_(values_of(call, first_affine, shape)),
        bias_(values_of(call, first_affine + 1, shape)) {}

  Estimate operator()(double x, const Statistics& statistics, std::int64_t feature) const {
    const double sizes = std::abs(x) + std::abs(statistics.mean.value) + statistics.mean.bound;
    const auto formula = [&](auto in, auto mean, auto variance, auto eps, auto weight, auto bias) {
      const auto spread = variance + eps;
      const auto scale = either(
          1 / sqrt(spread), spread.through([](auto real) { return 1 / std::sqrt(real); }, {2, 1}));
      const auto direct = (in - mean) * scale * weight + bias;
      if (std::isinf(in.exact() + weight.exact()) || std::isinf(mean.exact()))
        return direct.unbounded();
      const auto folded = in * (scale * weight) + (bias - mean * (scale * weight));
      const Estimate range = folded.estimate(false);
      if (!std::isfinite(range.value + range.bound)) return either(direct, folded);
      // Both folded terms have the same scale, so its error cancels, which intervals cannot see.
      // Only their roundings are left.
      const Estimate factor = (scale * weight).estimate(false);
      return direct.widened(sizes *
                                (3 * unit_ * (std::abs(factor.value) + factor.bound) + tiniest_) +
                            unit_ * std::abs(bias.exact()) + 2 * tiniest_);
    };
    if (statistics.mean.bound == infinity || statistics.variance.bound == infinity)
      return any_value;
    return evaluate(dtype_, formula, Estimate{x}, statistics.mean, statistics.variance,
                    Estimate{eps_}, Estimate{weight_ ? (*weight_)[feature] : 1},
                    Estimate{bias_ ? (*bias_)[feature] : 0});
  }

 private:
  Dtype dtype_;
  double unit_;
  double tiniest_;
  double eps_;
  Values weight_;
  Values bias_;
};

// Normalizes each run of `length` neighbours. `feature_of` gets a row-major index.
template <class Measure, class FeatureOf>
Outputs normalize_runs(const Tensor& x, std::int64_t length, const Normalizer& normalize,
                       Measure measure, FeatureOf feature_of) {
  const Lines lines(x.reshaped({length == 0 ? 0 : x.count() / length, length}), 1);
  Output output = lines.estimates(length, [=](std::int64_t line, std::span<Estimate> out) {
    const Reals row = lines.reals(line);
    const Statistics statistics = measure(lines.dtype(), row);
    for (std::int64_t i = 0; i < length; ++i)
      out[i] = normalize(row[i], statistics, feature_of(line * length + i));
  });
  output.shape = x.shape();
  return {output};
}

Statistics mean_square(Dtype dtype, const Row& row) {
  Total total(dtype);
  row.for_each([&](double x) { total.add_product(x, x); });
  return {{0}, total.mean(static_cast<double>(row.size()))};
}

template <Statistics (*measure)(Dtype, const Row&)>
Outputs normalize_trailing(const Call& call) {
  const Tensor& x = call.input(0);
  const Shape features(x.shape().begin() + resolve_axis(call.get<std::int64_t>("axis"), x.rank()),
                       x.shape().end());
  const std::int64_t length = element_count(features);
  return normalize_runs(x, length, Normalizer(call, 1, features), measure,
                        [=](std::int64_t i) { return i % length; });
}

template <int affine_operands>
Forms trailing_forms(const Shape& shape) {
  const Shape last = shape.empty() ? shape : Shape{shape.back()};
  Forms forms{{.inputs = {{shape}}},
              {.attributes = "eps=0.1", .inputs = {{shape}, {last}, {last}}},
              {.attributes = "axis=0", .inputs = {{shape}, {shape}}},
              {.inputs = {{shape}, {{element_count(shape) + 1}}}}};
  forms[1].inputs.resize(1 + affine_operands);
  return forms;
}

std::int64_t plane_size(const Tensor& x) {
  require(x.rank() >= 2, "x needs a batch and a channel axis");
  return element_count(std::span(x.shape()).subspan(2));
}

Outputs group_norm(const Call& call) {
  const Tensor& x = call.input(0);
  const std::int64_t plane = plane_size(x);
  const std::int64_t channels = x.shape()[1];
  const auto groups = call.get<std::int64_t>("groups");
  require(groups > 0 && channels % groups == 0, "{} channels do not make {} groups", channels,
          groups);
  return normalize_runs(x, channels / groups * plane, Normalizer(call, 1, {channels}),
                        statistics_of, [=](std::int64_t i) { return i / plane % channels; });
}

Outputs batch_norm(const Call& call) {
  const Tensor& x = call.input(0);
  const std::int64_t plane = plane_size(x);
  const std::int64_t channels = x.shape()[1];
  const Values means = values_of(call, 1, {channels});
  const Values variances = values_of(call, 2, {channels});
  const Tensor by_channel =
      x.viewed({{channels, x.shape()[0], plane}, {plane, channels * plane, 1}});
  const std::int64_t length = x.shape()[0] * plane;
  std::vector<Statistics> statistics;
  for (std::int64_t c = 0; c < channels; ++c) {
    statistics.push_back(call.get<bool>("training")
                             ? statistics_of(x.dtype(), Row(by_channel, {c * length, length}))
                             : Statistics{{(*means)[c]}, {(*variances)[c]}});
    // A negative variance has no meaning.
    if (statistics.back().variance.value < 0) statistics.back().variance = any_value;
  }
  return {by_element(x.dtype(), x.shape(),
                     [=, values = values_of(call, 0),
                      normalize = Normalizer(call, 3, {channels})](std::int64_t i) {
                       return normalize((*values)[i], statistics[i / plane % channels],
                                        i / plane % channels);
                     })};
}

Shape with_channels(const Shape& shape) {
  return shape.size() >= 2 ? shape
                           : Shape{2, 2, std::min<std::int64_t>(element_count(shape), 1100)};
}

Forms group_forms(const Shape& given) {
  const Shape shape = with_channels(given);
  const Shape channels{shape[1]};
  return {{.attributes = "groups=1", .inputs = {{shape}}},
          {.attributes = "groups=2", .inputs = {{shape}, {channels}}},
          {.attributes = fmt::format("groups={}, eps=0.01", shape[1]),
           .inputs = {{shape}, {channels}, {channels}}}};
}

Forms batch_forms(const Shape& given) {
  const Shape shape = with_channels(given);
  const Form::Input any{{shape[1]}};
  const Form::Input variance{{shape[1]}, "integers(1,9)"};
  return {{.inputs = {{shape}, any, variance}},
          {.attributes = "eps=0.3", .inputs = {{shape}, any, variance, any, any}},
          {.attributes = "training=true", .inputs = {{shape}, any, variance, any, any}},
          {.inputs = {{shape}, any, {{shape[1] + 1}}}}};
}

}  // namespace

Ops normalization_ops() {
  const Operand x{.name = "x", .fills = {"random", "random", "offset"}};
  const Operand weight = optional_operand("weight");
  const Operand bias = optional_operand("bias");
  const Parameter axis{"axis", Kind::integer, std::int64_t{-1}};
  const Parameter eps{"eps", Kind::number, 1e-5};
  const auto each_axis = [](const Shape& shape) { return axis_forms(shape); };
  return {
      layer("softmax", "exp(x) over its sum along an axis, without overflow", {x}, {axis},
            softmax<&Exponentials::probability>, each_axis),
      layer("log_softmax", "x less its logsumexp along an axis", {x}, {axis},
            softmax<&Exponentials::log_probability>, each_axis),
      layer("layer_norm",
            "x to mean 0 and variance 1 over the axes from `axis` on, then scaled and shifted",
            {x, weight, bias}, {axis, eps}, normalize_trailing<statistics_of>, trailing_forms<2>),
      layer("rms_norm", "x over its root mean square over those axes, then scaled", {x, weight},
            {axis, eps}, normalize_trailing<mean_square>, trailing_forms<1>),
      layer("group_norm",
            "as layer_norm over each group of channels, with a weight and bias for each channel",
            {x, weight, bias}, {{"groups", Kind::integer}, eps}, group_norm, group_forms),
      layer("batch_norm",
            "each channel normalized by the given statistics, or in training by its own",
            {x, {"mean"}, {"variance"}, weight, bias}, {{"training", Kind::flag, false}, eps},
            batch_norm, batch_forms),
  };
}

}  // namespace lockstep::reference
