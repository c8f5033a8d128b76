#include "kernels/ops/ops.hpp"
#include "kernels/support/generate.cuh"

namespace lockstep::kernels {
namespace {

// The row-major index in `own` of each element of its broadcast.
const Index* batch_indices(const Call& call, const Sizes& own, const Sizes& batches) {
  return dense_array<Index>(
      call, generate<Index>(call, own, [] __device__(Index i) { return i; }).expand(batches));
}

template <class T>
void matmul(const Call& call) {
  Sizes left = call.input(0).shape;
  Sizes right = call.input(1).shape;
  require(!left.empty() && !right.empty(), "an operand has no axis");
  const Index depth = left.back();
  const Index rows = left.size() > 1 ? left.end()[-2] : 1;
  const Index columns = right.size() > 1 ? right.back() : 1;
  require(depth == (right.size() > 1 ? right.end()[-2] : right[0]), "the inner sizes differ");
  for (Sizes* sizes : {&left, &right}) sizes->resize(std::max<std::size_t>(sizes->size(), 2) - 2);
  Sizes shape = broadcast(left, right);
  const Index* lefts = batch_indices(call, left, shape);
  const Index* rights = batch_indices(call, right, shape);
  if (call.input(0).rank() > 1) shape.push_back(rows);
  if (call.input(1).rank() > 1) shape.push_back(columns);
  const T* a = operand<T>(call, 0);
  const T* b = operand<T>(call, 1);
  give<T>(call, shape, [=] __device__(Index i) {
    const T* row = a + (lefts[i / columns / rows] * rows + i / columns % rows) * depth;
    const T* column = b + rights[i / columns / rows] * depth * columns + i % columns;
    T total = 0;
    for (Index k = 0; k < depth; ++k) total += row[k] * column[k * columns];
    return total;
  });
}

template <class T>
void linear(const Call& call) {
  Sizes shape = call.input(0).shape;
  const Sizes weights = call.input(1).shape;
  require(!shape.empty() && weights.size() == 2 && weights[1] == shape.back(),
          "the weight does not match x");
  const Index depth = shape.back();
  const Index width = shape.back() = weights[0];
  const Sizes biases{width};
  const T* x = operand<T>(call, 0);
  const T* weight = operand<T>(call, 1);
  const T* bias = operand<T>(call, 2, &biases);
  give<T>(call, shape, [=] __device__(Index i) {
    T total = bias != nullptr ? bias[i % width] : 0;
    for (Index k = 0; k < depth; ++k)
      total += x[i / width * depth + k] * weight[i % width * depth + k];
    return total;
  });
}

// One spatial axis of a convolution.
struct Sweep {
  Index size;
  Index taps;
  Index stride;
  Index padding;
  Index dilation;
  bool is_transposed;

  [[nodiscard]] Index outputs(Index extra) const {
    const Index reach = dilation * (taps - 1) + 1;
    const Index count = is_transposed ? (size - 1) * stride - 2 * padding + reach + extra
                                      : (size + 2 * padding - reach + stride) / stride;
    require(size > 0 && count > 0 && extra < std::max(stride, dilation),
            "the kernel does not fit the input");
    return count;
  }

