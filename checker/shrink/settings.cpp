// Layouts and attributes.
#include <cmath>

#include "checker/shrink/passes.hpp"
#include "corpus/editing/dimensions.hpp"
#include "corpus/editing/tensors.hpp"
#include "corpus/inputs/layout.hpp"

namespace lockstep::checker {
namespace {

using corpus::Case;
using reference::Value;

void shrink_attribute(Search& search, std::size_t step, std::size_t position) {
  const auto current = [&] { return search.best().steps[step].attributes[position]; };
  const auto attempt = [&](const Value& value) {
    Case edited = search.best();
    edited.steps[step].attributes[position] = value;
    return search.attempt(edited);
  };
  const std::optional<Value>& fallback =
      search.best().steps[step].op->parameters[position].fallback;
  if (current() == fallback || (fallback && attempt(*fallback) == Outcome::fails)) return;

  Value value = current();
  if (std::holds_alternative<double>(value)) {
    for (const std::int64_t plain : {0, 1, -1, 2}) attempt(plain);
    return;
  }
  if (std::holds_alternative<reference::Integers>(value)) {
    // As a shape or a section, -1 suits any size, and so leaves the sizes free to shrink.
    attempt(reference::Integers{-1});
    for (std::size_t i = std::get<reference::Integers>(current()).size(); i-- > 0;) {
      auto shorter = std::get<reference::Integers>(current());
      shorter.erase(shorter.begin() + i);
      attempt(shorter);
    }
  }
  for (std::size_t i = 0; i < corpus::integers_in(value = current()).size(); ++i) {
    std::int64_t& integer = corpus::integers_in(value)[i];
    const std::int64_t given = std::max(integer, -max_elements);
    find_least(std::abs(given), [&](std::int64_t magnitude) {
      integer = given < 0 ? -magnitude : magnitude;
      return attempt(value);
    });
    integer = -1;
    if (std::holds_alternative<reference::Integers>(value)) attempt(value);
    if (current() == fallback) return;
  }
}

}  // namespace

void shrink_layouts(Search& search) {
  Case start = search.best();
  for (std::size_t i = 0; i < corpus::tensors_of(start).size(); ++i) {
    for (const corpus::LayoutKind& layout : corpus::layout_kinds()) {
      if (search.improves(
              [&](Case& it) { corpus::set_layout(*corpus::tensors_of(it)[i], layout); }))
        break;
    }
  }
}

void shrink_attributes(Search& search) {
  for (std::size_t step = 0; step < search.best().steps.size(); ++step) {
    for (std::size_t i = 0; i < search.best().steps[step].attributes.size(); ++i)
      shrink_attribute(search, step, i);
  }
}

}  // namespace lockstep::checker
