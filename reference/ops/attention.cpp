#include <algorithm>
#include <cmath>
#include <utility>

#include "reference/ops/families.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/network.hpp"
#include "reference/support/rules.hpp"
#include "reference/support/total.hpp"

namespace lockstep::reference {
namespace {

class Attention {
 public:
  explicit Attention(const Call& call)
      : dtype_(call.input(0).dtype()),
        unit_(unit_roundoff(working_dtype(dtype_))),
        is_causal_(call.get<bool>("is_causal")),
        q_(values_of(call, 0)),
        k_(values_of(call, 1)),
        v_(values_of(call, 2)) {
    const Shape& queries = call.input(0).shape();
    Shape keys = call.input(1).shape();
    const Shape& values = call.input(2).shape();
    require(queries.size() >= 2 && keys.size() == queries.size() && values.size() == keys.size() &&
                std::equal(keys.begin(), keys.end() - 1, values.begin()),
            "the shapes must be [...,L,E], [...,S,E] and [...,S,V]");
    length_ = queries.end()[-2];
    sources_ = std::exchange(keys.end()[-2], length_);
    depth_ = keys.back();
    if (keys.size() > 2 && keys.end()[-3] > 0) {
      group_ = std::max<std::int64_t>(queries.end()[-3] / keys.end()[-3], 1);
      keys.end()[-3] *= group_;
    }
    require(keys == queries, "the queries do not match the keys");
    require(sources_ > 0 && depth_ > 0, "there are no keys");
    scale_ = call.has("scale") ? call.real("scale") : 1 / std::sqrt(static_cast<double>(depth_));

    shape = queries;
    if (call.inputs().size() > 3) {
      shape.back() = sources_;
      require(call.input(3).dtype() == dtype_ && broadcast(call.input(3).shape(), shape) == shape,
              "the mask must have the queries' dtype, and broadcast to {}", bracketed(shape));
      mask_ = call.input(3).broadcast_to(shape);
    }
    shape.back() = values.back();
  }

  void operator()(std::int64_t row, std::span<Estimate> out) const {
    const std::int64_t first = row / length_ / group_ * sources_;
    const std::int64_t width = std::ssize(out);
    const Reals query = q_->segment(row * depth_, depth_);
    const Reals keys = k_->segment(first * depth_, sources_ * depth_);
    const Reals values = v_->segment(first * width, sources_ * width);
    const Reals mask =
        mask_ ? read_reals(*mask_, {row * sources_, sources_}) : Reals::Zero(sources_);
    Reals logits = mask.head(is_causal_ ? std::min(sources_, row % length_ + 1) : sources_);

    // Masked keys may or may not be multiplied, so only moderate numbers have one right answer.
    // Frameworks give NaN or 0 for a row that is masked whole.
    const double limit = std::sqrt(largest_finite(working_dtype(dtype_))) / 1024;
    if (!(query.abs() < limit).all() || !(keys.abs() < limit).all() ||
        !(values.abs() < limit).all() || !(mask < limit).all() || logits.maxCoeff() < -limit) {
      return void(std::ranges::fill(out, any_value));
    }
    Reals errors(logits.size());
    for (std::int64_t s = 0; s < logits.size(); ++s) {
      const Reals products = query * keys.segment(s * depth_, depth_) * scale_;
      logits[s] = static_cast<double>(logits[s] + products.cast<long double>().sum());
      // The scale may be split between the two factors, each rounded with its root.
      errors[s] =
          static_cast<double>(depth_ + 10) * unit_ * (products.abs().sum() + std::abs(mask[s]));
    }
    // A key that is masked far beyond its error has no weight, and so no effect on the others.
    const Reals reach = (logits - (logits - errors).maxCoeff<Eigen::PropagateNumbers>()) + errors;
    const Exponentials exponentials(dtype_, logits, (reach > -1e3).select(errors, 0).maxCoeff());
    std::vector<Total> totals(width, Total(dtype_));
    for (std::int64_t s = 0; s < logits.size(); ++s) {
      const Estimate weight = exponentials.probability(logits[s]);
      for (std::int64_t j = 0; j < width; ++j)
        totals[j].add(weighted(weight, values[s * width + j]));
    }
    std::ranges::transform(totals, out.begin(), &Total::estimate);
  }

  Shape shape;

 private:
  // Fused kernels round the weights to the dtype for the second product, and rescale its sum.
  [[nodiscard]] Estimate weighted(Estimate weight, double value) const {
    if (weight.bound == infinity) return any_value;
    const double slack =
        weight.bound + smallest_subnormal(dtype_) +
        weight.value * (unit_roundoff(dtype_) + 2 * unit_ * static_cast<double>(sources_));
    return {weight.value * value,
            slack * std::abs(value) + smallest_subnormal(working_dtype(dtype_))};
  }

  Dtype dtype_;
  double unit_;
  bool is_causal_;
  Values q_;
  Values k_;
  Values v_;
  std::optional<Tensor> mask_;
  std::int64_t length_;
  std::int64_t sources_;
  std::int64_t depth_;
  std::int64_t group_ = 1;  // query heads for each head of keys
  double scale_;
};

Outputs attention(const Call& call) {
  const Attention rows(call);
  const Tensor like(call.input(0).dtype(), checked_shape(rows.shape), nullptr);
  return {Lines(like, like.rank() - 1).estimates(rows.shape.back(), rows)};
}

Forms attention_forms(const Shape& shape) {
  const Shape s = shape_like(shape, 3, 70);
  const std::int64_t heads = s[0] % 3;
  const auto form = [&](const char* attributes, std::int64_t length, std::int64_t depth) {
    return Form{.attributes = attributes,
                .inputs = {{{heads, length, depth}}, {{heads, s[2], depth}}, {{heads, s[2], 3}}}};
  };
  Form masked = form("", 4, 3);
  masked.inputs.push_back({{4, s[2]}});
  Form hidden = form("", 2, 2);
  hidden.inputs.push_back({{heads, 1, s[2]}, "hidden"});
  return {form("", s[1] % 9, 4),
          form("is_causal=true", s[2] % 11, 5),
          form("scale=0.02", 3, 16),
          masked,
          hidden,
          {.inputs = {{{2, 6, 2, 3}}, {{2, 1 + heads, s[2], 3}}, {{2, 1 + heads, s[2], 2}}}},
          {.inputs = {{{2, 3}}, {{4, 3}}, {{5, 3}}}}};
}

}  // namespace

Ops attention_ops() {
  return {layer("attention",
                "softmax(query times transposed key, scaled, plus the mask) times value; the scale "
                "is by default 1/sqrt(E), and query heads may share keys in groups",
                {{"query"}, {"key"}, {"value"}, optional_operand("mask")},
                {{"is_causal", Kind::flag, false}, {"scale", Kind::number, none}}, attention,
                attention_forms)};
}

}  // namespace lockstep::reference
