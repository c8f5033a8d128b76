#pragma once

#include "checker/shrink/search.hpp"

// Each pass attempts one kind of simplification throughout the best case. None knows any op.
namespace lockstep::checker {

void shrink_steps(Search& search);
void shrink_rank(Search& search);
void shrink_sizes(Search& search);
void shrink_layouts(Search& search);
void shrink_attributes(Search& search);
void shrink_values(Search& search);

}  // namespace lockstep::checker
