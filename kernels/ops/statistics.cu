#include "kernels/ops/ops.hpp"
#include "kernels/support/rows.cuh"

namespace lockstep::kernels {
namespace {

template <class T>
struct Product {
  using Accumulator = T;

  [[nodiscard]] __device__ T start() const { return 1; }
  [[nodiscard]] __device__ T combine(T a, T b) const { return a * b; }
  [[nodiscard]] __device__ T finish(T total) const { return total; }
};

// The input, read in its working type. Integers work as 64 bits that wrap.
template <class T>
struct Reducing {
  const Call& call;
  Tensor x = call.input(0);
  Axes axes = Axes(call, x.shape);

  template <class Reducer, class Term>
  Tensor over(Reducer reducer, Term term) const {
    Tensor totals = call.scratch(dtype_for<T>, axes.out_shape);
    reduce<T, AnyInput<T>>(call, reducer, term, axes.marks, totals, x);
    return totals;
  }

  // The term also gets an earlier result for its row.
  template <class Term>
  Tensor sum_about(const Tensor& earlier, Term term) const {
    return over(Sum<T>(), About<Term, T>{term, earlier.as<T>()});
  }

  void give(const Tensor& result) const {
    copy(call.output(is_float(x.dtype) ? x.dtype : Dtype::i64, axes.out_shape), result);
  }
};

template <void (*in_f32)(const Call&), void (*in_f64)(const Call&),
          void (*in_integers)(const Call&)>
void widened_or_wrapping(const Call& call) {
  is_float(call.input(0).dtype) ? widened<in_f32, in_f64>(call) : in_integers(call);
}

template <class T>
void prod(const Call& call) {
  const Reducing<T> rows{call};
  rows.give(rows.over(Product<T>(), Identity()));
}

struct IsHit {
  Index significant;

  __device__ Index operator()(Index bits) const { return (bits & significant) != 0 ? 1 : 0; }
};

enum class Count : std::uint8_t { hits, any, all };

template <Count count>
void count_hits(const Call& call) {
  const Tensor x = call.input(0);
  const Axes axes(call, x.shape);
  const Tensor hits = count == Count::hits ? call.output(Dtype::i64, axes.out_shape)
                                           : call.scratch(Dtype::i64, axes.out_shape);
  reduce<Index, AnyInput<Index>>(call, Sum<Index>(), IsHit{significant_bits(x.dtype)}, axes.marks,
                                 hits, x);
  if (count == Count::hits) return;
  const Index* totals = hits.as<Index>();
  const Index needed = count == Count::any ? 1 : axes.terms;
  bool* out = call.output(Dtype::boolean, axes.out_shape).as<bool>();
  for_each_index(hits.count(), [=] __device__(Index i) { out[i] = totals[i] >= needed; });
}

template <class T, bool takes_root>
void spread(const Call& call) {
  const Reducing<T> rows{call};
  const auto count = static_cast<T>(rows.axes.terms);
  const T* squares =
      rows.sum_about(rows.over(Sum<T>{count}, Identity()), SquaredDistance()).template as<T>();
  const T divisor = std::max<T>(count - call.attribute("correction").real, 0);
  rows.give(generate<T>(call, rows.axes.out_shape, [=] __device__(Index i) -> T {
    return takes_root ? ::sqrt(squares[i] / divisor) : squares[i] / divisor;
  }));
}

struct NormTerm {
  int order;  // -1 gives minus the magnitude, whose largest is the smallest

  template <class T>
  __device__ T operator()(T x) const {
    if (order == 0) return x != 0 ? 1 : 0;
    return order == 2 ? x * x : order * ::fabs(x);
  }
};

struct Power {
  using Unpacked = void;
  double order;

  template <class T>
  __device__ T operator()(T x) const {
    return ::pow(::fabs(x), static_cast<T>(order));
  }
};

template <class T>
void vector_norm(const Call& call) {
  const Reducing<T> rows{call};
  const double order = call.attribute("ord").real;
  require(std::isfinite(order) || (std::isinf(order) && rows.axes.terms > 0),
          "the order is not supported here");
  if (order != 0 && order != 1 && order != 2 && !std::isinf(order)) {
    const T* sum = rows.over(Sum<T>(), Power{order}).template as<T>();
    return rows.give(generate<T>(call, rows.axes.out_shape, [=] __device__(Index i) -> T {
      return Power{1 / order}(sum[i]);
    }));
  }
  const Tensor totals = std::isinf(order) ? rows.over(Largest<T>(), NormTerm{order > 0 ? 1 : -1})
                                          : rows.over(Sum<T>(), NormTerm{static_cast<int>(order)});
  const T* total = totals.as<T>();
  rows.give(generate<T>(call, totals.shape, [=] __device__(Index i) -> T {
    return order == 2 ? ::sqrt(total[i]) : ::fabs(total[i]);
  }));
}

template <class T>
void logsumexp(const Call& call) {
  const Reducing<T> rows{call};
  const Tensor peaks = rows.over(Largest<T>(), Identity());
  const T* peak = peaks.as<T>();
  const T* sum = rows.sum_about(peaks, ShiftedExp()).template as<T>();
  rows.give(generate<T>(call, peaks.shape, [=] __device__(Index i) -> T {
    return ::isinf(peak[i]) ? peak[i] : peak[i] + ::log(sum[i]);
  }));
}

template <class Reducer>
struct ScanLines {
  using T = Reducer::Accumulator;
  LinePairs lines;
  AnyOutput<T> out;
  AnyInput<T> in;

