#pragma once

#include "corpus/case.hpp"

namespace lockstep::corpus {

// Beyond about this many, the bound on the variance of offset values nears the variance itself.
inline constexpr std::int64_t longest_offset_row = 320;

// Choices that look random but depend on the given text alone, so that adding cases to a suite
// leaves all others, and their IDs, as they were.
class Chooser {
 public:
  explicit Chooser(std::string_view topic);
  Chooser(const reference::Op& op, const Shape& shape, std::string_view topic);

  std::size_t below(std::size_t limit);

  template <class Options>
  auto among(const Options& options) {
    return *(std::begin(options) + below(std::size(options)));
  }

 private:
  std::uint64_t key_;
  std::uint64_t draws_ = 0;
};

// A one-step case that a suite is putting together.
struct Draft {
  struct Input {
    Dtype dtype;
    Shape shape;
    std::string fill;
    std::string layout;
    bool keeps_fill = false;  // since the call makes sense with no other
  };

  const reference::Op* op;
  std::vector<Input> inputs;
  std::string attributes;
  Dtype result_dtype;  // for an op with a dtype attribute

  // A call in the given form, with a dtype, fills and layouts chosen to suit the op.
  Draft(const reference::Op& op, const Shape& shape, const reference::Form& form, Chooser& chooser);

  // Sets the dtype of every data input, or of the result if there is none.
  void set_dtype(Dtype dtype);
  [[nodiscard]] std::vector<Input*> data_inputs();
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Step step() const;
};

reference::Forms forms_of(const reference::Op& op, const Shape& shape);
std::vector<Dtype> dtypes_of(const reference::Op& op);

// A draft in one of the op's forms that is valid for the shape. The topic settles all choices.
Draft valid_draft(const reference::Op& op, const Shape& shape, std::string_view topic);

}  // namespace lockstep::corpus
