// Pooling and resizing of [N,C,H,W].
#include <algorithm>
#include <cmath>

#include "reference/ops/families.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/network.hpp"
#include "reference/support/rules.hpp"
#include "reference/support/total.hpp"

namespace lockstep::reference {
namespace {

// Positions along one axis. `padded` counts those in the padding too.
struct Window {
  std::int64_t first;
  std::int64_t end;
  std::int64_t padded;
  std::int64_t step = 1;

  [[nodiscard]] std::int64_t count() const { return (end - first + step - 1) / step; }
};

using Windows = std::array<std::vector<Window>, 2>;

const Shape& image_shape(const Call& call) {
  const Shape& shape = call.input(0).shape();
  require(shape.size() == 4 && shape[2] > 0 && shape[3] > 0,
          "x must be [N,C,H,W] with some pixels");
  return shape;
}

Windows sliding_windows(const Call& call, std::array<std::int64_t, 2> dilation = {1, 1}) {
  const auto kernel = spatial(call, "kernel_size", 2, 1);
  const auto stride = call.has("stride") ? spatial(call, "stride", 2, 1) : kernel;
  const auto padding = spatial(call, "padding", 2, 0);
  Windows windows;
  for (const std::size_t k : {0, 1}) {
    const std::int64_t size = image_shape(call)[k + 2];
    const std::int64_t edge = size + padding[k];
    // In ceil mode a last window may hang over the edge, if it starts within the input.
    const std::int64_t overhang = call.get<bool>("ceil_mode") ? stride[k] - 1 : 0;
    const std::int64_t step = dilation[k];
    const std::int64_t reach = step * (kernel[k] - 1) + 1;
    for (std::int64_t start = -padding[k]; start + reach <= edge + overhang && start < size;
         start += stride[k]) {
      windows[k].push_back({std::max(start, (start % step + step) % step),
                            std::min(start + reach, size), std::min(start + reach, edge) - start,
                            step});
    }
    require(2 * padding[k] <= kernel[k] && !windows[k].empty(),
            "the kernel does not fit the input and padding");
  }
  return windows;
}

// reduce(pixels, count with padding) for each pair of windows.
template <class Reduce>
Outputs pool(const Call& call, const Windows& windows, Reduce reduce) {
  const Shape in = image_shape(call);
  const Shape out{in[0], in[1], std::ssize(windows[0]), std::ssize(windows[1])};
  const auto fill = [=, x = values_of(call, 0)](std::int64_t i, std::span<Estimate> results) {
    const Window rows = windows[0][i / out[3] % out[2]];
    const std::int64_t height = rows.count();
    const std::int64_t start = (i / out[3] / out[2] * in[2] + rows.first) * in[3];
    Reals pixels;
    std::vector<std::int64_t> offsets;  // shared by windows of one reach
    std::optional<std::int64_t> reach;
    for (std::int64_t at = i % out[3]; Estimate& result : results) {
      const Window columns = windows[1][at++];
      if (reach != columns.end - columns.first) {
        reach = columns.end - columns.first;
        offsets.clear();
        for (std::int64_t row = 0; row < height; ++row) {
          for (std::int64_t column = 0; column < *reach; column += columns.step)
            offsets.push_back(row * rows.step * in[3] + column);
        }
        pixels.resize(std::ssize(offsets));
      }
      x->gather(start + columns.first, offsets, pixels.data());
      result = reduce(pixels, rows.padded * columns.padded);
    }
  };
  return {by_row(call.input(0).dtype(), out, out[3], fill)};
}

Outputs max_pool(const Call& call) {
  return pool(call, sliding_windows(call, spatial(call, "dilation", 2, 1)),
              [](const Reals& pixels, std::int64_t /*padded*/) {
                double largest = -infinity;
                bool has_nan = false;
                for (const double pixel : pixels) {
                  largest = std::max(largest, pixel);
                  has_nan |= std::isnan(pixel);
                }
                return Estimate{has_nan ? std::numeric_limits<double>::quiet_NaN() : largest};
              });
}

// A divisor of 0 stands for the count.
Outputs average(const Call& call, const Windows& windows, bool counts_padding = false,
                std::int64_t divisor = 0) {
  return pool(call, windows,
              [=, dtype = call.input(0).dtype()](const Reals& pixels, std::int64_t padded) {
                Total total(dtype);
                total.add(pixels);
                const std::int64_t count = counts_padding ? padded : pixels.size();
                return total.mean(static_cast<double>(divisor != 0 ? divisor : count));
              });
}

Outputs average_pool(const Call& call) {
  const bool overrides = call.has("divisor_override");
  const std::int64_t divisor = overrides ? call.get<std::int64_t>("divisor_override") : 0;
  require(!overrides || divisor != 0, "the divisor is 0");
  return average(call, sliding_windows(call), call.get<bool>("count_include_pad"), divisor);
}

Outputs adaptive_average(const Call& call) {
  Windows windows;
  for (std::size_t k = 0; const std::int64_t count : spatial(call, "output_size", 2, 1)) {
    const std::int64_t size = image_shape(call)[k + 2];
    for (std::int64_t i = 0; i < count; ++i)
      windows[k].push_back({i * size / count, ((i + 1) * size + count - 1) / count});
    ++k;
  }
  return average(call, windows);
}

// The pixels of one channel, which repeat beyond its edges.
struct Plane {
  const Elements<double>& pixels;
  std::int64_t first;
  std::int64_t rows;
  std::int64_t columns;

