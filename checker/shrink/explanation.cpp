#include "checker/shrink/explanation.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "corpus/editing/dimensions.hpp"
#include "corpus/editing/tensors.hpp"
#include "corpus/inputs/layout.hpp"

namespace lockstep::checker {
namespace {

using corpus::Case;
using corpus::TensorSpec;
using Words = std::vector<std::string>;

// As in "1,025".
std::string grouped(std::int64_t number) {
  std::string text = fmt::to_string(number);
  for (std::ptrdiff_t at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(at, ",");
  return text;
}

// As in "a, b or c".
std::string listed(const Words& words, std::string_view last_link) {
  if (words.size() == 1) return words.front();
  return fmt::format("{} {} {}", fmt::join(words.begin(), words.end() - 1, ", "), last_link,
                     words.back());
}

// The variants of one thing that were seen to fail alike, and those seen to pass.
struct Tally {
  Words failing;
  Words passing;

  void add(std::string_view variant, Outcome outcome) {
    if (outcome == Outcome::fails) failing.emplace_back(variant);
    if (outcome == Outcome::passes) passing.emplace_back(variant);
  }
};

class Explainer {
 public:
  Explainer(Search& search, Words& notes) : search_(search), notes_(notes), best_(search.best()) {
    for (const corpus::Buffer& buffer : best_.buffers) names_.push_back(buffer.name);
    for (const corpus::Step& step : best_.steps) {
      for (std::size_t i = 0; i < step.arguments.size(); ++i) {
        if (std::holds_alternative<TensorSpec>(step.arguments[i]))
          names_.push_back(operand_name(step, i));
      }
    }
  }

  void explain() {
    explain_sizes();
    for (std::size_t i = 0; i < names_.size(); ++i) explain_layout(i);
    explain_attributes();
    for (std::size_t i = 0; i < names_.size(); ++i) explain_values(i);
    explain_dtype();
  }

 private:
  [[nodiscard]] std::string operand_name(const corpus::Step& step, std::size_t position) const {
    const reference::Operand& operand = step.op->operand(position);
    const bool is_repeated = operand.count == reference::Operand::Count::repeated;
    return (best_.steps.size() > 1 ? fmt::format("{}'s ", step.op->name) : "") +
           (is_repeated ? fmt::format("operand {}", position) : std::string(operand.name));
  }

  TensorSpec& tensor(std::size_t position) { return *corpus::tensors_of(best_)[position]; }

  Outcome observe(std::size_t position, const std::function<void(TensorSpec&)>& edit) {
    Case edited = best_;
    edit(*corpus::tensors_of(edited)[position]);
    return search_.observe(edited);
  }

  void explain_sizes() {
    std::vector<corpus::Dimension> dimensions = corpus::dimensions_of(best_);
    std::ranges::stable_sort(dimensions, {}, [](const corpus::Dimension& dimension) {
      return std::pair(-dimension.size, dimension.axes.size());
    });
    std::vector<corpus::Dimension::Axis> told;
    for (const corpus::Dimension& dimension : dimensions) {
      if (std::ranges::find_first_of(told, dimension.axes) == told.end() && explain_size(dimension))
        told.insert(told.end(), dimension.axes.begin(), dimension.axes.end());
    }
    Case with_axes = best_;
    for (TensorSpec* scalar : corpus::tensors_of(with_axes)) {
      if (!scalar->shape.empty()) return;
      scalar->shape = {1};
    }
    if (!names_.empty() && search_.observe(with_axes) == Outcome::passes)
      notes_.emplace_back("fails without axes, and passes with shape [1]");
  }

  // Tells whether the dimension can change at all.
  bool explain_size(const corpus::Dimension& dimension) {
    const std::int64_t size = dimension.size;
    const auto observe_size = [&](std::int64_t other) {
      return search_.observe(corpus::resized(best_, dimension, other));
    };
    // A declaration may admit only multiples.
    std::int64_t step = 1;
    while (step < size && size % (2 * step) == 0 && observe_size(size - step) == Outcome::inapt)
      step *= 2;
    Tally smaller;
    if (size > 1) smaller.add(grouped(size - step), observe_size(size - step));
    Tally larger;
    for (const std::int64_t other : {size + step, 2 * (size + step)})
      larger.add(grouped(other), observe_size(other));

    const auto [position, axis] = dimension.axes.front();
    const std::string amount = fmt::format("{} element{}", grouped(size), size == 1 ? "" : "s");
    const std::string place = tensor(position).shape.size() > 1
                                  ? fmt::format(" on axis {} of {}", axis, names_[position])
                              : names_.size() > 1 ? " in " + names_[position]
                                                  : "";
    if (!smaller.passing.empty() && larger.failing.size() == 2) {
      notes_.push_back(fmt::format("fails from {} up{}: {} passes, and {} fail too", amount, place,
                                   smaller.passing.front(), listed(larger.failing, "and")));
      return true;
    }
    Words passing = smaller.passing;
    passing.insert(passing.end(), larger.passing.begin(), larger.passing.end());
    // Or else an empty tensor would look like the cause.
    if (size == 0 && larger.failing.size() == 2) {
      notes_.push_back(
          fmt::format("fails with {} elements{} too", listed(larger.failing, "and"), place));
    }
    if (passing.empty()) return !larger.failing.empty();
    notes_.push_back(
        fmt::format("fails with {}{}, and passes with {}", amount, place, listed(passing, "or")));
    return true;
  }

  void explain_layout(std::size_t position) {
    const corpus::LayoutKind* own = tensor(position).layout;
    if (own == &corpus::layout_kinds().front()) return;
    Tally layouts{{std::string(own->name)}};
    bool is_all_told = true;
    for (const corpus::LayoutKind& layout : corpus::layout_kinds()) {
      if (&layout == own) continue;
      const Outcome outcome =
          observe(position, [&](TensorSpec& it) { corpus::set_layout(it, layout); });
      layouts.add(layout.name, outcome);
      is_all_told = is_all_told && outcome >= Outcome::passes;
    }
    if (layouts.passing.empty()) return;
    const std::string when =
        fmt::format("when {} is {}", names_[position], listed(layouts.failing, "or"));
    notes_.push_back(is_all_told ? "fails only " + when
                                 : fmt::format("fails {}, and passes when it is {}", when,
                                               listed(layouts.passing, "or")));
  }

  void explain_attributes() {
    for (std::size_t at = 0; at < best_.steps.size(); ++at) {
      const corpus::Step& step = best_.steps[at];
      for (std::size_t i = 0; i < step.attributes.size(); ++i) {
        const reference::Parameter& parameter = step.op->parameters[i];
        if (!parameter.fallback || step.attributes[i] == parameter.fallback) continue;
        Case edited = best_;
        edited.steps[at].attributes[i] = *parameter.fallback;
        if (search_.observe(edited) != Outcome::passes) continue;
        notes_.push_back(fmt::format("fails with {0}={1}, and passes with {0}={2}", parameter.name,
                                     corpus::value_text(step.attributes[i]),
                                     corpus::value_text(*parameter.fallback)));
      }
    }
  }

  void explain_values(std::size_t position) {
    const std::string_view own = tensor(position).fill->name;
    if (own == "zeros" || element_count(tensor(position).shape) == 0) return;
    Tally fills;
    for (const char* fill : {"zeros", "ones"}) {
      if (fill != own)
        fills.add(fill, observe(position, [&](TensorSpec& it) { corpus::set_fill(it, fill); }));
    }
    if (fills.passing.empty()) return;
    notes_.push_back(
        fmt::format("passes when {} is all {}", names_[position], listed(fills.passing, "or")));
  }

  void explain_dtype() {
    const std::vector<Dtype> stated = best_.steps.front().stated_dtypes();
    if (stated.empty()) return;
    const Dtype own = stated.front();
    Tally tally{{std::string(name(own))}};
    for (const DtypeInfo& other : dtypes) {
      Case edited = best_;
      for (TensorSpec* it : corpus::tensors_of(edited)) {
        if (it->dtype == own && !it->file) it->dtype = other.dtype;
      }
      if (edited.text() != best_.text()) tally.add(other.name, search_.observe(edited));
    }
    if (tally.passing.empty()) return;
    notes_.push_back(fmt::format("fails in {}, and passes in {}", listed(tally.failing, "and"),
                                 listed(tally.passing, "and")));
  }

  Search& search_;
  Words& notes_;
  Case best_;
  Words names_;  // of each of its tensors
};

}  // namespace

void explain(Search& search, std::vector<std::string>& notes) {
  Explainer(search, notes).explain();
}

}  // namespace lockstep::checker
