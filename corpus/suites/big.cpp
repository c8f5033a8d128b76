#include "corpus/suites/big.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "corpus/inputs/fill.hpp"
#include "corpus/language/parser.hpp"
#include "corpus/scale.hpp"

namespace lockstep::corpus {
namespace {

constexpr std::int64_t limits[] = {std::int64_t{1} << 31, std::int64_t{1} << 32};

// A call with one huge tensor. In its text, {n} stands for that tensor's elements, {rows} for that
// over `row`, and {marks} for a fill.
struct Pattern {
  std::string_view op;
  std::int64_t element_bytes;
  std::int64_t row;
  const char* text;
};

// One for each family, in its narrowest dtype. Where most of a tensor would cost much and
// show no more, the call reads a sample of it that reaches the end.
constexpr Pattern patterns[] = {
    {"neg", 1, 1, "neg(i8[{n}]({marks}))"},
    {"sum", 1, 1, "sum(u8[{n}]({marks}))"},
    {"argmax", 1, 1024, "argmax(u8[{rows},1024]({marks}), axis=0)"},
    {"cumsum", 2, 4096, "cumsum(f16[{rows},16,256]({marks}), axis=1)"},
    {"nonzero", 1, 1, "nonzero(bool[{n}]({marks}))"},
    {"flip", 1, 1, "flip(u8[{n}]({marks}))"},
    {"index_select", 1, 1024,
     "index_select(u8[{rows},1024]({marks}), i32[8](fill=integers(-2,1)), axis=0)"},
    {"l1_loss", 2, 1, "l1_loss(f16[{n}]({marks}), f16[](fill=zeros), reduction=sum)"},
    {"softmax", 2, 1024, "softmax(f16[{rows},1024]({marks}))"},
    {"matmul", 2, 128, "matmul(f16[{rows},128]({marks}), f16[128](fill=integers(1,9)))"},
    {"max_pool2d", 2, 4096,
     "max_pool2d(f16[{rows},1,64,64]({marks}), kernel_size=[1,8], stride=[63,56])"},
    {"attention", 2, 1024,
     "attention(f16[{rows},1,1](fill=zeros), f16[{rows},16,1](fill=zeros), "
     "f16[{rows},16,64]({marks}), is_causal=true)"},
};

// Ones at both ends and around each boundary. Each boundary has its own distances, so that no mark
// lies where another would if its index wrapped.
std::string marks_for(std::int64_t count) {
  std::set<std::int64_t> marks{0, count - 1};
  for (std::int64_t bit = 30, distance = 1; bit <= 32; ++bit, ++distance) {
    const std::int64_t boundary = std::int64_t{1} << bit;
    marks.insert({boundary - 3 - distance, boundary + distance});
  }
  marks.erase(marks.lower_bound(count), marks.end());
  return fmt::format("fill=hits({})", fmt::join(marks, ","));
}

// The counts at which elements or bytes reach a limit.
std::set<std::int64_t> counts_at_limits(std::int64_t element_bytes) {
  std::set<std::int64_t> counts;
  for (const std::int64_t limit : limits) counts.insert({limit, limit / element_bytes});
  return counts;
}

void sweep_pattern(const Pattern& pattern, const TextSink& sink) {
  for (const std::int64_t at : counts_at_limits(pattern.element_bytes)) {
    // Two below is where an index still fits, but index plus stride does not.
    for (const std::int64_t count : {at - std::max<std::int64_t>(pattern.row, 2), at,
                                     at + std::max<std::int64_t>(pattern.row, 8)}) {
      sink(fmt::format(fmt::runtime(pattern.text), fmt::arg("n", count),
                       fmt::arg("rows", count / pattern.row), fmt::arg("marks", marks_for(count))));
    }
  }
}

// Long sums must stay exact, and compactions small.
Step with_marks(Step step) {
  if (!step.op->traits.accumulates && !step.op->traits.compacts) return step;
  for (Argument& argument : step.arguments) {
    auto& tensor = std::get<TensorSpec>(argument);
    tensor.fill = &*std::ranges::find(fill_kinds(), "hits", &FillKind::name);
    tensor.fill_arguments = {std::int64_t{&argument == step.arguments.data() ? -1 : 0}};
  }
  return step;
}

std::int64_t element_bytes(const Step& step) {
  const std::vector<Dtype> stated = step.stated_dtypes();
  return stated.empty() ? 8 : size_of(stated.front());
}

// Grows the first of the small cases that can grow, from the narrowest dtype up.
void sweep_scaled(const Declaration& declared, std::vector<Step> small, const TextSink& sink) {
  const ReadCase read = [&](const std::string& text) -> std::optional<Case> {
    try {
      Case parsed = parse_case(text, 0, {&declared.op, 1});
      std::vector<TensorSpec> inputs;
      for (const Argument& argument : parsed.steps[0].arguments)
        inputs.push_back(std::get<TensorSpec>(argument));
      if (declared.exclusion(inputs, parsed.steps[0].attributes) == nullptr) return parsed;
    } catch (const SyntaxError&) {  // NOLINT(bugprone-empty-catch): the number was not a size
    }
    return std::nullopt;
  };
  std::ranges::stable_sort(small, {}, element_bytes);
  for (const Step& step : small) {
    const std::string text = Case{{with_marks(step)}}.text();
    bool has_grown = false;
    for (const std::int64_t count : counts_at_limits(element_bytes(step))) {
      const std::optional<Scalable> scaled = Scalable::find(text, count, read);
      if (!scaled) break;
      for (const int steps : {-1, 0, 1}) sink(scaled->text(steps));
      has_grown = true;
    }
    if (has_grown) return;
  }
}

}  // namespace

void generate_big(const Catalog& catalog, const reference::Op& op, bool is_named,
                  const SmallCases& small_cases, const TextSink& sink) {
  const bool has_every_family = std::ranges::all_of(patterns, [&](const Pattern& pattern) {
    return !catalog.positions_of(*reference::find_op(pattern.op)).empty();
  });
  const auto* pattern = std::ranges::find(patterns, op.name, &Pattern::op);
  for (const std::size_t position : catalog.positions_of(op)) {
    const Declaration& declared = catalog.declarations()[position];
    if (op.traits.is_composed) continue;  // its reference holds its inputs whole
    if (pattern != std::end(patterns) && !declared.is_narrow) {
      sweep_pattern(*pattern, sink);
    } else if (is_named || declared.is_narrow || !has_every_family) {
      sweep_scaled(declared, small_cases(declared), sink);
    }
  }
}

}  // namespace lockstep::corpus