  // A thread takes each line.
  __device__ void operator()(Index line) const {
    Offsets<2> at = lines.starts(line);
    T total = Reducer().start();
#pragma unroll 1
    for (Index i = 0; i < lines.length; ++i, at = lines.further(at, 1))
      out.set(at.of[0], total = Reducer().combine(total, in[at.of[1]]));
  }
};

// A warp takes each line, with a pack for each lane at a time.
template <class Reducer, int width>
__global__ void scan_kernel(const __grid_constant__ ScanLines<Reducer> scan) {
  using T = Reducer::Accumulator;
  constexpr Index turn = Index{warp_size} * width;
  const Reducer reducer;
  const auto& [lines, out, in] = scan;
  const int lane = static_cast<int>(threadIdx.x % warp_size);
  for (Index line = thread_index() / warp_size; line < lines.count;
       line += thread_count() / warp_size) {
    Offsets<2> at = lines.further(lines.starts(line), Index{lane} * width);
    T carried = reducer.start();
    for (Index left = lines.length; left > 0; left -= turn, at = lines.further(at, turn)) {
      const bool is_inside = Index{lane} * width < left;
      Pack<T, width> pack = is_inside ? load_pack<width>(in, at.of[1]) : Pack<T, width>{};
      for (int i = 1; i < width; ++i)
        pack.items[i] = reducer.combine(pack.items[i - 1], pack.items[i]);
      T total = pack.items[width - 1];
      for (int distance = 1; distance < warp_size; distance *= 2) {
        const T earlier = __shfl_up_sync(whole_warp, total, distance);
        if (lane >= distance) total = reducer.combine(earlier, total);
      }
      total = reducer.combine(carried, total);
      if constexpr (width > 1) {
        const T earlier = __shfl_up_sync(whole_warp, total, 1);
        for (T& item : pack.items) item = reducer.combine(lane > 0 ? earlier : carried, item);
      }
      pack.items[width - 1] = total;
      if (is_inside) out.set(at.of[0], pack);
      carried = __shfl_sync(whole_warp, total, warp_size - 1);
    }
  }
}

template <class Reducer>
void scan(const Call& call) {
  using T = Reducer::Accumulator;
  const Tensor x = call.input(0);
  const std::size_t axis = resolve_axis(call.attribute("axis").integer, x.rank());
  const Tensor out = call.output(is_float(x.dtype) ? x.dtype : Dtype::i64, x.shape);
  const LinePairs lines(out, x, axis);
  const ScanLines<Reducer> body{lines, AnyOutput<T>(out), AnyInput<T>(x)};
  // Where lines are neighbours in memory, one thread each already coalesces.
  if (lines.length < warp_size || lines.steps[0] >= warp_size)
    return for_each_index(lines.count, body);
  constexpr int width = pack_width<T>;
  const bool is_packed = lines.steps[0] == 1 && lines.steps[1] == 1 && lines.length % width == 0 &&
                         lines.starts.is_aligned(width) && is_pack_aligned(x, width);
  launch(is_packed ? scan_kernel<Reducer, width> : scan_kernel<Reducer, 1>, lines.count * warp_size,
         body);
}

}  // namespace

Ops statistics_ops() {
  return {
      {"prod", entry<widened_or_wrapping<prod<float>, prod<double>, prod<std::uint64_t>>>},
      {"count_nonzero", entry<count_hits<Count::hits>>},
      {"any", entry<count_hits<Count::any>>},
      {"all", entry<count_hits<Count::all>>},
      {"var", entry<widened<spread<float, false>, spread<double, false>>>},
      {"std", entry<widened<spread<float, true>, spread<double, true>>>},
      {"vector_norm", entry<widened<vector_norm<float>, vector_norm<double>>>},
      {"logsumexp", entry<widened<logsumexp<float>, logsumexp<double>>>},
      {"cumsum",
       entry<widened_or_wrapping<scan<Sum<float>>, scan<Sum<double>>, scan<Sum<std::uint64_t>>>>},
      {"cumprod", entry<widened_or_wrapping<scan<Product<float>>, scan<Product<double>>,
                                            scan<Product<std::uint64_t>>>>},
  };
}

}  // namespace lockstep::kernels