  double operator()(std::int64_t row, std::int64_t column) const {
    return pixels[first + std::clamp<std::int64_t>(row, 0, rows - 1) * columns +
                  std::clamp<std::int64_t>(column, 0, columns - 1)];
  }
};

// A scale that is not exact may put a whole position just below itself, so there are two choices.
std::array<std::int64_t, 2> nearest_positions(std::int64_t at, std::int64_t from, std::int64_t to) {
  const bool is_unsure = at > 0 && at * from % to == 0 && from * 1024 % to != 0;
  return {at * from / to, at * from / to - (is_unsure ? 1 : 0)};
}

Estimate nearest(const Plane& pixel, std::array<std::int64_t, 2> rows,
                 std::array<std::int64_t, 2> columns) {
  Estimate result{pixel(rows[0], columns[0])};
  for (const int choice : {1, 2, 3}) {
    const double other = pixel(rows[choice / 2], columns[choice % 2]);
    if (other == result.value || (std::isnan(other) && std::isnan(result.value))) continue;
    const double distance = std::abs(other - result.value) * (1 + 0x1p-50);
    result.bound = std::isnan(distance) ? infinity : std::max(result.bound, distance);
  }
  return result;
}

// An error in a position moves the result by at most that share of the nearby differences.
Estimate bilinear(const Plane& pixel, long double y, long double x, Dtype working) {
  const auto row = static_cast<std::int64_t>(y);
  const auto column = static_cast<std::int64_t>(x);
  double largest = 0;
  for (int near = 0; near < 16; ++near) {
    const double magnitude = std::abs(pixel(row - 1 + near / 4, column - 1 + near % 4));
    if (!(magnitude < largest_finite(working) / 4)) return any_value;
    largest = std::max(largest, magnitude);
  }
  const auto across = [&](std::int64_t at) {
    return std::lerp(1.0L * pixel(at, column), 1.0L * pixel(at, column + 1), x - column);
  };
  return {static_cast<double>(std::lerp(across(row), across(row + 1), y - row)),
          static_cast<double>(6 * (y + x) + 16) * unit_roundoff(working) * largest +
              6 * smallest_subnormal(working)};
}

Outputs interpolate(const Call& call) {
  const Shape in = image_shape(call);
  const auto size = spatial(call, "size", 2, 1);
  const auto& mode = call.get<std::string>("mode");
  const bool aligns = call.get<bool>("align_corners");
  require(mode == "bilinear" || (mode == "nearest" && !aligns),
          "the mode must be bilinear, or nearest without align_corners");
  const auto source = [=](std::size_t k, std::int64_t at) {
    const auto from = static_cast<long double>(in[k + 2]);
    return aligns ? at * (from - 1) / std::max<std::int64_t>(size[k] - 1, 1)
                  : std::max(0.0L, (at + 0.5L) * from / size[k] - 0.5L);
  };
  const Dtype dtype = call.input(0).dtype();
  return {by_element(dtype, {in[0], in[1], size[0], size[1]},
                     [=, is_nearest = mode == "nearest", x = values_of(call, 0)](std::int64_t i) {
                       const Plane plane{*x, i / size[1] / size[0] * in[2] * in[3], in[2], in[3]};
                       const std::int64_t row = i / size[1] % size[0];
                       const std::int64_t column = i % size[1];
                       return is_nearest ? nearest(plane, nearest_positions(row, in[2], size[0]),
                                                   nearest_positions(column, in[3], size[1]))
                                         : bilinear(plane, source(0, row), source(1, column),
                                                    working_dtype(dtype));
                     })};
}

Forms on_images(const Shape& shape, std::initializer_list<const char*> attributes) {
  Shape image = shape_like(shape, 4, 19);
  image[0] %= 3;
  Forms forms;
  for (const char* text : attributes) forms.push_back({.attributes = text, .inputs = {{image}}});
  return forms;
}

Forms pool_forms(const Shape& shape, std::initializer_list<const char*> own) {
  Forms forms = on_images(
      shape, {"kernel_size=2", "kernel_size=3, stride=1, padding=1",
              "kernel_size=[2,3], stride=2, padding=[0,1], ceil_mode=true",
              "kernel_size=2, stride=3, padding=1, ceil_mode=true", "kernel_size=2, padding=2"});
  std::ranges::move(on_images(shape, own), std::back_inserter(forms));
  return forms;
}

std::vector<Parameter> window_and(std::vector<Parameter> own) {
  own.insert(own.begin(), {{"kernel_size", Kind::integers},
                           {"stride", Kind::integers, none},
                           {"padding", Kind::integers, Integers{0}},
                           {"ceil_mode", Kind::flag, false}});
  return own;
}

}  // namespace

Ops image_ops() {
  Ops ops{
      layer("max_pool2d", "the max of each window; the stride is by default the kernel's size",
            {{"x"}}, window_and({{"dilation", Kind::integers, Integers{1}}}), max_pool,
            [](const Shape& shape) {
              return pool_forms(shape,
                                {"kernel_size=2, stride=1, dilation=2",
                                 "kernel_size=[2,3], padding=1, ceil_mode=true, dilation=[3,2]"});
            }),
      layer("avg_pool2d", "the mean of each window", {{"x"}},
            window_and({{"count_include_pad", Kind::flag, true},
                        {"divisor_override", Kind::integer, none}}),
            average_pool,
            [](const Shape& shape) {
              return pool_forms(shape,
                                {"kernel_size=3, stride=2, padding=1, count_include_pad=false",
                                 "kernel_size=2, padding=1, divisor_override=3"});
            }),
      layer("adaptive_avg_pool2d", "the means of windows that cover x evenly", {{"x"}},
            {{"output_size", Kind::integers}}, adaptive_average,
            [](const Shape& shape) {
              return on_images(shape, {"output_size=1", "output_size=[3,5]", "output_size=7"});
            }),
      layer("interpolate", "x resized: nearest or bilinear", {{"x"}},
            {{"size", Kind::integers},
             {"mode", Kind::word, std::string("nearest")},
             {"align_corners", Kind::flag, false}},
            interpolate,
            [](const Shape& shape) {
              return on_images(shape, {"size=[8,16]", "size=[3,7]", "size=[5,12], mode=bilinear",
                                       "size=[1,9], mode=bilinear, align_corners=true",
                                       "size=2, align_corners=true"});
            }),
  };
  return monotonic(std::move(ops));
}

}  // namespace lockstep::reference
