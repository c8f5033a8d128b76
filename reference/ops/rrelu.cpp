#include <cmath>

#include "reference/ops/families.hpp"
#include "reference/support/chunks.hpp"

namespace lockstep::reference {
namespace {

// Checks that the slopes of negative elements are spread evenly over their range.
class UniformSlopes : public Property {
 public:
  UniformSlopes(Tensor x, double lower, double upper)
      : x_(std::move(x)), lower_(lower), upper_(upper) {}

  void observe(Range range, std::span<const Word> actual) override {
    const Reals x = read_reals(x_, range);
    Reals y(range.count);
    to_reals(x_.dtype(), actual, as_span(y));
    // Only where the product cannot underflow does it tell its slope.
    const double nearest_zero = -smallest_normal(x_.dtype()) / upper_;
    for (std::int64_t i = 0; i < range.count; ++i) {
      const double share = (y[i] / x[i] - lower_) / (upper_ - lower_);
      if (!(x[i] <= nearest_zero) || !std::isfinite(share)) continue;
      ++counts_[static_cast<std::size_t>(std::clamp(share * bins, 0.0, bins - 1.0))];
      ++samples_;
    }
  }

  // By the Dvoretzky-Kiefer-Wolfowitz inequality, a fair generator fails once in 10^15 cases.
  [[nodiscard]] std::optional<std::string> violation() const override {
    const double rounding = 8 * unit_roundoff(x_.dtype()) * upper_ / (upper_ - lower_);
    const double allowed = std::sqrt(std::log(2e15) / (2 * samples_)) + rounding;
    double below = 0;
    for (int bin = 0; bin < bins; ++bin) {
      below += counts_[bin] / samples_;
      const double fair = (bin + 1.0) / bins;
      if (!(std::abs(below - fair) > allowed)) continue;
      return fmt::format("the slopes are not uniform: {:.0f}% of {} lie below {:.4g}, not {:.0f}%",
                         100 * below, samples_, std::lerp(lower_, upper_, fair), 100 * fair);
    }
    return std::nullopt;
  }

 private:
  static constexpr int bins = 16;

  Tensor x_;
  double lower_;
  double upper_;
  std::array<double, bins> counts_{};
  double samples_ = 0;
};

Outputs rrelu(const Call& call) {
  const Tensor& x = call.input(0);
  const double lower = call.real("lower");
  const double upper = call.real("upper");
  require(0 <= lower && lower <= upper && upper <= 1, "rrelu needs 0 <= lower <= upper <= 1");
  const bool is_random = call.get<bool>("training") && lower < upper;
  const double spread = is_random ? (upper - lower) / 2 : 0;

  const auto value = [=](const Reals& in) {
    return (in < 0).select(in * ((lower + upper) / 2), in);
  };
  // Rounded are the limits, their sum or their scaled difference, and the product.
  const auto bound = [=, dtype = x.dtype()](const auto& /*value*/, const Reals& in) -> Reals {
    const Reals magnitude = (in < 0 && in > -infinity).select(-in, 0);
    const Reals error =
        magnitude * spread + rounding_error(dtype, is_random ? 5 : 3, magnitude * upper);
    // A slope of exactly 0 may be drawn, and turns -inf into NaN.
    return is_random && lower == 0 ? (in == -infinity).select(infinity, error).eval() : error;
  };
  Output output = map_reals(x.dtype(), value, bound, x);
  output.zero_sign_is_free = true;
  if (is_random) output.property = std::make_shared<UniformSlopes>(x, lower, upper);
  return {output};
}

Forms rrelu_forms(const Shape& /*shape*/) {
  return {{""},
          {"training=true"},
          {"lower=0.1, upper=0.3"},
          {"lower=0.05, upper=0.9, training=true, seed=7"},
          {"lower=0.25, upper=0.25, training=true"},
          {"lower=0.5, upper=0.25"}};
}

}  // namespace

Ops rrelu_ops() {
  Ops ops{{.name = "rrelu",
           .summary = "x, or if negative x times a slope: drawn from [lower, upper] in training, "
                      "and their mean otherwise",
           .operands = {{"x"}},
           .parameters = {{"lower", Kind::number, 1.0 / 8},
                          {"upper", Kind::number, 1.0 / 3},
                          {"training", Kind::flag, false},
                          {"seed", Kind::integer, std::int64_t{0}}},
           .domain = Domain::floats,
           .define = rrelu,
           .forms = rrelu_forms}};
  return monotonic(std::move(ops));
}

}  // namespace lockstep::reference
