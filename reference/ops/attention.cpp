#include <algorithm>
#include <cmath>
#include <utility>

#include "reference/ops/families.hpp"
#include "reference/support/exponentials.hpp"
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
    if (!head.is_moderate || !is_moderate(query) || !(mask < limit_).all() ||
        logits.maxCoeff() < -limit_) {
      return void(std::ranges::fill(out, any_value));
    }
    const std::int64_t seen = logits.size();
    const auto keys = head.keys.leftCols(seen);
    if (dtype_ == Dtype::f64) {
      for (std::int64_t s = 0; s < seen; ++s)
        logits[s] = static_cast<double>(
            logits[s] + (query * keys.col(s).array() * scale_).cast<long double>().sum());
    } else {
      logits += scale_ * keys.transpose().lazyProduct(query.matrix()).array();
    }
    // The scale may be split between the two factors, each rounded with its root.
    const Reals sizes = keys.cwiseAbs().transpose().lazyProduct(query.abs().matrix());
    const Reals errors = static_cast<double>(depth_ + 10) * unit_ *
                         (std::abs(scale_) * sizes + mask.head(seen).abs());
    // A key that is masked far beyond its error has no weight, and so no effect on the others.
    const Reals reach = (logits - (logits - errors).maxCoeff<Eigen::PropagateNumbers>()) + errors;
    const Exponentials exponentials(dtype_, logits, (reach > -1e3).select(errors, 0).maxCoeff());
    std::vector<Estimate> weights(seen);
    exponentials.probabilities(logits, weights);
    weigh(weights, head.values, out);
  }

  Shape shape;

 private:
  struct Head {
    std::int64_t number = -1;
    Eigen::MatrixXd keys;    // one in each column
    Eigen::ArrayXXd values;  // one in each row
    bool is_moderate = false;
  };

  [[nodiscard]] bool is_moderate(const Eigen::Ref<const Reals>& reals) const {
    return (reals.abs() < limit_).all();
  }

  [[nodiscard]] const Head& head_of(std::int64_t number) const {
    Head& head = heads_->get();
    if (std::exchange(head.number, number) == number) return head;
    const std::int64_t width = shape.back();
    const Reals keys = read_reals(k_, {number * sources_ * depth_, sources_ * depth_});
    const Reals values = read_reals(v_, {number * sources_ * width, sources_ * width});
    head.keys = Eigen::MatrixXd::Map(keys.data(), depth_, sources_);
    head.values = Eigen::ArrayXXd::Map(values.data(), width, sources_).transpose();
    head.is_moderate = is_moderate(keys) && is_moderate(values);
    return head;
  }

  // Fused kernels round the weights to the dtype for the second product, and rescale its sum.
  void weigh(std::span<const Estimate> weights, const Eigen::ArrayXXd& values,
             std::span<Estimate> out) const {
    const std::int64_t seen = std::ssize(weights);
    Reals shares(seen);
    Reals slack(seen);
    std::ranges::transform(weights, shares.data(), &Estimate::value);
    std::ranges::transform(weights, slack.data(), &Estimate::bound);
    if ((slack == infinity).any()) return void(std::ranges::fill(out, any_value));
    slack += smallest_subnormal(dtype_) +
             shares * (unit_roundoff(dtype_) + 2 * unit_ * static_cast<double>(sources_));
    Reals terms(seen);
    for (std::int64_t j = 0; j < std::ssize(out); ++j) {
      const auto column = values.col(j).head(seen);
      Total total(dtype_);
      total.add(terms = shares * column);
      total.add_input_error((slack * column.abs()).sum() +
                            static_cast<double>(seen) * Precision(dtype_).tiniest);
      out[j] = total.estimate();
    }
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