  // -1 for padding.
  [[nodiscard]] __device__ Index source(Index at, Index tap) const {
    Index from =
        is_transposed ? at + padding - tap * dilation : at * stride - padding + tap * dilation;
    if (is_transposed) from = from >= 0 && from % stride == 0 ? from / stride : -1;
    return from < size ? from : -1;
  }
};

template <class T>
void convolve(const Call& call, std::size_t axes, bool is_transposed) {
  const Sizes in = call.input(0).shape;
  const Sizes kernel = call.input(1).shape;
  const Index groups = call.attribute("groups").integer;
  require(in.size() == axes + 2 && kernel.size() == in.size(), "an operand has the wrong rank");
  require(groups > 0 && product(kernel) > 0 && kernel[0] % groups == 0 &&
              in[1] == (is_transposed ? kernel[0] : kernel[1] * groups),
          "the channels and groups do not match");
  const Pair stride = spatial(call, "stride", 1, axes);
  const Pair padding = spatial(call, "padding", 0, axes);
  const Pair dilation = spatial(call, "dilation", 1, axes);
  const Pair extra = is_transposed ? spatial(call, "output_padding", 0) : Pair{};
  const Sweep down{
      axes == 1 ? 1 : in[2], axes == 1 ? 1 : kernel[2], stride.y, padding.y, dilation.y,
      is_transposed};
  const Sweep across{in.back(), kernel.back(), stride.x, padding.x, dilation.x, is_transposed};
  const Index height = down.outputs(extra.y);
  const Index width = across.outputs(extra.x);
  const Index filters = is_transposed ? kernel[1] * groups : kernel[0];
  const Index inputs = in[1] / groups;
  const Index outputs = filters / groups;
  const Sizes biases{filters};
  const T* x = operand<T>(call, 0);
  const T* weight = operand<T>(call, 1);
  const T* bias = operand<T>(call, 2, &biases);
  give<T>(call, axes == 1 ? Sizes{in[0], filters, width} : Sizes{in[0], filters, height, width},
          [=] __device__(Index i) {
            const Index filter = i / width / height % filters;
            const Index first = filter / outputs * inputs;
            const T* planes = x + (i / width / height / filters * inputs * groups + first) *
                                      down.size * across.size;
            T total = bias != nullptr ? bias[filter] : 0;
#pragma unroll 1
            for (Index tap = 0; tap < down.taps * across.taps; ++tap) {
              const Index row = down.source(i / width % height, tap / across.taps);
              const Index column = across.source(i % width, tap % across.taps);
#pragma unroll 1
              for (Index c = 0; row >= 0 && column >= 0 && c < inputs; ++c) {
                const Index pair =
                    is_transposed ? (first + c) * outputs + filter % outputs : filter * inputs + c;
                total += planes[(c * down.size + row) * across.size + column] *
                         weight[pair * down.taps * across.taps + tap];
              }
            }
            return total;
          });
}

template <class T, std::size_t axes, bool is_transposed>
void convolution(const Call& call) {
  convolve<T>(call, axes, is_transposed);
}

// With an online softmax: the sums are rescaled whenever a larger logit turns up.
template <class T>
void attention(const Call& call) {
  const Sizes queries = call.input(0).shape;
  const Sizes keys = call.input(1).shape;
  Sizes shape = call.input(2).shape;
  require(queries.size() >= 2 && keys.size() == queries.size() && shape.size() == keys.size() &&
              keys.back() == queries.back() &&
              std::equal(keys.begin(), keys.end() - 1, shape.begin()),
          "the shapes do not match");
  const bool has_heads = keys.size() > 2 && keys.end()[-3] > 0;
  const Index group = has_heads ? std::max<Index>(queries.end()[-3] / keys.end()[-3], 1) : 1;
  if (has_heads) shape.end()[-3] *= group;
  require(std::equal(queries.begin(), queries.end() - 2, shape.begin()), "the batches differ");
  const Index length = queries.end()[-2];
  const Index sources = keys.end()[-2];
  const Index depth = keys.back();
  const Index width = shape.back();
  require(sources > 0 && depth > 0, "there are no keys");
  shape.end()[-2] = length;
  const auto scale =
      static_cast<T>(call.real_or("scale", 1 / std::sqrt(static_cast<double>(depth))));
  const bool is_causal = call.flag("is_causal");
  const T* q = operand<T>(call, 0);
  const T* k = operand<T>(call, 1);
  const T* v = operand<T>(call, 2);
  const T* mask = nullptr;
  if (call.input_count() > 3) {
    require(call.input(3).dtype == call.input(0).dtype, "the mask has another dtype");
    Sizes scores = shape;
    scores.back() = sources;
    mask = dense_array<T>(call, call.input(3).expand(scores));
  }
  give<T>(call, shape, [=] __device__(Index i) {
    const Index row = i / width;
    const Index first = row / length / group * sources;
    T largest = -HUGE_VALF;
    T weights = 0;
    T total = 0;
#pragma unroll 1
    for (Index s = first; s < first + (is_causal ? min(sources, row % length + 1) : sources); ++s) {
      T logit = 0;
      for (Index e = 0; e < depth; ++e) logit += q[row * depth + e] * k[s * depth + e];
      logit = logit * scale + (mask != nullptr ? mask[row * sources + s - first] : 0);
      if (logit == -HUGE_VALF) continue;
      const T shrink = logit > largest ? ::exp(largest - logit) : 1;
      largest = ::fmax(largest, logit);
      const T weight = ::exp(logit - largest);
      weights = weights * shrink + weight;
      total = total * shrink + weight * v[s * width + i % width];
    }
    return total / weights;
  });
}

}  // namespace

Ops product_ops() {
  return {
      {"matmul", entry<widened<matmul<float>, matmul<double>>>},
      {"linear", entry<widened<linear<float>, linear<double>>>},
      {"conv1d", entry<widened<convolution<float, 1, false>, convolution<double, 1, false>>>},
      {"conv2d", entry<widened<convolution<float, 2, false>, convolution<double, 2, false>>>},
      {"conv2d_transpose",
       entry<widened<convolution<float, 2, true>, convolution<double, 2, true>>>},
      {"attention", entry<widened<attention<float>, attention<double>>>},
  };
}

}  // namespace lockstep::kernels
