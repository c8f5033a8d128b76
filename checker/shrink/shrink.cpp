#include "checker/shrink/shrink.hpp"

#include "checker/report/summary.hpp"
#include "checker/shrink/explanation.hpp"
#include "checker/shrink/passes.hpp"

namespace lockstep::checker {

Shrunk shrink(Trials& trials, const corpus::Case& failing, const Result& result) {
  Search search(trials, failing, result);
  Shrunk shrunk;
  try {
    // One pass can make way for another, as a default attribute does for a smaller size.
    for (std::optional<Complexity> before; before != search.complexity();) {
      before = search.complexity();
      for (const auto pass : {shrink_steps, shrink_sizes, shrink_rank, shrink_layouts,
                              shrink_attributes, shrink_values}) {
        pass(search);
      }
    }
    explain(search, shrunk.notes);
    shrunk.is_complete = true;
  } catch (const Stopped&) {
    shrunk.is_complete = false;
  }
  shrunk.entry = {.case_text = search.best().text(),
                  .elements = search.best().element_count(),
                  .result = search.result()};
  return shrunk;
}

std::string cause_title(const Result& result) {
  return fmt::format("{}: {} ({})", result.op, name(result.verdict()),
                     result.findings.front().cause);
}

void print_notes(const Shrunk& shrunk) {
  for (const std::string& note : shrunk.notes) print_field("seen", note);
  if (!shrunk.is_complete)
    print_field("stopped", "early, so `lockstep shrink` with more --time may get further");
}

}  // namespace lockstep::checker
