#include <algorithm>

#include "checker/shrink/passes.hpp"
#include "corpus/editing/tensors.hpp"
#include "corpus/suites/preview.hpp"

namespace lockstep::checker {
namespace {

using corpus::Case;

// From a step on, until the name is given to something else.
void substitute(Case& program, std::size_t first, const std::string& name,
                const corpus::Argument& replacement) {
  for (corpus::Step& step : std::span(program.steps).subspan(first)) {
    for (corpus::Argument& argument : step.arguments) {
      const auto* used = std::get_if<std::string>(&argument);
      if (used != nullptr && *used == name) argument = replacement;
    }
    if (std::ranges::count(step.names, name) > 0) return;
  }
}

// Generated tensors stand in for what the steps before `first` give: with the same values, if
// those can be listed, or else with a fill.
bool start_at(Search& search, std::size_t first) {
  const Case whole = search.best();
  const auto named = corpus::values_before(whole, first, largest_replayed);
  if (!named) return false;
  return std::ranges::any_of(std::array{"random", "", "ones", "zeros"}, [&](std::string_view fill) {
    Case rest{{whole.steps.begin() + first, whole.steps.end()}};
    for (const auto& [name, values] : *named) {
      corpus::TensorSpec tensor = corpus::plain_tensor(values.dtype(), values.shape());
      if (!fill.empty()) {
        corpus::set_fill(tensor, fill);
      } else if (values.count() <= corpus::most_listed) {
        corpus::set_values(tensor, corpus::all_words(values));
      }
      substitute(rest, 0, name, tensor);
    }
    return search.attempt(rest) == Outcome::fails;
  });
}

void remove_step(Search& search, std::size_t i) {
  const corpus::Step step = search.best().steps[i];
  if (search.improves([&](Case& it) { it.steps.erase(it.steps.begin() + i); })) return;
  if (step.arguments.empty()) return;
  search.improves([&](Case& it) {
    for (const std::string& name : step.names) substitute(it, i + 1, name, step.arguments.front());
    it.steps.erase(it.steps.begin() + i);
  });
}

}  // namespace

void shrink_steps(Search& search) {
  const Case& best = search.best();
  search.improves([&](Case& it) {
    it.steps.resize(std::clamp<std::size_t>(search.result().step, 1, it.steps.size()));
  });
  search.improves([](Case& it) { it.steps.back().names.clear(); });
  for (std::size_t i = best.buffers.size(); i-- > 0;) {
    search.improves([&](Case& it) {
      substitute(it, 0, it.buffers[i].name, it.buffers[i].tensor);
      it.buffers.erase(it.buffers.begin() + i);
    });
  }
  for (std::size_t first = best.steps.size() - 1; first > 0 && !start_at(search, first);) --first;
  for (std::size_t i = best.steps.size() - 1; i-- > 0;) remove_step(search, i);

  // Operands that are optional, or among several.
  for (std::size_t step = 0; step < best.steps.size(); ++step) {
    for (std::size_t i = best.steps[step].arguments.size(); i-- > 0;) {
      search.improves([&](Case& it) {
        std::vector<corpus::Argument>& arguments = it.steps[step].arguments;
        arguments.erase(arguments.begin() + i);
      });
    }
  }
}

}  // namespace lockstep::checker
