#pragma once

#include "corpus/declarations/declaration.hpp"
#include "corpus/suites/draft.hpp"
#include "corpus/suites/suite.hpp"

namespace lockstep::corpus {

// Turns a suite's cases into ones that a narrow declaration admits. Each keeps what it can of its
// values, layouts and attributes, so the narrow kernel meets every kind of case that it might.
class Fitter {
 public:
  explicit Fitter(const Declaration& declared);

  // Gives the nearest case, and if sizes have names, two with sizes drawn among their edges.
  void fit(const Step& stock, const TextSink& sink);

  // One call that the declaration admits, most often the nearest, but not always a valid one. Its
  // sizes multiply to at most `most_work`, unless the declaration needs more.
  std::optional<Step> fit_once(const Step& stock, double most_work, Chooser& chooser);

  // Whether some case so far is surely valid.
  [[nodiscard]] bool has_fitted() const { return has_fitted_; }

 private:
  struct Extents {
    Shape leading;
    Shape sizes;

    // Roughly what a call costs, as in m * n * k for a product.
    [[nodiscard]] double work() const;
  };

  [[nodiscard]] Extents nearest(std::span<const TensorSpec> inputs, Chooser& chooser) const;
  [[nodiscard]] Extents drawn(const Shape& leading, Chooser& chooser) const;
  [[nodiscard]] Shape ranked(Shape leading, std::size_t named_axes, Chooser& chooser) const;
  [[nodiscard]] Extents choose_extents(const Step& stock, bool draws, Chooser& chooser) const;
  [[nodiscard]] std::optional<Step> moved(const Step& stock, const Extents& extents,
                                          double most_work, Chooser& chooser) const;
  void take_patterns(const Step& stock);
  void reshape(std::vector<TensorSpec>& inputs, const Extents& extents) const;
  void retype(std::vector<TensorSpec>& inputs, Step& step, Chooser& chooser) const;
  void place(TensorSpec& input, Chooser& chooser) const;
  bool try_once(const Step& stock, bool draws, Chooser& chooser, const TextSink& sink);

  const Declaration& declared_;
  std::vector<OperandPattern> patterns_;  // of the case in hand
  double least_work_;
  double drawn_work_ = 0;
  bool has_fitted_ = false;
};

}  // namespace lockstep::corpus
