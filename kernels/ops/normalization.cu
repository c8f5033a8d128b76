#include "kernels/ops/ops.hpp"
#include "kernels/support/rows.cuh"

namespace lockstep::kernels {
namespace {

template <class T, bool takes_log>
void softmax(const Call& call) {
  const Sizes shape = call.input(0).shape;
  const Sizes split =
      around_axis(shape, resolve_axis(call.attribute("axis").integer, shape.size()));
  const T* x = operand<T>(call, 0);
  const Rows<T> rows(call, x, split);
  const Tensor peaks = rows.over(Largest<T>());
  const T* peak = peaks.as<T>();
  const T* sum = rows.sum_about(peaks, ShiftedExp());
  const Index length = split[1];
  const Index inner = split[2];
  // A run of neighbours is one line, or else an element of each of the lines that interleave.
  const Index run = inner == 1 ? length : inner;
  map_rows(call.output(call.input(0).dtype, shape), x, run, [=] __device__(Index row) {
    const Index line = inner == 1 ? row : row / length * inner;
    return [peaks = Beside<T>{peak + line, inner > 1},
            sums = Beside<T>{sum + line, inner > 1}]<int width>(Index at, Pack<T, width>& pack) {
      const auto largest = peaks.template at<width>(at);
      const auto total = sums.template at<width>(at);
      for (int i = 0; i < width; ++i) {
        const T shifted = pack.items[i] - largest.items[i];
        pack.items[i] =
            takes_log ? shifted - ::log(total.items[i]) : ::exp(shifted) / total.items[i];
      }
    };
  });
}

// Element i belongs to number i / span % count.
struct Cycle {
  Index span;
  Index count;

  __device__ Index operator()(Index i) const { return i / span % count; }
};

template <class T>
void normalize(const Call& call, const T* x, const T* mean, const T* variance, Cycle row,
               Cycle feature, std::size_t first_affine, const Sizes& features) {
  const T* weight = operand<T>(call, first_affine, &features);
  const T* bias = operand<T>(call, first_affine + 1, &features);
  const auto eps = static_cast<T>(call.attribute("eps").real);
  // A run of neighbours has one set of statistics, and one feature or consecutive ones.
  const bool varies = feature.span == 1;
  const Index run = varies ? row.span : feature.span;
  const Tensor out = call.output(call.input(0).dtype, call.input(0).shape);
  map_rows(out, x, run, [=] __device__(Index number) {
    const Index own = row(number * run);
    return [=, centre = mean[own], scale = ::rsqrt(variance[own] + eps),
            first = weight != nullptr ? feature(number * run) : 0]<int width>(
               Index at, Pack<T, width>& pack) {
      for (T& item : pack.items) item = (item - centre) * scale;
      if (weight == nullptr) return;
      const auto weights = Beside<T>{weight + first, varies}.template at<width>(at);
      const auto biases = bias != nullptr ? Beside<T>{bias + first, varies}.template at<width>(at)
                                          : Pack<T, width>{};
      for (int i = 0; i < width; ++i)
        pack.items[i] = pack.items[i] * weights.items[i] + biases.items[i];
    };
  });
}

// Each run of `length` neighbours has its own statistics.
template <class T>
void normalize_runs(const Call& call, Index length, bool centres, Cycle feature,
                    const Sizes& features) {
  const Index runs = length == 0 ? 0 : call.input(0).count() / length;
  const T* x = operand<T>(call, 0);
  const Rows<T> rows(call, x, Sizes{runs, length, 1});
  const Tensor means = centres ? rows.over(Sum<T>{static_cast<T>(length)}) : rows.results();
  if (!centres) fill(means, 0);
  normalize<T>(call, x, means.as<T>(), rows.sum_about(means, SquaredDistance(), length),
               {length, runs}, feature, 1, features);
}

template <class T, bool centres>
void normalize_trailing(const Call& call) {
  const Sizes shape = call.input(0).shape;
  const Sizes features(shape.begin() + resolve_axis(call.attribute("axis").integer, shape.size()),
                       shape.end());
  normalize_runs<T>(call, product(features), centres, {1, product(features)}, features);
}

Sizes around_channels(const Call& call) {
  require(call.input(0).rank() >= 2, "x needs a batch and a channel axis");
  return around_axis(call.input(0).shape, 1);
}

template <class T>
void group_norm(const Call& call) {
  const Sizes split = around_channels(call);
  const Index groups = call.attribute("groups").integer;
  require(groups > 0 && split[1] % groups == 0, "the groups do not divide the channels");
  normalize_runs<T>(call, split[1] / groups * split[2], true, {split[2], split[1]},
                    Sizes{split[1]});
}

template <class T>
void batch_norm(const Call& call) {
  const Sizes split = around_channels(call);
  const Sizes channels{split[1]};
  const T* x = operand<T>(call, 0);
  const T* mean = operand<T>(call, 1, &channels);
  const T* variance = operand<T>(call, 2, &channels);
  if (call.flag("training")) {
    const Rows<T> rows(call, x, split, true);
    const Tensor means = rows.over(Sum<T>{static_cast<T>(split[0] * split[2])});
    mean = means.as<T>();
    variance = rows.sum_about(means, SquaredDistance(), split[0] * split[2]);
  }
  const Cycle channel{split[2], split[1]};
  normalize<T>(call, x, mean, variance, channel, channel, 3, channels);
}

}  // namespace

Ops normalization_ops() {
  return {
      {"softmax", entry<widened<softmax<float, false>, softmax<double, false>>>},
      {"log_softmax", entry<widened<softmax<float, true>, softmax<double, true>>>},
      {"layer_norm",
       entry<widened<normalize_trailing<float, true>, normalize_trailing<double, true>>>},
      {"rms_norm",
       entry<widened<normalize_trailing<float, false>, normalize_trailing<double, false>>>},
      {"group_norm", entry<widened<group_norm<float>, group_norm<double>>>},
      {"batch_norm", entry<widened<batch_norm<float>, batch_norm<double>>>},
  };
}

}  // namespace lockstep::kernels
