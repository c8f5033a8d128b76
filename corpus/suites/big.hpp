#pragma once

#include "corpus/suites/suite.hpp"

namespace lockstep::corpus {

// Small valid calls within a declaration.
using SmallCases = std::function<std::vector<Step>(const Declaration&)>;

// Sizes around 2^31 and 2^32, in elements and in bytes. In a catalog that has every family of ops,
// one op stands for each. Other ops get cases if they are named or narrowly declared.
void generate_big(const Catalog& catalog, const reference::Op& op, bool is_named,
                  const SmallCases& small_cases, const TextSink& sink);

}  // namespace lockstep::corpus
