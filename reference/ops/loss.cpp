#include "reference/ops/families.hpp"
#include "reference/support/exponentials.hpp"
#include "reference/support/interval.hpp"
#include "reference/support/lines.hpp"
#include "reference/support/network.hpp"
#include "reference/support/rules.hpp"
#include "reference/support/summation.hpp"
#include "reference/support/total.hpp"

namespace lockstep::reference {
namespace {

const std::string& reduction_of(const Call& call) {
  const auto& reduction = call.get<std::string>("reduction");
  require(reduction == "none" || reduction == "mean" || reduction == "sum",
          "the reduction {} is not none, mean or sum", reduction);
  return reduction;
}

// Reduces correctly rounded terms. An implementation may round each to the output's dtype first.
template <class Term>
Outputs loss(const Call& call, Term term) {
  const std::string& reduction = reduction_of(call);
  const auto [a, b] = promoted_pair(call);
  const Dtype dtype = a.dtype();
  if (reduction == "none") return {map_reals(dtype, term, correctly_rounded, a, b)};

  const auto terms = [=, a = a, b = b](Range range) {
    Terms result{term(read_reals(a, range), read_reals(b, range))};
    const Reals errors = (rounded(dtype, result.values) - result.values).abs();
    result.errors = (errors > 0).select(errors, 0);
    return result;
  };
  return {sum_of_terms(dtype, {}, a.count(), reduction == "mean" ? Scaling::mean : Scaling::none,
                       terms)};
}

// Reduces terms that have bounds of their own. A mean is over their total weight.
Outputs reduced(const Call& call, const Output& terms, Estimate weight) {
  if (reduction_of(call) == "none") return {with_free_zero_sign(terms)};
  const Dtype dtype = terms.dtype;
  return {
      by_element(dtype, {}, [=, is_mean = reduction_of(call) == "mean"](std::int64_t /*index*/) {
        Total total(dtype);
        for_each_chunk({0, element_count(terms.shape)}, block_size, [&](Range range) {
          Reals value(range.count);
          Reals bound = Reals::Zero(range.count);
          terms.estimate(range, as_span(value), as_span(bound));
          const Reals stored =
              (rounded(dtype, value + bound) - value).max(value - rounded(dtype, value - bound));
          for (std::int64_t i = 0; i < range.count; ++i)
            total.add(Estimate{value[i], stored[i] > bound[i] ? stored[i] : bound[i]});
        });
        if (!is_mean) return total.estimate();
        if (weight.bound == 0) return total.mean(weight.value);
        const auto quotient = [](auto sum, auto by) { return either(sum / by, sum * (1 / by)); };
        return evaluate(dtype, quotient, total.estimate(), weight);
      })};
}

template <std::size_t arity, class Term>
Outputs formula_loss(const Call& call, const std::vector<double>& constants, Term term) {
  const std::vector<Tensor> inputs = promoted_inputs(call);
  return reduced(call, map_formula<arity>(inputs, constants, term),
                 {static_cast<double>(inputs.front().count())});
}

Outputs smooth_l1(const Call& call) {
  require(call.real("beta") >= 0, "beta is negative");
  return formula_loss<3>(call, {call.real("beta")}, [](auto a, auto b, auto beta) {
    const auto distance = abs(a - b);
    return beta.exact() == 0 ? distance
                             : if_greater(beta, distance, 0.5 * distance * distance / beta,
                                          distance - 0.5 * beta);
  });
}

// PyTorch keeps each logarithm above -100, and computes log(1 - p) either way.
Outputs binary_cross_entropy(const Call& call) {
  return formula_loss<2>(call, {}, [](auto p, auto y) {
    if (!(p.exact() >= 0 && p.exact() <= 1 && y.exact() >= 0 && y.exact() <= 1))
      return p.unbounded();
    return -(y * max(log(p), -100) + (1 - y) * either(max(log1p(-p), -100), max(log(1 - p), -100)));
  });
}

Outputs binary_cross_entropy_with_logits(const Call& call) {
  return formula_loss<2>(call, {}, [](auto x, auto y) {
    if (std::isinf(x.exact()) || std::isinf(y.exact())) return x.unbounded();
    const auto tail = log1p(exp(-abs(x)));
    return either(max(x, 0) - x * y + tail, (1 - y) * x - (min(x, 0) - tail));
  });
}

Outputs cross_entropy(const Call& call) {
  const Tensor& x = call.input(0);
  require(x.rank() > 0, "the logits need an axis");
  const Lines lines(x, x.rank() > 1 ? 1 : 0);
  Shape shape = x.shape();
  shape.erase(shape.begin() + (x.rank() > 1 ? 1 : 0));
  require(call.input(1).shape() == shape, "the target must have the shape {}", bracketed(shape));
  const Words classes = read_words(call.input(1), {0, element_count(shape)});
  const auto ignored = call.get<std::int64_t>("ignore_index");
  require((classes == ignored || (classes >= 0 && classes < lines.length())).all(),
          "a class is out of range");
  const double smoothing = call.real("label_smoothing");
  require(smoothing >= 0 && smoothing <= 1, "label_smoothing must be from 0 to 1");
  const Dtype dtype = x.dtype();
  const Values weights = values_of(call, 2, {lines.length()});
  const bool is_added = smoothing != 0 || reduction_of(call) != "none";

  const Output terms = by_element(dtype, shape, [=](std::int64_t line) {
    if (classes[line] == ignored) return Estimate{0};
    const Reals logits = lines.reals(line);
    const Exponentials exponentials(dtype, logits);
    const auto surprise = [&](std::int64_t at) {
      const auto [value, bound] = exponentials.log_probability(logits[at]);
      const Estimate plain{-value, bound};
      if (!weights) return plain;
      const double weight = (*weights)[at];
      const Estimate product = evaluate(dtype, std::multiplies(), plain, Estimate{weight});
      // With FMA, a product that would overflow is added without ever being an infinity.
      const bool overflows =
          std::isinf(product.value) && std::isfinite(value) && std::isfinite(weight);
      return overflows && is_added ? any_value : product;
    };
    if (smoothing == 0) return surprise(classes[line]);
    Total all(dtype);
    for (std::int64_t at = 0; at < logits.size(); ++at) all.add(surprise(at));
    const auto mix = [](auto own, auto mean, auto share) {
      return (1 - share) * own + share * mean;
    };
    return evaluate(dtype, mix, surprise(classes[line]),
                    all.mean(static_cast<double>(logits.size())), Estimate{smoothing});
  });
  Total weight(dtype);
  for (const Word one : classes) {
    if (one != ignored) weight.add(weights ? (*weights)[one] : 1.0);
  }
  return reduced(call, terms, weight.estimate());
}

Forms cross_entropy_forms(const Shape& shape) {
  Shape targets = shape;
  const std::int64_t classes = shape.empty() ? 1 : shape[shape.size() > 1 ? 1 : 0];
  if (!shape.empty()) targets.erase(targets.begin() + (shape.size() > 1 ? 1 : 0));
  const auto form = [&](const char* attributes, std::int64_t lowest) {
    return Form{.attributes = attributes,
                .inputs = {{shape},
                           {targets, fmt::format("integers({},{})", lowest,
                                                 std::max(classes - 1, lowest))}}};
  };
  const auto weighted = [&](const char* attributes, const char* fill) {
    Form made = form(attributes, -1);
    made.inputs.push_back({{classes}, fill});
    return made;
  };
  return {form("", 0),
          form("reduction=none", 0),
          form("reduction=sum", 0),
          form("ignore_index=-1", -1),
          form("label_smoothing=0.1", 0),
          weighted("ignore_index=-1", "unit"),
          weighted("reduction=none, ignore_index=-1, label_smoothing=0.3", "integers(1,9)"),
          form("", classes)};
}

Forms loss_forms(const Shape& shape) {
  Forms forms{{""}, {"reduction=sum"}, {"reduction=none"}};
  if (shape.empty()) forms.push_back({"reduction=average"});
  return forms;
}

}  // namespace

Ops loss_ops() {
  const Parameter reduction{"reduction", Kind::word, std::string("mean")};
  const auto pairwise = [&](std::string_view name, std::string_view summary,
                            Outputs (*define)(const Call&), bool is_costly = true) {
    return Op{name,
              summary,
              {{"input"}, {"target"}},
              {reduction},
              Domain::floats,
              {.broadcasts = true, .accumulates = true, .is_costly = is_costly},
              define,
              loss_forms};
  };
  Op smooth =
      pairwise("smooth_l1_loss", "l1_loss, but quadratic within beta of the target", smooth_l1);
  smooth.parameters.push_back({"beta", Kind::number, std::int64_t{1}});
  smooth.forms = [](const Shape& shape) {
    Forms forms = loss_forms(shape);
    forms.insert(forms.end(), {{"beta=0.3, reduction=none"}, {"beta=0"}});
    return forms;
  };
  Op binary =
      pairwise("binary_cross_entropy", "the log loss of probabilities; undefined outside [0, 1]",
               binary_cross_entropy);
  for (Operand& operand : binary.operands) operand.fills = {"unit", "unit", "integers(0,1)"};
  return {pairwise(
              "l1_loss", "abs(input - target), reduced by none, mean or sum",
              [](const Call& call) {
                return loss(call, [](const Reals& a, const Reals& b) { return (a - b).abs(); });
              },
              false),
          pairwise("mse_loss", "the square of input - target, reduced likewise",
                   [](const Call& call) {
                     return formula_loss<2>(call, {},
                                            [](auto a, auto b) { return (a - b) * (a - b); });
                   }),
          smooth,
          binary,
          pairwise("binary_cross_entropy_with_logits",
                   "the log loss of sigmoid(input), without overflow",
                   binary_cross_entropy_with_logits),
          layer("cross_entropy",
                "minus log_softmax along axis 1 at each target class that is not ignored, times "
                "that class's weight",
                {{.name = "input", .fills = {"random", "offset"}},
                 {"target", Operand::Role::index},
                 optional_operand("weight")},
                {reduction,
                 {"ignore_index", Kind::integer, std::int64_t{-100}},
                 {"label_smoothing", Kind::number, std::int64_t{0}}},
                cross_entropy, cross_entropy_forms)};
}

}  // namespace lockstep::reference
