#include "kernels/ops/ops.hpp"
#include "kernels/support/multiply.cuh"

namespace lockstep::kernels {
namespace {

template <class T>
struct BroadcastFactors {
  Factors<T> first;
  Indexer<2> matrices;
  Index sizes[2];

  __device__ Factors<T> operator()(Index batch) const {
    const Offsets<2> at = matrices(batch);
    return {first.a + at.of[0] * sizes[0], first.b + at.of[1] * sizes[1]};
  }
};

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
  const auto strides = [&](const Sizes& own) {
    return Tensor::row_major(nullptr, Dtype::u8, own).expand(shape).strides;
  };
  const std::array both{strides(left), strides(right)};
  const BroadcastFactors<T> factors{{operand<T>(call, 0), operand<T>(call, 1)},
                                    {shape, {&both.front(), &both.back()}},
                                    {rows * depth, depth * columns}};
  const Products sizes{product(shape), rows, columns, depth};
  if (call.input(0).rank() > 1) shape.push_back(rows);
  if (call.input(1).rank() > 1) shape.push_back(columns);
  const AnyOutput<T> out(call.output(call.input(0).dtype, shape));
  multiply<T, Second::row_major>(sizes, factors, StoreProduct<T>{out, columns});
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
  const BroadcastFactors<T> factors{{operand<T>(call, 0), operand<T>(call, 1)}, {{}, {}}, {}};
  const T* bias = operand<T>(call, 2, &biases);
  const AnyOutput<T> out(call.output(call.input(0).dtype, shape));
  multiply<T, Second::transposed>({1, product({shape.begin(), shape.end() - 1}), width, depth},
                                  factors, StoreProduct<T>{out, width, bias});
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

  // Where an output's first tap lies, and how far each next one is. `source` makes positions of
  // these.
  [[nodiscard]] __device__ Index origin(Index at) const {
    return is_transposed ? at + padding : at * stride - padding;
  }
  [[nodiscard]] __device__ Index step() const { return is_transposed ? -dilation : dilation; }

  // Gives false for padding.
  __device__ bool source(Index& place) const {
    if (is_transposed) place = place >= 0 && place % stride == 0 ? place / stride : -1;
    return static_cast<std::uint64_t>(place) < static_cast<std::uint64_t>(size);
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
  const AnyOutput<T> out(
      call.output(call.input(0).dtype,
                  axes == 1 ? Sizes{in[0], filters, width} : Sizes{in[0], filters, height, width}));
  const Index tiles = ceil_div(outputs, tile);
  const Index taps = down.taps * across.taps;
  const Index area = down.size * across.size;
  const Index channel_step = is_transposed ? outputs * taps : taps;
  const Index filter_step = is_transposed ? taps : inputs * taps;
  // In the order in which a thread reads them, with a pack for its filters.
  const T* arranged =
      generate<T>(call, {groups * tiles, taps, inputs, tile}, [=] __device__(Index i) {
        const Index set = i / tile / inputs / taps;
        return weight[set / tiles * inputs * outputs * taps +
                      min(set % tiles * tile + i % tile, outputs - 1) * filter_step +
                      i / tile % inputs * channel_step + i / tile / inputs % taps];
      }).template as<T>();
  for_each_index(in[0] * groups * tiles * height * width, [=] __device__(Index i) {
    const Index y = i / width % height;
    const Index first = i / width / height % tiles * tile;  // among its group's filters
    const Index slab = i / width / height / tiles;          // a group of one image
    const Index group = slab % groups;
    const T* weights = arranged + (group * tiles * tile + first) * taps * inputs;
    T totals[tile] = {};
    for (int k = 0; bias != nullptr && k < tile; ++k)
      totals[k] = bias[group * outputs + min(first + k, outputs - 1)];
    const Index left = across.origin(i % width);
#pragma unroll 1
    for (Index tap_y = 0; tap_y < down.taps; ++tap_y, weights += across.taps * inputs * tile) {
      Index row = down.origin(y) + tap_y * down.step();
      if (!down.source(row)) continue;
      const T* line = x + slab * inputs * area + row * across.size;
#pragma unroll 1
      for (Index tap_x = 0; tap_x < across.taps; ++tap_x) {
        Index column = left + tap_x * across.step();
        if (!across.source(column)) continue;
        const T* pixel = line + column;
        const T* next = weights + tap_x * inputs * tile;
#pragma unroll 1
        for (const T* end = next + inputs * tile; next != end; next += tile, pixel += area) {
          const Pack<T, tile> pack = load_pack<tile>(next, 0);
          for (int k = 0; k < tile; ++k) totals[k] += *pixel * pack.items[k];
        }
      }
    }
    for (int k = 0; k < tile; ++k) {
      if (first + k < outputs)
        out.set(((slab * outputs + first + k) * height + y) * width + i % width, totals[k]);
    }
  });
}

template <class T, std::size_t axes, bool is_transposed>
void convolution(const Call& call) {
  convolve<T>(call, axes, is_transposed);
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
  };
}

}  // namespace lockstep::kernels
