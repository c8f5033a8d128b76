#include "kernels/ops/ops.hpp"
#include "kernels/support/by_rows.cuh"
#include "kernels/support/generate.cuh"

namespace lockstep::kernels {
namespace {

Pair image_size(const Call& call) {
  const Sizes shape = call.input(0).shape;
  require(shape.size() == 4 && shape[2] > 0 && shape[3] > 0,
          "x must be [N,C,H,W] with some pixels");
  return {shape[2], shape[3]};
}

Sizes resized(const Call& call, Pair size) {
  return {call.input(0).shape[0], call.input(0).shape[1], size.y, size.x};
}

// The windows along one axis. Without a kernel they are adaptive.
struct Windows {
  Index size;
  Index count;
  Index kernel;
  Index stride;
  Index padding;
  Index step = 1;

  static Windows sliding(Index size, Index taps, Index stride, Index padding, Index step,
                         bool ceil_mode) {
    const Index reach = step * (taps - 1) + 1;
    const Index room = size + 2 * padding - reach + (ceil_mode ? stride - 1 : 0);
    require(2 * padding <= taps && room >= 0, "the kernel does not fit the input and padding");
    return {size,    std::min(room / stride + 1, ceil_div(size + padding, stride)),
            reach,   stride,
            padding, step};
  }

  // From `first` up to `end` within the input. `padded` counts the padding too.
  struct Window {
    Index first;
    Index end;
    Index padded;
  };

  __device__ Window operator[](Index i) const {
    if (kernel == 0) return {i * size / count, ceil_div((i + 1) * size, count)};
    const Index start = i * stride - padding;
    return {start < 0 ? start + ceil_div(-start, step) * step : start, min(start + kernel, size),
            min(kernel, size + padding - start)};
  }
};

template <class T, bool takes_max>
void pool(const Call& call, Windows down, Windows across, bool counts_padding = false,
          Index divisor = 0) {
  const T* x = operand<T>(call, 0);
  const Tensor out = call.output(call.input(0).dtype, resized(call, {down.count, across.count}));
  fill_rows<T>(out, across.count, [=] __device__(Index line) {
    const Index plane = line / down.count;
    const Windows::Window rows = down[line - plane * down.count];
    return [=, top = x + (plane * down.size + rows.first) * across.size,
            bottom = x + (plane * down.size + rows.end) * across.size](Index at) -> T {
      const Windows::Window columns = across[at];
      T total = takes_max ? -HUGE_VALF : 0;
#pragma unroll 1
      for (Index column = columns.first; column < columns.end; column += across.step) {
#pragma unroll 1
        for (const T* row = top; row < bottom; row += down.step * across.size) {
          const T pixel = row[column];
          total = !takes_max ? total + pixel : pixel > total || ::isnan(pixel) ? pixel : total;
        }
      }
      if (takes_max) return total;
      const Index count = counts_padding ? rows.padded * columns.padded
                                         : (rows.end - rows.first) * (columns.end - columns.first);
      return total / (divisor != 0 ? divisor : count);
    };
  });
}

template <class T, bool takes_max>
void sliding_pool(const Call& call) {
  const Pair size = image_size(call);
  const Pair kernel = spatial(call, "kernel_size", 1);
  const Pair stride = call.has("stride") ? spatial(call, "stride", 1) : kernel;
  const Pair padding = spatial(call, "padding", 0);
  const bool ceil_mode = call.flag("ceil_mode");
  const Pair step = takes_max ? spatial(call, "dilation", 1) : Pair{1, 1};
  const auto down = Windows::sliding(size.y, kernel.y, stride.y, padding.y, step.y, ceil_mode);
  const auto across = Windows::sliding(size.x, kernel.x, stride.x, padding.x, step.x, ceil_mode);
  if (takes_max) return pool<T, true>(call, down, across);
  const Index divisor = call.attribute("divisor_override").integer;
  require(divisor != 0 || !call.has("divisor_override"), "the divisor is 0");
  pool<T, false>(call, down, across, call.flag("count_include_pad"), divisor);
}

template <class T>
void adaptive_avg_pool2d(const Call& call) {
  const Pair size = image_size(call);
  const Pair count = spatial(call, "output_size", 1);
  pool<T, false>(call, {size.y, count.y}, {size.x, count.x});
}

template <class T>
__device__ T source_position(Index at, Index from, Index to, bool aligns) {
  if (aligns) return to > 1 ? at * (T(from - 1) / T(to - 1)) : 0;
  return ::fmax(T(0), (at + T(0.5)) * (T(from) / T(to)) - T(0.5));
}

template <class T>
void interpolate(const Call& call) {
  const Pair from = image_size(call);
  const Pair to = spatial(call, "size", 1);
  const std::string_view mode = call.attribute("mode").text;
  const bool aligns = call.flag("align_corners");
  const bool is_nearest = mode == "nearest";
  require(mode == "bilinear" || (is_nearest && !aligns), "the mode is not supported");
  const T* x = operand<T>(call, 0);
  give<T>(call, resized(call, to), [=] __device__(Index i) -> T {
    const T* plane = x + i / to.x / to.y * from.y * from.x;
    if (is_nearest)
      return plane[i / to.x % to.y * from.y / to.y * from.x + i % to.x * from.x / to.x];
    const T y = source_position<T>(i / to.x % to.y, from.y, to.y, aligns);
    const T at = source_position<T>(i % to.x, from.x, to.x, aligns);
    const Index row = min(static_cast<Index>(y), from.y - 1);
    const Index column = min(static_cast<Index>(at), from.x - 1);
    const auto across = [&](const T* line) {
      return (1 - (at - column)) * line[column] + (at - column) * line[min(column + 1, from.x - 1)];
    };
    return (1 - (y - row)) * across(plane + row * from.x) +
           (y - row) * across(plane + min(row + 1, from.y - 1) * from.x);
  });
}

}  // namespace

Ops image_ops() {
  return {
      {"max_pool2d", entry<widened<sliding_pool<float, true>, sliding_pool<double, true>>>},
      {"avg_pool2d", entry<widened<sliding_pool<float, false>, sliding_pool<double, false>>>},
      {"adaptive_avg_pool2d",
       entry<widened<adaptive_avg_pool2d<float>, adaptive_avg_pool2d<double>>>},
      {"interpolate", entry<widened<interpolate<float>, interpolate<double>>>},
  };
}

}  // namespace lockstep::kernels
