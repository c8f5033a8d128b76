#include "corpus/suites/fitter.hpp"

#include <algorithm>

#include "corpus/editing/tensors.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/suites/preview.hpp"

namespace lockstep::corpus {
namespace {

// These keep a run to seconds. A composed op's reference takes some 30 times as long.
constexpr double largest_work = 1 << 23;
constexpr double all_drawn_work = 1 << 28;
constexpr double composed_cost = 32;

// The reference judges larger cases only as they run.
constexpr double largest_previewed_work = 4096;

std::int64_t small_size(Chooser& chooser) { return chooser.among(std::array{1, 2, 3, 5}); }

// A few of its smallest steps, the neighbourhood of a power of two, or its limit.
std::int64_t edge_of(const Size& size, double room, Chooser& chooser) {
  const auto most = static_cast<std::int64_t>(std::max(room, 1.0));
  const std::size_t kind = chooser.below(8);
  if (kind == 0 && size.highest < max_elements) return size.from(size.highest);
  if (!size.choices.empty()) return size.from(chooser.among(size.choices));
  const auto steps = static_cast<std::int64_t>(chooser.below(9));
  const std::int64_t wanted =
      kind < 4 ? size.from(1) + steps * size.multiple
               : (std::int64_t{16} << chooser.below(10)) + (steps % 3 - 1) * size.multiple;
  return size.from(
      std::max<std::int64_t>(wanted <= most ? wanted : most - wanted % (most / 2 + 1), 1));
}

void refill(TensorSpec& input) {
  const bool is_too_long = input.fill->name == "offset" && !input.shape.empty() &&
                           input.shape.back() > longest_offset_row;
  if (!is_too_long && !find_fill_problem(input)) return;
  input.fill = &fill_kinds().front();
  input.fill_arguments.clear();
}

}  // namespace

double Fitter::Extents::work() const {
  double product = 1;
  for (const Shape* list : {&leading, &sizes}) {
    for (const std::int64_t size : *list)
      product *= static_cast<double>(std::max<std::int64_t>(size, 1));
  }
  return product;
}

Fitter::Fitter(const Declaration& declared) : declared_(declared) {
  Extents least;
  for (const Size& size : declared.sizes) least.sizes.push_back(size.from(1));
  least_work_ = least.work();
}

Shape Fitter::ranked(Shape leading, std::size_t named_axes, Chooser& chooser) const {
  const std::vector<std::int64_t>& ranks = declared_.ranks;
  if (ranks.empty() || std::ranges::count(ranks, leading.size() + named_axes) > 0) return leading;
  const std::int64_t wanted =
      std::max<std::int64_t>(chooser.among(ranks) - static_cast<std::int64_t>(named_axes), 0);
  while (std::ssize(leading) < wanted) leading.insert(leading.begin(), small_size(chooser));
  while (std::ssize(leading) > wanted) {
    if (leading.size() > 1) leading[1] *= leading[0];
    leading.erase(leading.begin());
  }
  return leading;
}

// Axes are paired from the last. Those that a pattern has no place for go into its first.
Fitter::Extents Fitter::nearest(std::span<const TensorSpec> inputs, Chooser& chooser) const {
  std::optional<Shape> leading;
  Shape sizes(declared_.sizes.size(), -1);
  for (std::size_t i = 0; i < std::min(inputs.size(), patterns_.size()); ++i) {
    const OperandPattern& pattern = patterns_[i];
    Shape shape = inputs[i].shape;
    while (shape.size() < pattern.axes.size()) shape.insert(shape.begin(), small_size(chooser));
    const Shape extra(shape.begin(), shape.end() - std::ssize(pattern.axes));
    if (pattern.has_leading_axes && !leading)
      leading = i == 0 ? ranked(extra, pattern.axes.size(), chooser) : extra;
    for (std::size_t k = 0; k < pattern.axes.size(); ++k) {
      const auto& [factor, size] = pattern.axes[k];
      const std::int64_t merged = k == 0 && !pattern.has_leading_axes ? element_count(extra) : 1;
      if (size && sizes[*size] < 0)
        sizes[*size] = (shape[extra.size() + k] * merged + factor - 1) / factor;
    }
  }
  for (std::size_t i = 0; i < sizes.size(); ++i)
    sizes[i] = declared_.sizes[i].from(sizes[i] < 0 ? small_size(chooser) : sizes[i]);
  return {leading.value_or(Shape()), sizes};
}

// The sizes take turns at being large, and share an amount of work.
Fitter::Extents Fitter::drawn(const Shape& leading, Chooser& chooser) const {
  Extents extents{leading, {}};
  for (std::int64_t& size : extents.leading) size = 1 + size % 3;
  for (const Size& size : declared_.sizes) extents.sizes.push_back(size.from(1));
  const double allowance =
      std::max<double>(chooser.among(std::array{1 << 9, 1 << 12, 1 << 15}), 6 * least_work_);
  const std::size_t first = chooser.below(extents.sizes.size());
  for (std::size_t turn = 0; turn < extents.sizes.size(); ++turn) {
    const std::size_t i = (first + turn) % extents.sizes.size();
    const double room = allowance / extents.work() * static_cast<double>(extents.sizes[i]);
    extents.sizes[i] = edge_of(declared_.sizes[i], room, chooser);
  }
  return extents;
}

void Fitter::reshape(std::vector<TensorSpec>& inputs, const Extents& extents) const {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const OperandPattern& pattern = patterns_[i];
    if (pattern.has_shape) inputs[i].shape = pattern.has_leading_axes ? extents.leading : Shape();
    for (const auto& [factor, size] : pattern.axes)
      inputs[i].shape.push_back(factor * (size ? extents.sizes[*size] : 1));
    if (!pattern.below) continue;
    set_fill(inputs[i], "integers",
             {0, std::max<std::int64_t>(extents.sizes[*pattern.below] - 1, 0)});
  }
}

