#include "corpus/suites/draft.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/hash.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/language/parser.hpp"
#include "corpus/suites/preview.hpp"

namespace lockstep::corpus {
namespace {

using reference::Op;
using reference::Operand;

// Beyond about this many terms, the bound on a sum of random floats passes 1% of its size.
constexpr std::int64_t longest_inexact_sum = 2048;

constexpr std::int64_t largest_tried = 2200;

std::string choose_fill(const Op& op, const Operand& operand, const Shape& shape,
                        Chooser& chooser) {
  if (!operand.fills.empty()) {
    const std::string fill = chooser.among(operand.fills);
    return fill == "offset" && element_count(shape) > longest_offset_row ? "random" : fill;
  }
  if (operand.role == Operand::Role::mask) {
    return chooser.among(std::array{"random", "random", "mask(0.05)", "mask(0.95)"});
  }
  if (op.traits.accumulates && element_count(shape) > longest_inexact_sum) {
    return chooser.among(std::array{"integers(0,1)", "ones", "mask(0.001)", "hits(0,-1)"});
  }
  if (op.traits.accumulates) return chooser.among(std::array{"random", "random", "integers(0,1)"});
  return chooser.among(std::array{"random", "random", "random", "bits", "special"});
}

bool is_valid(const Op& op, const Shape& shape, const reference::Form& form) {
  Chooser any("");
  Draft draft(op, shape, form, any);
  draft.set_dtype(dtypes_of(op).back());
  draft.result_dtype = Dtype::f64;
  return corpus::is_valid(draft.step());
}

}  // namespace

Chooser::Chooser(std::string_view topic) : key_(hash(topic)) {}

Chooser::Chooser(const Op& op, const Shape& shape, std::string_view topic)
    : Chooser(fmt::format("{} {} {}", op.name, bracketed(shape), topic)) {}

std::size_t Chooser::below(std::size_t limit) { return random_bits(key_, draws_++) % limit; }

Draft::Draft(const Op& op, const Shape& shape, const reference::Form& form, Chooser& chooser)
    : op(&op), attributes(form.attributes), result_dtype(chooser.among(dtypes).dtype) {
  const Dtype dtype = chooser.among(dtypes_of(op));
  // Half of the calls are all contiguous, since that is where kernels have their fast paths.
  const bool is_plain = chooser.below(2) == 0;
  for (std::size_t i = 0; i < (form.inputs.empty() ? op.operands.size() : form.inputs.size());
       ++i) {
    const Operand& operand = op.operand(i);
    const auto [own, fill] =
        form.inputs.empty() ? reference::Form::Input{i == 0 ? shape : form.others.value_or(shape)}
                            : form.inputs[i];
    Dtype own_dtype = operand.role == Operand::Role::mask ? Dtype::boolean : dtype;
    if (operand.role == Operand::Role::index)
      own_dtype = chooser.among(std::array{Dtype::i64, Dtype::i64, Dtype::i32});
    inputs.push_back({own_dtype, own, fill.empty() ? choose_fill(op, operand, own, chooser) : fill,
                      std::string(is_plain ? "contiguous" : chooser.among(layout_kinds()).name),
                      !fill.empty()});
  }
}

std::vector<Draft::Input*> Draft::data_inputs() {
  std::vector<Input*> data;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (op->operand(i).role == Operand::Role::data) data.push_back(&inputs[i]);
  }
  return data;
}

void Draft::set_dtype(Dtype dtype) {
  if (inputs.empty()) result_dtype = dtype;
  for (Input* input : data_inputs()) input->dtype = dtype;
}

std::string Draft::text() const {
  std::vector<std::string> parts;
  for (const Input& input : inputs) {
    const bool is_too_wide = input.dtype == Dtype::boolean && input.fill.starts_with("integers");
    parts.push_back(fmt::format("{}{}(fill={}, layout={})", name(input.dtype),
                                bracketed(input.shape), is_too_wide ? "random" : input.fill,
                                input.layout));
  }
  if (!attributes.empty()) parts.push_back(attributes);
  for (const reference::Parameter& parameter : op->parameters) {
    if (parameter.kind != reference::Parameter::Kind::dtype) continue;
    parts.push_back(fmt::format("{}={}", parameter.name, name(result_dtype)));
  }
  return fmt::format("{}({})", op->name, fmt::join(parts, ", "));
}

Step Draft::step() const { return parse_case(text(), 0, {&op, 1}).steps.front(); }

reference::Forms forms_of(const Op& op, const Shape& shape) {
  return op.forms != nullptr ? op.forms(shape) : reference::Forms(1);
}

std::vector<Dtype> dtypes_of(const Op& op) {
  std::vector<Dtype> taken;
  for (const DtypeInfo& entry : dtypes) {
    if (op.takes(entry.dtype)) taken.push_back(entry.dtype);
  }
  return taken;
}

Draft valid_draft(const Op& op, const Shape& shape, std::string_view topic) {
  Chooser chooser(op, shape, topic);
  if (op.traits.is_composed) return {op, shape, chooser.among(forms_of(op, shape)), chooser};
  static std::map<std::pair<const Op*, Shape>, reference::Forms> valid_forms;
  const auto [entry, is_new] = valid_forms.try_emplace({&op, shape});
  reference::Forms& forms = entry->second;
  if (is_new) {
    forms = forms_of(op, shape);
    // Some references read their whole input, so a large call is judged by a small one like it.
    if (op.forms != nullptr && !op.traits.compacts && element_count(shape) <= largest_tried) {
      std::erase_if(forms, [&](const reference::Form& form) { return !is_valid(op, shape, form); });
    }
    if (op.forms != nullptr && !op.traits.compacts && element_count(shape) > largest_tried) {
      Shape small = shape;
      for (std::int64_t& size : small) size = std::min(size, 6 + size % 6);
      const reference::Forms alike = forms_of(op, small);
      for (std::size_t end = forms.size(); end > 0 && end <= alike.size(); --end) {
        if (!is_valid(op, small, alike[end - 1])) forms.erase(forms.begin() + (end - 1));
      }
    }
    // Some ops have no valid call on some shapes.
    if (forms.empty()) forms = forms_of(op, shape);
  }
  return {op, shape, chooser.among(forms), chooser};
}

}  // namespace lockstep::corpus
