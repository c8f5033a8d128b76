#include <algorithm>
#include <cmath>
#include <utility>

#include "reference/ops/families.hpp"
#include "reference/support/exponentials.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/network.hpp"
#include "reference/support/row_sums.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::reference {
namespace {

class Attention {
 public:
  explicit Attention(const Call& call)
      : dtype_(call.input(0).dtype()),
        unit_(unit_roundoff(working_dtype(dtype_))),
        is_causal_(call.get<bool>("is_causal")),
        q_(values_of(call, 0)),
        k_(call.input(1)),
        v_(call.input(2)) {
    require(k_.dtype() == dtype_ && v_.dtype() == dtype_, "the operands differ in dtype");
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
    const Head& head = head_of(row / length_ / group_);
    Reals spare;
    const auto query = q_->segment({row * depth_, depth_}, spare);
    const Reals mask =
        mask_ ? read_reals(*mask_, {row * sources_, sources_}) : Reals::Zero(sources_);
    Reals logits = mask.head(is_causal_ ? std::min(sources_, row % length_ + 1) : sources_);

    // Masked keys may or may not be multiplied, so only moderate numbers have one right answer.
    // Frameworks give NaN or 0 for a row that is masked whole.
    const bool is_mask_moderate = !mask_ || ((mask < limit_).all() && logits.maxCoeff() >= -limit_);
    if (!head.is_moderate || !is_moderate(query) || !is_mask_moderate)
      return void(std::ranges::fill(out, any_value));
    const std::int64_t seen = logits.size();
    std::vector<Estimate> weights(std::max(depth_, seen));
    for (std::int64_t k = 0; k < depth_; ++k) weights[k].value = query[k];
    Tallies products = weigh_rows(dtype_, std::span(weights).first(depth_), head.keys.data(),
                                  sources_, seen, Weighing::sums_and_magnitudes);
    logits += scale_ * Reals::Map(products.from(0).sum, seen);
    // The scale may be split between the two factors, each rounded with its root.
    const Reals errors =
        static_cast<double>(depth_ + 10) * unit_ *
        (std::abs(scale_) * Reals::Map(products.from(0).magnitude, seen) + mask.head(seen).abs());
    const Exponentials exponentials(dtype_, logits, error_that_counts(logits, errors));
    weights.resize(seen);
    exponentials.probabilities(logits, weights);
    weigh(weights, head.values, out);
  }

  Shape shape;

 private:
  struct Head {
    std::int64_t number = -1;
    Reals keys;    // as [E,S], and with slack for weigh_rows
    Reals values;  // as [S,V], likewise
    bool is_moderate = false;
  };

  [[nodiscard]] bool is_moderate(const Eigen::Ref<const Reals>& reals) const {
    // Counting has vector code, where a search has not.
    return std::count_if(reals.data(), reals.data() + reals.size(), [limit = limit_](double real) {
             return std::abs(real) < limit;
           }) == reals.size();
  }

  // A key that is masked far beyond its error has no weight, and so no effect on the others.
  [[nodiscard]] static double error_that_counts(const Reals& logits, const Reals& errors) {
    if (std::isfinite(logits.sum()) && logits.maxCoeff() - logits.minCoeff() < 900)
      return errors.maxCoeff();
    const Reals reach = (logits - (logits - errors).maxCoeff<Eigen::PropagateNumbers>()) + errors;
    return (reach > -1e3).select(errors, 0).maxCoeff();
  }

  [[nodiscard]] const Head& head_of(std::int64_t number) const {
    Head& head = heads_->get();
    if (std::exchange(head.number, number) == number) return head;
    const std::int64_t width = shape.back();
    const Reals keys = read_reals(k_, {number * sources_ * depth_, sources_ * depth_});
    head.keys = Reals::Zero(keys.size() + Tallies::slack);
    Eigen::ArrayXXd::Map(head.keys.data(), sources_, depth_) =
        Eigen::ArrayXXd::Map(keys.data(), depth_, sources_).transpose();
    head.values = Reals::Zero(sources_ * width + Tallies::slack);
    head.values.head(sources_ * width) =
        read_reals(v_, {number * sources_ * width, sources_ * width});
    head.is_moderate = is_moderate(head.keys) && is_moderate(head.values);
    return head;
  }

  // Fused kernels round the weights to the dtype for the second product, and rescale its sum.
  void weigh(std::span<Estimate> weights, const Reals& values, std::span<Estimate> out) const {
    if (std::ranges::count(weights, infinity, &Estimate::bound) > 0)
      return void(std::ranges::fill(out, any_value));
    const double share = unit_roundoff(dtype_) + 2 * unit_ * static_cast<double>(sources_);
    for (const double tiniest = smallest_subnormal(dtype_); auto& [value, bound] : weights)
      bound += tiniest + value * share;
    const std::int64_t width = std::ssize(out);
    Tallies sums = weigh_rows(dtype_, weights, values.data(), width, width, Weighing::whole);
    Reals::Map(sums.from(0).input_error, width) +=
        static_cast<double>(weights.size()) * Precision(dtype_).tiniest;
    sums.estimate(dtype_, out);
  }

  Dtype dtype_;
  double unit_;
  bool is_causal_;
  Values q_;
  Tensor k_;
  Tensor v_;
  std::shared_ptr<PerThread<Head>> heads_ = std::make_shared<PerThread<Head>>();
  double limit_ = std::sqrt(Precision(dtype_).largest) / 1024;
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
