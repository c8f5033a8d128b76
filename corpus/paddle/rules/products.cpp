// Rules that turn sums of products over named axes into `matmul`.
#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "corpus/paddle/rules/rule.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::corpus::paddle {
namespace {

// A tensor with a label for each axis.
struct Term {
  Value tensor;
  std::string labels;
};

class Contraction {
 public:
  explicit Contraction(Builder& builder) : builder_(builder) {}

  // Sums the product of the terms over the labels that the output lacks.
  Value of(std::vector<Term> terms, const std::string& output) {
    for (const Term& term : terms) note_sizes(term);
    for (Term& term : terms) term = without_broadcast_axes(term);
    Term total = terms.front();
    for (std::size_t i = 1; i < terms.size(); ++i) {
      std::string needed = output;
      for (const Term& later : std::span(terms).subspan(i + 1)) needed += later.labels;
      total = product(summed(total, needed + terms[i].labels),
                      summed(terms[i], needed + total.labels), needed);
    }
    return arranged(summed(total, output), output);
  }

 private:
  static std::string among(std::string labels, std::string_view set, bool is_in = true) {
    std::erase_if(labels, [&](char c) { return (set.find(c) != std::string::npos) != is_in; });
    return labels;
  }

  Shape sizes(std::string_view labels) {
    Shape shape;
    for (const char label : labels) shape.push_back(sizes_.at(label));
    return reference::checked_shape(shape);
  }

  void note_sizes(const Term& term) {
    for (std::size_t i = 0; const std::int64_t size : builder_.shape(term.tensor)) {
      std::int64_t& known = sizes_.emplace(term.labels[i++], size).first->second;
      reference::require(known == size || known == 1 || size == 1, "the sizes differ");
      if (known == 1) known = size;
    }
  }

  Term without_broadcast_axes(const Term& term) {
    std::string kept;
    for (std::size_t i = 0; const std::int64_t size : builder_.shape(term.tensor)) {
      if (const char label = term.labels[i++]; size == sizes_[label]) kept += label;
    }
    return {builder_.reshape(term.tensor, sizes(kept)), kept};
  }

  static Integers places(const Term& term, std::string_view labels) {
    Integers axes;
    for (const char label : labels)
      axes.push_back(static_cast<std::int64_t>(term.labels.find(label)));
    return axes;
  }

  Value arranged(const Term& term, std::string_view order) {
    return builder_.transpose(term.tensor, places(term, order));
  }

  Term summed(const Term& term, std::string_view needed) {
    const std::string kept = among(term.labels, needed);
    if (kept == term.labels) return term;
    const Value axes = Value::of(places(term, among(term.labels, needed, false)));
    return {builder_.shaped(builder_.call("sum", {term.tensor, named("axis", axes)}), sizes(kept)),
            kept};
  }

  Term product(const Term& a, const Term& b, std::string_view needed) {
    const std::string shared = among(a.labels, b.labels);
    const std::string batch = among(shared, needed);
    const std::string inner = among(shared, needed, false);
    const std::string rows = among(a.labels, shared, false);
    const std::string columns = among(b.labels, shared, false);
    const auto matrices = [&](const std::string& first, const std::string& second) {
      Shape shape{element_count(sizes(first)), element_count(sizes(second))};
      if (!batch.empty()) shape.insert(shape.begin(), element_count(sizes(batch)));
      return shape;
    };
    const Value result = builder_.call(
        "matmul",
        {builder_.reshape(arranged(a, batch + rows + inner), matrices(rows, inner)),
         builder_.reshape(arranged(b, batch + inner + columns), matrices(inner, columns))});
    const std::string labels = batch + rows + columns;
    return {builder_.reshape(builder_.shaped(result, matrices(rows, columns)), sizes(labels)),
            labels};
  }

