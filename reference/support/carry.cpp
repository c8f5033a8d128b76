#include "reference/support/carry.hpp"

#include <algorithm>
#include <cmath>

#include "core/hash.hpp"
#include "reference/support/lines.hpp"

namespace lockstep::reference {
namespace {

using Flags = Eigen::ArrayX<bool>;

// Where errors meet with mixed signs, their effect is sampled. Independent errors exceed this
// multiple of the largest of this many samples less than once in 10^12 elements.
constexpr int random_probes = 32;
constexpr double margin = 4;

// Probes on both sides of a pole differ by more than this.
constexpr double pole_distance = 0.25;

Tensor tensor_of(Dtype dtype, const Shape& shape, Reals values) {
  std::vector<Word> words(values.size());
  from_reals(dtype, as_span(values), words);
  return Tensor::from_words(dtype, shape, std::move(words));
}

// An output, read whole. An undefined element has an infinite bound.
struct Sample {
  Tensor rounded;
  Reals value;
  Reals bound;

  static Sample of(const Output& output) {
    const Range all{0, element_count(output.shape)};
    Reals bound = Reals::Zero(all.count);
    if (output.exact) {
      if (output.undefined)
        bound = (read_words(*output.undefined, all) != 0).select(infinity, bound);
      const Tensor stored = output.exact->stored();
      return {stored, read_reals(stored, all), bound};
    }
    Reals value(all.count);
    for_each_chunk(all, block_size, [&](Range range) {
      output.estimate(range, as_span(value).subspan(range.first, range.count),
                      as_span(bound).subspan(range.first, range.count));
    });
    return {tensor_of(output.dtype, output.shape, value), value, bound};
  }
};

// The nearest number of the working dtype at or beyond a computed one, toward `limit`.
double outward(Dtype working, double real, double limit) {
  // An infinity may be an overflow that a wider type would not have had.
  if (std::isinf(real)) return real == limit ? real : std::copysign(largest_finite(working), real);
  // Our own f64 result is rounded already, where an FMA's would not be.
  if (working == Dtype::f64) return real == 0 ? real : std::nextafter(real, limit);
  const auto near = static_cast<float>(real);
  return (limit > 0 ? near < real : near > real) ? std::nextafter(near, static_cast<float>(limit))
                                                 : near;
}

// The values that a target may have for an input.
class Box {
 public:
  explicit Box(const Output& input)
      : sample_(Sample::of(input)),
        dtype_(is_float(input.dtype) ? working_dtype(input.dtype) : input.dtype),
        low_(sample_.value),
        high_(sample_.value) {
    if (is_float(dtype_) && !input.exact) {
      low_ = edge(input, -1);
      high_ = edge(input, 1);
    }
    const Flags unknown = sample_.bound == infinity;
    if (unknown.any() && !is_float(dtype_) && dtype_ != Dtype::boolean)
      throw BeyondLimits("rounding decides an integer that a later step uses");
    low_ = unknown.select(is_float(dtype_) ? -infinity : 0, low_);
    high_ = unknown.select(is_float(dtype_) ? infinity : 1, high_);
    const auto is_wide = [](double low, double high) {
      return low < high || (low == 0 && std::signbit(low) != std::signbit(high));
    };
    is_certain_ = !low_.binaryExpr(high_, is_wide).any();
  }

  [[nodiscard]] bool is_certain() const { return is_certain_; }
  [[nodiscard]] const Tensor& rounded() const { return sample_.rounded; }

  // choose(low, value, high, index) for each element, in the working dtype.
  template <class Choose>
  [[nodiscard]] Tensor probe(const Choose& choose) const {
    if (is_certain_) return rounded().converted(dtype_);
    Reals chosen(low_.size());
    for (Eigen::Index i = 0; i < chosen.size(); ++i)
      chosen[i] = choose(low_[i], sample_.value[i], high_[i], i);
    return tensor_of(dtype_, rounded().shape(), chosen);
  }

 private:
  [[nodiscard]] Reals edge(const Output& input, double side) const {
    const Reals wide = (sample_.value + side * sample_.bound).unaryExpr([&](double real) {
      return real == 0 && input.zero_sign_is_free ? std::copysign(0.0, side)
                                                  : outward(dtype_, real, side * infinity);
    });
    const Reals narrow = reference::rounded(input.dtype, wide);
    return (side * narrow > side * wide).select(narrow, wide);
  }

