#pragma once

#include "corpus/declarations/catalog.hpp"
#include "corpus/suites/draft.hpp"
#include "corpus/suites/preview.hpp"

namespace lockstep::corpus {

// Draws valid cases within what a target declares. A call starts as one of its op's forms on a
// random shape, and then takes each of a few random changes that leaves it valid.
class Fuzzer {
 public:
  // Each step is one of the named ops, with one of the named dtypes; any, where a list is
  // empty. Throws if a name matches nothing that is declared. The catalog must outlive this.
  Fuzzer(const Catalog& catalog, std::span<const std::string> ops,
         std::span<const std::string> dtype_names, std::int64_t seed);

  // The same case for the same seed and index. Throws if the declarations seem to admit none.
  [[nodiscard]] Case draw(std::int64_t index) const;

 private:
  struct Choice {
    const Declaration* declared;
    std::vector<Dtype> dtypes;
  };

  [[nodiscard]] std::optional<Step> draw_step(const Declaration& declared, const Shape& shape,
                                              Dtype dtype, Chooser& chooser) const;
  [[nodiscard]] bool extend(Case& program, Chooser& chooser) const;

  std::int64_t seed_;
  std::vector<Dtype> wanted_dtypes_;
  std::vector<Choice> choices_;
};

}  // namespace lockstep::corpus
