#include "corpus/language/parser.hpp"

#include <cctype>
#include <unordered_set>
#include <utility>

#include "core/hash.hpp"
#include "corpus/inputs/fill.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/language/tensor_parser.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::corpus {
namespace {

class Parser {
 public:
  Parser(std::string_view line, std::int64_t run_seed, OwnOps own)
      : scanner_(line), own_(own), next_seed_(first_seed(run_seed)) {}

  Case parse() {
    Case result;
    while (std::isalpha(static_cast<unsigned char>(scanner_.mark_after_word())) != 0 &&
           scanner_.accept("buffer"))
      result.buffers.push_back(parse_buffer());
    do {
      if (result.steps.size() == max_steps) {
        throw SyntaxError(scanner_.column(), fmt::format("a case has at most {} steps", max_steps));
      }
      result.steps.push_back(parse_step());
    } while (scanner_.accept(';') && !scanner_.at_end());
    if (!scanner_.at_end()) scanner_.expected("';' or the end of the line");
    return result;
  }

 private:
  Buffer parse_buffer() {
    const std::size_t column = scanner_.column();
    std::string name = scanner_.word("a name");
    if (!names_.insert(name).second) throw SyntaxError(column, name + " is named twice");
    if (names_.size() > max_steps)
      throw SyntaxError(column, fmt::format("a case has at most {} buffers", max_steps));
    scanner_.expect('=');
    Buffer buffer{std::move(name), parse_tensor(scanner_, next_seed_++)};
    scanner_.expect(';');
    return buffer;
  }

  Step parse_step() {
    Step step;
    if (const char mark = scanner_.mark_after_word(); mark == '=' || mark == ',') {
      scanner_.list_until('=', [&] { step.names.push_back(scanner_.word("a name")); });
    }
    const std::size_t column = scanner_.column();
    step.op = &parse_op(scanner_, own_);
    step.arguments.reserve(step.op->operands.size());
    step.attributes.resize(step.op->parameters.size());
    ArgumentReader{
        [&] { parse_argument(step); },
        [&](std::size_t i) { step.attributes[i] = parse_value(scanner_, step.op->parameters[i]); },
        [&](std::size_t i, const reference::Value& value) { step.attributes[i] = value; }}
        .read(scanner_, *step.op, column);
    names_.insert(step.names.begin(), step.names.end());
    if (!scalars_.empty()) type_scalars(step);
    return step;
  }

  void type_scalars(Step& step) {
    Step tensors = step;
    for (const auto& [position, column] : scalars_) tensors.arguments[position] = std::string();
    const std::vector<Dtype> beside = tensors.stated_dtypes();
    for (const auto& [position, column] : std::exchange(scalars_, {})) {
      if (beside.empty())
        throw SyntaxError(column, "the number needs a dtype here: write f32[](values=[1])");
      auto& scalar = std::get<TensorSpec>(step.arguments[position]);
      scalar.dtype = reference::scalar_dtype(real_of(scalar.fill_arguments[0]), beside.front());
      if (find_fill_problem(scalar))
        throw SyntaxError(column, fmt::format("the number does not fit {}", name(scalar.dtype)));
    }
  }

  void parse_argument(Step& step) {
    const std::size_t column = scanner_.column();
    if (scanner_.mark_after_word() == '[') {
      step.arguments.emplace_back(parse_tensor(scanner_, next_seed_++));
      return;
    }
    if (scanner_.at_number()) {
      scalars_.emplace_back(step.arguments.size(), column);
      step.arguments.emplace_back(TensorSpec{Dtype::f64,
                                             {},
                                             &listed_values(),
                                             {scanner_.number()},
                                             next_seed_++,
                                             &layout_kinds().front()});
      return;
    }
    std::string name = scanner_.word("a tensor such as f32[2,3]");
    if (!names_.contains(name)) {
      throw SyntaxError(column, fmt::format("'{}' is neither a tensor such as f32[2,3] nor the "
                                            "output of an earlier step",
                                            name));
    }
    step.arguments.emplace_back(std::move(name));
  }

  Scanner scanner_;
  OwnOps own_;
  std::int64_t next_seed_;
  std::unordered_set<std::string> names_;
  std::vector<std::pair<std::size_t, std::size_t>> scalars_;  // the step's: position and column
};

}  // namespace

std::int64_t first_seed(std::int64_t run_seed) {
  return run_seed == 0 ? 0 : static_cast<std::int64_t>(random_bits(run_seed, 0) >> 34);
}

Case parse_case(std::string_view line, std::int64_t run_seed, OwnOps own) {
  if (line.size() > max_line_bytes) {
    throw SyntaxError(max_line_bytes + 1, "the line is longer than 1 MiB");
  }
  return Parser(line, run_seed, own).parse();
}

}  // namespace lockstep::corpus