  Builder& builder_;
  std::map<char, std::int64_t> sizes_;
};

// Labels that no equation uses, and that sort before letters.
std::string own_labels(std::int64_t first, std::int64_t count) {
  std::string labels;
  for (std::int64_t i = 0; i < count; ++i) labels += static_cast<char>(first + i + 1);
  return labels;
}

// TensorDot(x, y, axes): where one list of axes is shorter, it takes the rest of the other.
Value tensor_dot(Builder& builder, const Values& a) {
  a[0].require(is_float(builder.dtype(a[0])));
  Integers left;
  Integers right;
  if (!a[2].is_list()) {
    const std::int64_t count = a[2].integer();
    a[2].require(count >= 0 && count <= builder.rank(a[0]));
    for (std::int64_t i = 0; i < count; ++i) {
      left.push_back(i - count);
      right.push_back(i);
    }
  } else if (a[2].items.empty() || !a[2].items.front().is_list()) {
    left = a[2].integers();
  } else {
    a[2].require(a[2].items.size() <= 2);
    left = a[2].items.front().integers();
    right = a[2].items.back().integers();
  }
  while (left.size() < right.size()) left.push_back(right[left.size()]);
  while (right.size() < left.size()) right.push_back(left[right.size()]);

  const Term x{a[0], own_labels(0, builder.rank(a[0]))};
  Term y{a[1], own_labels(max_rank, builder.rank(a[1]))};
  std::string output = x.labels + y.labels;
  const auto of_y = reference::resolve_axes(right, y.labels.size());
  for (std::size_t i = 0; const std::size_t axis : reference::resolve_axes(left, x.labels.size())) {
    char& label = y.labels[of_y[i++]];
    std::erase(output, std::exchange(label, x.labels[axis]));
    std::erase(output, label);
  }
  return Contraction(builder).of({x, y}, output);
}

// Einsum(equation, operands)
Value einsum(Builder& builder, const Values& a) {
  a[0].require(a[0].is(Value::Kind::text) && !a[1].items.empty());
  std::string equation = a[0].text;
  std::erase(equation, ' ');
  for (char& c : equation) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const std::size_t arrow = std::min(equation.find("->"), equation.size());

  // With the dots spelled out, as that many of the axes that broadcast.
  const auto spelled = [&](std::string labels, std::int64_t dotted) {
    const std::size_t dots = labels.find("...");
    if (dots != std::string::npos) labels.erase(dots, 3);
    a[0].require(
        std::ranges::all_of(labels, [](char c) { return c >= 'a' && c <= 'z'; }) &&
        std::ranges::all_of(labels, [&](char c) { return labels.find(c) == labels.rfind(c); }));
    if (dots == std::string::npos || dotted < 0) return labels;
    return labels.insert(dots, own_labels(max_rank - dotted, dotted));
  };
  std::vector<Term> terms;
  std::int64_t most_dotted = 0;
  std::size_t start = 0;
  for (const Value& x : a[1].items) {
    a[0].require(start <= arrow);
    const std::size_t end = std::min(equation.find(',', start), arrow);
    const std::string labels = equation.substr(start, end - start);
    const std::int64_t dotted = builder.rank(x) - std::ssize(spelled(labels, 0));
    terms.push_back({x, spelled(labels, dotted)});
    a[0].require(std::ssize(terms.back().labels) == builder.rank(x));
    x.require(is_float(builder.dtype(x)));
    most_dotted = std::max(most_dotted, dotted);
    start = end + 1;
  }
  a[0].require(start == arrow + 1);

  std::string output = "...";
  for (char c = 'a'; c <= 'z'; ++c) {
    if (std::ranges::count(equation, c) == 1) output += c;
  }
  if (arrow < equation.size()) output = equation.substr(arrow + 2);
  for (const char c : spelled(output, 0)) a[0].require(equation.find(c) < arrow);
  return Contraction(builder).of(terms, spelled(output, most_dotted));
}

// Inner(x, y): over the last axis of each, unless one has no axes.
Value inner(Builder& builder, const Values& a) {
  if (builder.rank(a[0]) == 0 || builder.rank(a[1]) == 0) return builder.call("multiply", a);
  reference::require(builder.size(a[0], -1) == builder.size(a[1], -1), "the sizes differ");
  const Value last = Value::of(Integers{-1});
  return tensor_dot(builder, {a[0], a[1], Value::of(Values{last, last})});
}

// Kron(x, y)
Value kron(Builder& builder, const Values& a) {
  Shape left = builder.shape(a[0]);
  Shape right = builder.shape(a[1]);
  const std::size_t rank = std::max(left.size(), right.size());
  left.insert(left.begin(), rank - left.size(), 1);
  right.insert(right.begin(), rank - right.size(), 1);
  Shape outer;
  Shape within;
  Shape shape;
  for (std::size_t i = 0; i < rank; ++i) {
    outer.insert(outer.end(), {left[i], 1});
    within.insert(within.end(), {1, right[i]});
    shape.push_back(element_count(reference::checked_shape({left[i], right[i]})));
  }
  return builder.reshape(
      builder.call("multiply", {builder.reshape(a[0], outer), builder.reshape(a[1], within)}),
      shape);
}

}  // namespace

Rules product_rules() {
  return {{"TensorDot", tensor_dot}, {"Einsum", einsum}, {"Inner", inner}, {"Kron", kron}};
}

}  // namespace lockstep::corpus::paddle
