#include "corpus/fuzz/fuzzer.hpp"

#include <algorithm>

#include "corpus/editing/dimensions.hpp"
#include "corpus/editing/tensors.hpp"
#include "corpus/fuzz/draws.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/suites/fitter.hpp"

namespace lockstep::corpus {
namespace {

using reference::Op;

constexpr int max_attempts = 2000;
constexpr std::size_t most_steps = 4;

// Most cases are small enough that a million take minutes. A few span many blocks.
constexpr std::int64_t small = 300;
constexpr std::int64_t medium = 4200;
constexpr std::int64_t large = 70'000;

std::int64_t draw_allowance(const Op& op, Chooser& chooser) {
  if (op.traits.is_composed) return one_in(20, chooser) ? medium / 4 : small / 4;
  if (!op.traits.is_costly && one_in(200, chooser)) return large;
  return one_in(10, chooser) ? medium : small;
}

// Whether the call is valid, and its outputs not far larger than its inputs.
bool is_usable(const Step& step, const NamedValues& named = {}) {
  std::int64_t allowance = medium;
  for (const Argument& argument : step.arguments) {
    const auto* tensor = std::get_if<TensorSpec>(&argument);
    if (tensor != nullptr && find_fill_problem(*tensor)) return false;
    allowance +=
        4 * element_count(tensor != nullptr ? tensor->shape
                                            : named.at(std::get<std::string>(argument)).shape());
  }
  const std::optional<reference::Outputs> outputs = outputs_of(step, named);
  if (!outputs) return false;
  for (const reference::Output& output : *outputs) allowance -= 16 + element_count(output.shape);
  return allowance >= 0;
}

void change_attribute(Step& step, Chooser& chooser) {
  if (step.attributes.empty()) return;
  const Shape shape = step.arguments.empty() ? Shape{9, 40} : specs_of(step).front().shape;
  do {
    const std::size_t i = chooser.below(step.attributes.size());
    step.attributes[i] = draw_attribute(step.op->parameters[i], step.attributes[i], shape, chooser);
  } while (one_in(3, chooser));
}

void change_size(Step& step, Chooser& chooser) {
  const Case whole{{step}};
  const std::vector<Dimension> dimensions = dimensions_of(whole);
  if (dimensions.empty()) return;
  const Dimension dimension = chooser.among(dimensions);
  const auto changed = resized(whole, dimension, draw_size(2 * dimension.size + 16, chooser));
  if (changed && changed->element_count() <= 2 * whole.element_count() + small)
    step = changed->steps.front();
}

// One operand comes to broadcast, or to have a dtype of its own.
void change_operand(Step& step, Chooser& chooser) {
  if (step.arguments.size() < 2) return change_attribute(step, chooser);
  auto& tensor = std::get<TensorSpec>(step.arguments[chooser.below(step.arguments.size())]);
  if (one_in(3, chooser)) {
    tensor.dtype = chooser.among(dtypes).dtype;
    return;
  }
  tensor.shape.erase(tensor.shape.begin(),
                     tensor.shape.begin() + draw_between(0, std::ssize(tensor.shape), chooser) / 2);
  for (std::int64_t& size : tensor.shape) size = one_in(2, chooser) ? 1 : size;
  if (tensor.layout_argument >= std::ssize(tensor.shape)) tensor.layout_argument = 0;
}

void change_memory(Step& step, Chooser& chooser) {
  if (step.arguments.empty()) return;
  draw_layout(std::get<TensorSpec>(step.arguments[chooser.below(step.arguments.size())]), chooser);
}

void change_values(Step& step, Chooser& chooser) {
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    if (!holds_indices(step, i) && !one_in(3, chooser))
      draw_fill(std::get<TensorSpec>(step.arguments[i]), chooser);
  }
}

constexpr std::array changes{change_attribute, change_attribute, change_size,  change_operand,
                             change_memory,    change_values,    change_values};

// Gives one of the step's tensors a name, as a model's weights have.
void add_buffer(Case& program, Chooser& chooser) {
  std::vector<Argument>& arguments = program.steps.back().arguments;
  Argument& argument = arguments[chooser.below(arguments.size())];
  if (!std::holds_alternative<TensorSpec>(argument)) return;
  program.buffers.push_back({"w", std::get<TensorSpec>(argument)});
  argument = "w";
}

}  // namespace

Fuzzer::Fuzzer(const Catalog& catalog, std::span<const std::string> ops,
               std::span<const std::string> dtype_names, std::int64_t seed)
    : seed_(seed) {
  for (const DtypeInfo& entry : dtypes) {
    if (dtype_names.empty() || std::ranges::count(dtype_names, entry.name) > 0)
      wanted_dtypes_.push_back(entry.dtype);
  }
  std::vector<std::string_view> used;
  for (std::size_t position = 0; const Declaration& declared : catalog.declarations()) {
    if (std::ranges::count(catalog.positions_of(*declared.op), position++) == 0) continue;
    if (!ops.empty() && std::ranges::count(ops, declared.op->name) == 0) continue;
    Choice choice{&declared, declared.dtypes.empty() ? dtypes_of(*declared.op) : declared.dtypes};
    std::erase_if(choice.dtypes,
                  [&](Dtype dtype) { return std::ranges::count(wanted_dtypes_, dtype) == 0; });
    if (choice.dtypes.empty()) continue;
    used.push_back(declared.op->name);
    for (const Dtype dtype : choice.dtypes) used.push_back(name(dtype));
    choices_.push_back(std::move(choice));
  }
  for (const auto& [option, names] : {std::pair("--op", ops), {"--dtype", dtype_names}}) {
    for (const std::string& name : names) {
      if (std::ranges::count(used, name) > 0) continue;
      throw std::runtime_error(
          fmt::format("{} {} matches no case that the target declares", option, name));
    }
  }
}

