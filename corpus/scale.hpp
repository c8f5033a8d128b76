#pragma once

#include <functional>

#include "corpus/case.hpp"

namespace lockstep::corpus {

// The case that a line stands for, if it is one that may be used.
using ReadCase = std::function<std::optional<Case>(const std::string& line)>;

// A line with some equal sizes left open. It works on the text, and so on either corpus format.
class Scalable {
 public:
  // The choice of sizes that takes least memory once the case's largest tensor has this many
  // elements. Nothing if no choice gives a valid case.
  static std::optional<Scalable> find(const std::string& line, std::int64_t elements,
                                      const ReadCase& read);

  // With the smallest valid size for that, moved by a number of steps that keep it valid.
  [[nodiscard]] std::string text(int steps = 0) const { return with_size(size_ + steps * step_); }

 private:
  Scalable(std::string line, std::vector<std::size_t> places, std::int64_t original)
      : line_(std::move(line)), places_(std::move(places)), size_(original) {}

  [[nodiscard]] std::string with_size(std::int64_t size) const;

  // Sets the size, and gives about how many bytes the case then takes.
  std::optional<double> grow_to(std::int64_t elements, const ReadCase& read);

  std::string line_;
  std::vector<std::size_t> places_;  // where each open size starts
  std::int64_t size_;
  std::int64_t step_ = 1;
};

}  // namespace lockstep::corpus
