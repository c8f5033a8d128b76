#pragma once

#include <functional>

#include "corpus/declarations/catalog.hpp"

namespace lockstep::corpus {

// Receives a generated case as text. The same case may come more than once.
using TextSink = std::function<void(const std::string&)>;

struct Suite {
  std::string_view name;
  std::string_view summary;
  void (*cases_of)(const reference::Op& op, const TextSink& sink);
  void (*programs)(const TextSink& sink);
  bool is_scaled = false;  // its cases are only what the big ones grow from
};

std::span<const Suite> suites();

// Throws if there is none of that name.
const Suite& find_suite(std::string_view name);

// Generates the cases of the named ops, or else of all that the catalog has, and the programs of
// several steps. A narrow declaration gets cases within it, beside those that it leaves out.
// Throws if no case fits one.
void generate_suite(const Suite& suite, const Catalog& catalog, std::span<const std::string> ops,
                    const TextSink& sink);

}  // namespace lockstep::corpus