std::optional<Step> Fuzzer::draw_step(const Declaration& declared, const Shape& shape, Dtype dtype,
                                      Chooser& chooser) const {
  const Op& op = *declared.op;
  Draft draft(op, shape, chooser.among(forms_of(op, shape)), chooser);
  draft.set_dtype(dtype);
  Step step = draft.step();
  const auto is_declared = [&](const Step& call) {
    return declared.exclusion(specs_of(call), call.attributes) == nullptr;
  };
  if (declared.is_narrow && (op.traits.is_composed || !is_declared(step))) {
    const auto most_work = static_cast<double>(4 * draw_allowance(op, chooser));
    const std::optional<Step> fitted = Fitter(declared).fit_once(step, most_work, chooser);
    if (!fitted) return std::nullopt;
    step = *fitted;
  }
  // Before the check, since the values can decide whether a call is valid.
  for (Argument& argument : step.arguments)
    std::get<TensorSpec>(argument).seed = draw_between(0, 999'999, chooser);
  const auto suits = [&](const Step& call) {
    const std::vector<Dtype> stated = call.stated_dtypes();
    const bool is_wanted =
        stated.empty() || std::ranges::find_first_of(stated, wanted_dtypes_) != stated.end();
    return is_wanted && is_declared(call) && (op.traits.is_composed || is_usable(call));
  };
  if (!suits(step)) return std::nullopt;
  for (std::size_t left = chooser.below(6); left > 0; --left) {
    Step changed = step;
    chooser.among(changes)(changed, chooser);
    if (suits(changed)) step = std::move(changed);
  }
  // Such an op's reference does all its work when asked, so it is asked only once.
  return !op.traits.is_composed || is_usable(step) ? std::optional(step) : std::nullopt;
}

// Adds a step that reads an output of the last one, if a few tries find one.
bool Fuzzer::extend(Case& program, Chooser& chooser) const {
  Case longer = program;
  const std::size_t last = longer.steps.size() - 1;
  const auto before = values_before(longer, last, medium);
  const auto outputs = before ? outputs_of(longer.steps[last], *before) : std::nullopt;
  if (!outputs || outputs->empty() || outputs->size() > 4) return false;
  std::vector<std::string>& names = longer.steps[last].names;
  while (names.size() < outputs->size())
    names.push_back(fmt::format("{}{}", static_cast<char>('a' + names.size()), last + 1));
  const auto named = values_before(longer, last + 1, medium);
  if (!named) return false;

  for (int attempt = 0; attempt < 8; ++attempt) {
    const std::string name = chooser.among(names);
    const reference::Tensor& value = named->at(name);
    const Choice& choice = choices_[chooser.below(choices_.size())];
    if (std::ranges::count(choice.dtypes, value.dtype()) == 0) continue;
    std::optional<Step> step = draw_step(*choice.declared, value.shape(), value.dtype(), chooser);
    if (!step) continue;
    std::vector<TensorSpec> specs = specs_of(*step);
    const auto place = std::ranges::find_if(specs, [&](const TensorSpec& tensor) {
      return tensor.dtype == value.dtype() && tensor.shape == value.shape();
    });
    if (place == specs.end()) continue;
    if (holds_indices(*step, place - specs.begin()) &&
        std::ranges::any_of(all_words(value), [](Word word) { return word > medium; }))
      continue;
    *place = plain_tensor(value.dtype(), value.shape());
    step->arguments[place - specs.begin()] = name;
    if (choice.declared->exclusion(specs, step->attributes) != nullptr || !is_usable(*step, *named))
      continue;
    longer.steps.push_back(*step);
    program = std::move(longer);
    return true;
  }
  return false;
}

Case Fuzzer::draw(std::int64_t index) const {
  Chooser chooser(fmt::format("fuzz {} {}", seed_, index));
  const Choice* choice = nullptr;
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    // An op whose calls are often invalid must still get its share.
    if (attempt % 16 == 0) choice = &choices_[chooser.below(choices_.size())];
    const Shape shape = draw_shape(draw_allowance(*choice->declared->op, chooser), chooser);
    const Dtype dtype = chooser.among(choice->dtypes);
    const std::optional<Step> step = draw_step(*choice->declared, shape, dtype, chooser);
    if (!step) continue;
    Case drawn{{*step}};
    if (!one_in(10, chooser)) return drawn;
    while (extend(drawn, chooser) && drawn.steps.size() < most_steps && one_in(2, chooser)) {
    }
    if (drawn.steps.size() > 1 && one_in(4, chooser)) add_buffer(drawn, chooser);
    return drawn;
  }
  throw std::runtime_error(fmt::format(
      "no valid random case fits the declaration of {}: check that its shapes, dtypes and "
      "attributes make a valid call",
      choice->declared->op->name));
}

}  // namespace lockstep::corpus
