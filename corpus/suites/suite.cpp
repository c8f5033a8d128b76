#include "corpus/suites/suite.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "corpus/language/parser.hpp"
#include "corpus/suites/big.hpp"
#include "corpus/suites/fitter.hpp"
#include "corpus/suites/preview.hpp"
#include "corpus/suites/sweeps.hpp"

namespace lockstep::corpus {
namespace {

void smoke_cases(const reference::Op& op, const TextSink& sink) {
  const Shape shapes[] = {{}, {0, 3}, {1, 198}, {4, 5, 6}, {1027}};
  sweep_forms(op, shapes, sink);
}

void default_cases(const reference::Op& op, const TextSink& sink) {
  for (const auto sweep : {smoke_cases, sweep_shapes, sweep_layouts, sweep_values, sweep_extremes,
                           sweep_dtypes, sweep_broadcasts, sweep_long_sums, sweep_masks}) {
    sweep(op, sink);
  }
}

// Each 16-bit pattern, as the input of an op with one operand and no axis.
void full_cases(const reference::Op& op, const TextSink& sink) {
  default_cases(op, sink);
  const bool has_axes = std::ranges::count(op.parameters, reference::Parameter::Kind::integers,
                                           &reference::Parameter::kind) > 0;
  if (op.operands.size() != 1 || has_axes) return;
  const Shape shape{65536};
  for (const reference::Form& form : forms_of(op, shape)) {
    for (const Dtype dtype : {Dtype::f16, Dtype::bf16}) {
      for (const DtypeInfo& result : dtypes) {
        Chooser chooser(op, shape, form.attributes);
        Draft draft(op, shape, form, chooser);
        draft.inputs.front() = {dtype, shape, "patterns", "contiguous"};
        draft.result_dtype = result.dtype;
        if (op.takes(dtype)) sink(draft.text());
      }
    }
  }
}

// A few plain and valid calls in each dtype.
void coverage_cases(const reference::Op& op, const TextSink& sink) {
  for (const Dtype dtype : dtypes_of(op)) {
    int wanted = 2;
    for (const Shape& shape : {Shape{4, 6}, Shape{6}, Shape{2, 4, 6, 6}}) {
      for (const reference::Form& form : forms_of(op, shape)) {
        if (wanted == 0) break;
        Chooser chooser(op, shape, form.attributes);
        Draft draft(op, shape, form, chooser);
        draft.set_dtype(dtype);
        for (Draft::Input& input : draft.inputs) input.layout = "contiguous";
        if (!op.traits.is_composed && !is_valid(draft.step())) continue;
        sink(draft.text());
        --wanted;
      }
    }
  }
}

constexpr Suite all_suites[] = {
    {"coverage", "two plain calls of every op in every dtype", coverage_cases, nullptr},
    {"chains", "short chains of ops that optimisers rewrite, and unread buffers", nullptr,
     generate_chains},
    {"smoke", "every form of every op on a few small shapes", smoke_cases, generate_programs},
    {"default", "smoke, then shapes, layouts, dtypes, values, broadcasts and masks", default_cases,
     generate_programs},
    {"full", "default, and all 65,536 inputs of each unary op in f16 and bf16", full_cases,
     generate_programs},
    {"big", "each family of ops around 2^31 and 2^32 elements and bytes", coverage_cases, nullptr,
     true},
};

void generate_within(const Suite& suite, const Declaration& declared, const TextSink& sink) {
  Fitter fitter(declared);
  suite.cases_of(*declared.op, [&](const std::string& text) {
    fitter.fit(parse_case(text, 0, {&declared.op, 1}).steps.front(), sink);
  });
  if (!fitter.has_fitted()) {
    throw std::runtime_error(fmt::format(
        "no valid case of the suite {} fits a declaration of {}: check that its shapes, dtypes and "
        "attributes make a valid call",
        suite.name, declared.op->name));
  }
}

std::vector<Step> steps_within(const Suite& suite, const Declaration& declared) {
  std::vector<Step> steps;
  const TextSink keep = [&](const std::string& text) {
    steps.push_back(parse_case(text, 0, {&declared.op, 1}).steps.front());
  };
  declared.is_narrow ? generate_within(suite, declared, keep) : suite.cases_of(*declared.op, keep);
  return steps;
}

}  // namespace

std::span<const Suite> suites() { return all_suites; }

const Suite& find_suite(std::string_view name) {
  const auto* suite = std::ranges::find(all_suites, name, &Suite::name);
  if (suite != std::end(all_suites)) return *suite;
  throw std::runtime_error(
      fmt::format("unknown suite '{}': choose from {}", name,
                  fmt::join(all_suites | std::views::transform(&Suite::name), ", ")));
}

void generate_suite(const Suite& suite, const Catalog& catalog, std::span<const std::string> ops,
                    const TextSink& sink) {
  std::vector<const reference::Op*> all(catalog.own_ops().begin(), catalog.own_ops().end());
  for (const reference::Op& op : reference::all_ops()) {
    if (std::ranges::count(catalog.own_ops(), op.name, &reference::Op::name) == 0)
      all.push_back(&op);
  }
  if (suite.cases_of == nullptr) all.clear();
  for (const reference::Op* op : all) {
    const std::span<const std::size_t> positions = catalog.positions_of(*op);
    if (ops.empty() ? positions.empty() : std::ranges::count(ops, op->name) == 0) continue;
    if (suite.is_scaled) {
      generate_big(catalog, *op, !ops.empty(), std::bind_front(steps_within, suite), sink);
      continue;
    }
    if (!op->traits.is_composed) suite.cases_of(*op, sink);
    for (const std::size_t position : positions) {
      const Declaration& declared = catalog.declarations()[position];
      if (declared.is_narrow) generate_within(suite, declared, sink);
    }
  }
  if (suite.programs == nullptr) return;
  suite.programs([&](const std::string& text) {
    if (std::ranges::none_of(parse_case(text).steps, [&](const Step& step) {
          return catalog.positions_of(*step.op).empty();
        }))
      sink(text);
  });
}

}  // namespace lockstep::corpus