  Sample sample_;
  Dtype dtype_;
  Reals low_;
  Reals high_;
  bool is_certain_;
};

// How far the probes of one output stray from its true value.
class Spread {
 public:
  explicit Spread(const Output& centre)
      : centre_(Sample::of(centre)), distance_(Reals::Zero(centre_.value.size())) {}

  void add(const Output& probe) {
    if (probe.shape != centre_.rounded.shape()) throw BeyondLimits("rounding decides a shape");
    const Sample sample = Sample::of(probe);
    centre_.bound = centre_.bound.max(sample.bound);
    if (!is_float(probe.dtype)) {
      const Range all{0, distance_.size()};
      distance_ = (read_words(sample.rounded, all) != read_words(centre_.rounded, all))
                      .select(infinity, distance_);
      return;
    }
    distance_ = distance_.max(sample.value.binaryExpr(centre_.value, [](double a, double b) {
      if (a == b || (std::isnan(a) && std::isnan(b))) return 0.0;
      return std::isfinite(a - b) ? std::abs(a - b) : infinity;
    }));
  }

  [[nodiscard]] Output output(Dtype dtype, const Traits& traits) const {
    const Shape& shape = centre_.rounded.shape();
    Reals bound = centre_.bound + (traits.is_monotonic ? 1 : margin) * distance_;
    if (traits.has_poles) bound = (distance_ > pole_distance).select(infinity, bound);
    if (!is_float(dtype)) {
      Output result = exactly(centre_.rounded);
      result.undefined = tensor_of(Dtype::boolean, shape, (bound == infinity).cast<double>());
      return result;
    }
    // The probes were wide, and a half is rounded to that first.
    if (dtype != working_dtype(dtype))
      bound += rounding_error(dtype, 1, centre_.value.abs() + bound);
    return by_element(dtype, shape, [value = centre_.value, bound](std::int64_t i) {
      return Estimate{value[i], bound[i]};
    });
  }

 private:
  Sample centre_;
  Reals distance_;
};

// Half of the draws fall on an end of the range, where a rounded value lies.
double somewhere(double low, double high, std::uint64_t bits) {
  const double share = static_cast<double>(bits >> 11) * 0x1p-52 - 0.5;
  if (share > 0 && share < 1 && std::isfinite(high - low)) return std::lerp(low, high, share);
  return share < 0.5 ? low : high;
}

}  // namespace

Outputs carry(const Op& op, const Outputs& inputs, std::span<const Value> attributes) {
  const std::vector<Box> boxes(inputs.begin(), inputs.end());
  std::vector<Tensor> tensors;
  std::ranges::transform(boxes, std::back_inserter(tensors), &Box::rounded);
  Outputs outputs = Call(op, tensors, attributes).expect();
  const auto uncertain = std::ranges::count(boxes, false, &Box::is_certain);
  if (uncertain == 0) return outputs;

  // `choose` also gets the input's position among the uncertain ones.
  const auto evaluate = [&](const auto& choose) {
    for (std::size_t i = 0, position = 0; i < boxes.size(); ++i) {
      tensors[i] = boxes[i].probe(std::bind_front(choose, position));
      position += boxes[i].is_certain() ? 0 : 1;
    }
    return Call(op, tensors, attributes).expect();
  };
  const Outputs centres = evaluate([](auto, double, double value, double, auto) { return value; });
  std::vector<Spread> spreads(centres.begin(), centres.end());
  const auto add = [&](const Outputs& probes) {
    for (std::size_t i = 0; i < spreads.size(); ++i) spreads[i].add(probes.at(i));
  };

  add(outputs);
  for (unsigned corner = 0; corner < 1U << std::min<std::ptrdiff_t>(uncertain, 3); ++corner) {
    add(evaluate([=](std::size_t position, double low, double, double high, auto) {
      return (corner >> position % 3 & 1) != 0 ? high : low;
    }));
  }
  add(evaluate([](auto, double low, double, double high, auto) {
    return low > 0 || std::isnan(low) ? low : std::min(high, 0.0);
  }));
  add(evaluate([](auto, double low, double, double high, auto) {
    if (low == -infinity && high == infinity) return std::numeric_limits<double>::quiet_NaN();
    return -low > high ? low : high;
  }));
  for (int probe = 0; probe < (op.traits.is_monotonic ? 0 : random_probes); ++probe) {
    add(evaluate([=](std::size_t position, double low, double, double high, auto index) {
      return somewhere(low, high, random_bits(random_bits(probe, position), index));
    }));
  }
  for (std::size_t i = 0; i < outputs.size(); ++i)
    outputs[i] = spreads[i].output(outputs[i].dtype, op.traits);
  return outputs;
}

}  // namespace lockstep::reference
