#include <cmath>

#include "reference/ops/families.hpp"
#include "reference/support/exponentials.hpp"
#include "reference/support/interval.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/moments.hpp"
#include "reference/support/network.hpp"
#include "reference/support/normalize.hpp"
#include "reference/support/rules.hpp"
#include "reference/support/total.hpp"

namespace lockstep::reference {
namespace {

template <bool takes_log>
Outputs softmax(const Call& call) {
  const Lines lines = Lines::of(call);
  return {lines.estimates(lines.length(), [=](std::int64_t line, std::span<Estimate> out) {
    const Reals logits = lines.reals(line);
    const Exponentials exponentials(lines.dtype(), logits);
    if (!takes_log) return exponentials.probabilities(logits, out);
    for (std::int64_t i = 0; i < logits.size(); ++i)
      out[i] = exponentials.log_probability(logits[i]);
  })};
}

Statistics statistics_of(Dtype dtype, const Row& row) {
  const Moments moments(dtype, row);
  const auto average = [](auto squares, auto count) { return squares * (1 / count); };
  return {moments.mean,
          evaluate(dtype, average, moments.squares, Estimate{static_cast<double>(row.size())})};
}

// A call's eps, weight and bias.
class Normalizer {
 public:
  Normalizer(const Call& call, std::size_t first_affine, const Shape& shape)
      : dtype_(call.input(0).dtype()),
        eps_(call.real("eps")),
        weight_(values_of(call, first_affine, shape)),
        bias_(values_of(call, first_affine + 1, shape)) {}

  // Of elements that share their statistics. feature_of(i) says whose weight and bias x[i] has.
  template <class FeatureOf>
  void operator()(const Reals& x, const Statistics& statistics, const FeatureOf& feature_of,
                  std::span<Estimate> out) const {
    Reals weights(weight_ ? x.size() : 0);
    Reals biases = Reals::Zero(weights.size());
    for (std::int64_t i = 0; i < weights.size(); ++i) {
      weights[i] = (*weight_)[feature_of(i)];
      if (bias_) biases[i] = (*bias_)[feature_of(i)];
    }
    normalize(dtype_, statistics, eps_, x, weights, biases, out);
  }

 private:
  Dtype dtype_;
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
    normalize(
        row, measure(lines.dtype(), row),
        [&](std::int64_t i) { return feature_of(line * length + i); }, out);
  });
  output.shape = x.shape();
  return {output};
}

Statistics mean_square(Dtype dtype, const Row& row) {
  Total total(dtype);
  row.for_each_block([&](const Reals& block) { total.add_products(block, block); });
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
  const auto fill = [=, normalize = Normalizer(call, 3, {channels})](std::int64_t first,
                                                                     std::span<Estimate> out) {
    const std::int64_t channel = first / plane % channels;
    normalize(
        read_reals(x, {first, std::ssize(out)}), statistics[channel],
        [=](std::int64_t /*i*/) { return channel; }, out);
  };
  return {by_row(x.dtype(), x.shape(), plane, fill)};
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
            softmax<false>, each_axis),
      layer("log_softmax", "x less its logsumexp along an axis", {x}, {axis}, softmax<true>,
            each_axis),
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