void Fitter::retype(std::vector<TensorSpec>& inputs, Step& step, Chooser& chooser) const {
  const std::vector<Dtype> taken =
      declared_.dtypes.empty() ? dtypes_of(*step.op) : declared_.dtypes;
  const auto within = [&](Dtype dtype) {
    return std::ranges::count(taken, dtype) > 0 ? dtype : chooser.among(taken);
  };
  std::optional<Dtype> common;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Dtype& dtype = inputs[i].dtype;
    if (declared_.follows_dtypes(i))
      common = dtype = common && !declared_.promotes ? *common : within(dtype);
    dtype = patterns_[i].dtype.value_or(dtype);
  }
  for (std::size_t i = 0; i < step.attributes.size(); ++i) {
    auto* result = std::get_if<Dtype>(&step.attributes[i]);
    if (result != nullptr && inputs.empty()) *result = within(*result);
    if (i < declared_.fixed.size())
      step.attributes[i] = declared_.fixed[i].value_or(step.attributes[i]);
  }
}

void Fitter::place(TensorSpec& input, Chooser& chooser) const {
  if (input.layout_argument >= std::ssize(input.shape)) input.layout_argument = 0;
  for (int attempt = 0; attempt < 8; ++attempt) {
    // As little aligned as the declaration allows.
    const std::int64_t offset = declared_.alignment / size_of(input.dtype);
    if (input.layout->argument == LayoutKind::Argument::offset)
      input.layout_argument = offset > 1 ? offset : 0;
    if (declared_.admits_placement(input)) return;
    input.layout =
        declared_.layouts.empty() ? &layout_kinds().front() : chooser.among(declared_.layouts);
    input.layout_argument = 0;
  }
}

Fitter::Extents Fitter::choose_extents(const Step& stock, bool draws, Chooser& chooser) const {
  const Extents extents = nearest(specs_of(stock), chooser);
  return draws ? drawn(extents.leading, chooser) : extents;
}

std::optional<Step> Fitter::moved(const Step& stock, const Extents& extents, double most_work,
                                  Chooser& chooser) const {
  if (extents.work() > std::max(most_work, 8 * least_work_)) return std::nullopt;
  std::vector<TensorSpec> inputs = specs_of(stock);
  // An optional operand that the stock case lacks is like its first.
  if (!inputs.empty()) inputs.resize(patterns_.size(), TensorSpec(inputs.front()));
  Step step = stock;
  reshape(inputs, extents);
  retype(inputs, step, chooser);
  step.arguments.clear();
  for (TensorSpec& input : inputs) {
    if (!is_within_limits(input.shape)) return std::nullopt;
    place(input, chooser);
    refill(input);
    input.seed = std::ssize(step.arguments);
    step.arguments.emplace_back(input);
  }
  if (declared_.exclusion(inputs, step.attributes) != nullptr) return std::nullopt;
  return step;
}

bool Fitter::try_once(const Step& stock, bool draws, Chooser& chooser, const TextSink& sink) {
  const Extents extents = choose_extents(stock, draws, chooser);
  const double cost = stock.op->traits.is_composed ? composed_cost : 1;
  const std::optional<Step> step = moved(stock, extents, largest_work / cost, chooser);
  if (!step) return false;
  const Case fitted{{*step}};
  const double work = std::max(extents.work(), static_cast<double>(fitted.element_count())) * cost;
  if ((work <= largest_previewed_work || !has_fitted_) && preview(*step) != Preview::sound)
    return false;
  has_fitted_ = true;
  if (draws) drawn_work_ += extents.work() * cost;
  sink(fitted.text());
  return true;
}

void Fitter::take_patterns(const Step& stock) {
  patterns_ = declared_.operands.value_or(std::vector<OperandPattern>(stock.arguments.size()));
  // Operands of one shape can change their rank together, although no pattern says so.
  const auto shape_of = [](const Argument& argument) {
    return std::get<TensorSpec>(argument).shape;
  };
  if (std::ranges::none_of(patterns_, &OperandPattern::has_shape) &&
      std::ranges::adjacent_find(stock.arguments, std::not_equal_to(), shape_of) ==
          stock.arguments.end()) {
    for (OperandPattern& pattern : patterns_) pattern.has_shape = pattern.has_leading_axes = true;
  }
}

std::optional<Step> Fitter::fit_once(const Step& stock, double most_work, Chooser& chooser) {
  take_patterns(stock);
  const bool draws = !declared_.sizes.empty() && chooser.below(4) == 0;
  const Extents extents = choose_extents(stock, draws, chooser);
  return moved(stock, extents, most_work, chooser);
}

void Fitter::fit(const Step& stock, const TextSink& sink) {
  take_patterns(stock);
  Chooser chooser(Case{{stock}}.text());
  for (const bool draws : {false, true, true}) {
    if (draws && (declared_.sizes.empty() || drawn_work_ > all_drawn_work)) return;
    for (int attempt = 0; attempt < (draws ? 4 : 1) && !try_once(stock, draws, chooser, sink);
         ++attempt) {
    }
  }
}

}  // namespace lockstep::corpus
