#include "corpus/declarations/definition.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <list>

#include "corpus/language/parser.hpp"
#include "corpus/suites/draft.hpp"
#include "reference/composition.hpp"

namespace lockstep::corpus {
namespace {

using reference::Composition;
using reference::Op;
using reference::Operand;
using reference::Parameter;
using Texts = std::vector<std::string>;

constexpr int max_depth = 64;

// An op, with the names that it points into.
struct OwnedOp {
  Op op;
  std::list<std::string> names;
};

// The values that an op's own cases give one of its attributes.
Texts samples_of(const Op& op, std::size_t position) {
  Texts samples;
  for (const Shape& shape : {Shape{4, 6}, Shape{2, 4, 6, 6}}) {
    for (const reference::Form& form : forms_of(op, shape)) {
      Chooser chooser(form.attributes);
      const Step step = Draft(op, shape, form, chooser).step();
      const std::string text = value_text(step.attributes[position]);
      if (std::ranges::count(samples, text) == 0) samples.push_back(text);
    }
  }
  return samples;
}

class Definer {
 public:
  Definer(Scanner& scanner, const std::string& name, const Signature& signature)
      : scanner_(scanner), signature_(signature), is_used_(signature.items.size()) {
    op_.name = owned_->names.emplace_back(name);
    op_.traits = {.is_costly = true, .is_composed = true};
    for (const Signature::Item& item : signature.items) {
      const std::string_view own = owned_->names.emplace_back(item.pattern.name);
      places_.push_back(item.is_bare() ? op_.parameters.size() : op_.operands.size());
      if (item.is_bare()) {
        op_.parameters.push_back({own});
      } else {
        op_.operands.push_back({own, Operand::Role::data, {"random", "random", "normal", "signs"}});
      }
    }
    samples_.resize(op_.parameters.size());
  }

  std::shared_ptr<const Op> parse() {
    do {
      composition_.results.push_back(parse_call(0));
    } while (scanner_.accept(','));
    for (std::size_t i = 0; i < is_used_.size(); ++i) check(signature_.items[i], i);
    if (op_.operands.empty())
      throw SyntaxError(1, "a defined op needs a tensor, which has a shape, as in x[...]");
    op_.define = std::move(composition_);
    op_.forms = [forms = make_forms()](const Shape& /*shape*/) { return forms; };
    return {owned_, &op_};
  }

 private:
  void check(const Signature::Item& item, std::size_t position) const {
    const auto fail = [&](const char* problem) {
      throw SyntaxError(item.at_name.column(), fmt::format("{} {}", item.pattern.name, problem));
    };
    if (!is_used_[position]) fail("is not used");
    if (item.is_bare()) return;
    if (!item.pattern.has_shape) fail("needs a shape, such as [...] or [rows, n]");
    if (op_.operands[places_[position]].role == Operand::Role::index && !item.pattern.below)
      fail("holds indices, so it needs a limit, as in index[n] < rows");
  }

  // The attributes go through their samples at different paces, so that pairs of them vary.
  [[nodiscard]] reference::Forms make_forms() const {
    reference::Forms forms(6);
    for (std::size_t turn = 0; turn < forms.size(); ++turn) {
      Texts parts;
      for (std::size_t i = 0; i < samples_.size(); ++i) {
        parts.push_back(fmt::format("{}={}", op_.parameters[i].name,
                                    samples_[i][(turn + i * (turn / 2)) % samples_[i].size()]));
      }
      forms[turn].attributes = fmt::to_string(fmt::join(parts, ", "));
    }
    return forms;
  }

  Composition::Result parse_call(int depth) {
    const std::size_t column = scanner_.column();
    if (depth == max_depth || composition_.steps.size() == max_steps) {
      throw SyntaxError(
          column, fmt::format("a definition has at most {} steps, {} deep", max_steps, max_depth));
    }
    const Op& op = parse_op(scanner_);
    Composition::Step step{&op, {}, std::vector<Composition::Setting>(op.parameters.size())};
    ArgumentReader{
        [&] { step.operands.push_back(parse_source(op.operand(step.operands.size()), depth)); },
        [&](std::size_t i) { step.attributes[i] = parse_setting(op, i); },
        [&](std::size_t i, const reference::Value& value) { step.attributes[i] = value; }}
        .read(scanner_, op, column);
    op_.traits.scatters = op_.traits.scatters || op.traits.scatters;
    composition_.steps.push_back(std::move(step));

    Composition::Result result{composition_.steps.size() - 1};
    if (scanner_.accept('[')) {
      if (scanner_.at('-')) scanner_.expected("an output's position from 0");
      result.output = scanner_.integer();
      scanner_.expect(']');
    }
    return result;
  }

  Composition::Source parse_source(const Operand& operand, int depth) {
    static const Parameter number{"", Parameter::Kind::number};
    if (scanner_.mark_after_word() == '(') return parse_call(depth + 1);
    if (scanner_.at_number()) return parse_value(scanner_, number);
    const std::optional<std::size_t> item = accept_item();
    if (!item) scanner_.expected("a call, a number or a name from the signature");
    if (signature_.items[*item].is_bare())
      return bind(*item, number, {"0.125", "1", "-0.3", "2.5"});
    Operand& own = op_.operands[places_[*item]];
    if (operand.role != Operand::Role::data) own = {own.name, operand.role};
    if (!is_used_[*item] && !operand.fills.empty()) own.fills = operand.fills;
    is_used_[*item] = true;
    return Composition::Input{places_[*item]};
  }

  Composition::Setting parse_setting(const Op& op, std::size_t position) {
    const std::size_t column = scanner_.column();
    const std::optional<std::size_t> item = accept_item();
    if (!item) return parse_value(scanner_, op.parameters[position]);
    if (!signature_.items[*item].is_bare())
      throw SyntaxError(column, "a tensor cannot be an attribute");
    return bind(*item, op.parameters[position], samples_of(op, position));
  }

  std::optional<std::size_t> accept_item() {
    for (std::size_t i = 0; i < signature_.items.size(); ++i) {
      if (scanner_.accept(signature_.items[i].pattern.name)) return i;
    }
    return std::nullopt;
  }

  // An attribute takes its kind, its default and its samples from its first use.
  Composition::Setting bind(std::size_t position, const Parameter& use, Texts samples) {
    const Signature::Item& item = signature_.items[position];
    Parameter& own = op_.parameters[places_[position]];
    if (!is_used_[position]) {
      own = {own.name, use.kind, use.fallback};
      if (std::optional<Scanner> value = item.at_value) own.fallback = parse_value(*value, use);
      samples_[places_[position]] = std::move(samples);
      is_used_[position] = true;
    }
    if (own.kind != use.kind ||
        (own.fallback == reference::Value() && use.fallback != own.fallback)) {
      throw SyntaxError(item.at_name.column(),
                        item.pattern.name + " is used as two kinds of value");
    }
    return Composition::Attribute{item.pattern.name};
  }

  Scanner& scanner_;
  const Signature& signature_;
  std::shared_ptr<OwnedOp> owned_ = std::make_shared<OwnedOp>();
  Op& op_ = owned_->op;
  Composition composition_;
  std::vector<std::size_t> places_;  // of each item, among the operands or the parameters
  std::vector<bool> is_used_;
  std::vector<Texts> samples_;
};

}  // namespace

std::shared_ptr<const Op> parse_definition(Scanner& scanner, const std::string& name,
                                           const Signature& signature) {
  return Definer(scanner, name, signature).parse();
}

}  // namespace lockstep::corpus
