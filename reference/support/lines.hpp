#pragma once

#include "reference/support/elements.hpp"
#include "reference/support/pointwise.hpp"

// Ops that work along axes.
namespace lockstep::reference {

// The input with its reduced axes moved last, so that each output has a row of neighbouring terms.
struct Rows {
  Tensor terms;
  Shape out_shape;
  std::int64_t length;
};

// By the attributes `axis` and `keepdims`.
Rows rows_of(const Call& call);

// An op with those two attributes.
Op reduction(std::string_view name, std::string_view summary, Domain domain,
             Outputs (*define)(const Call&));

// The lines of a tensor along one axis, numbered in row-major order of the other axes.
class Lines {
 public:
  Lines(const Tensor& x, std::size_t axis);
  explicit Lines(const Rows& rows);

  // By the attribute `axis`.
  static Lines of(const Call& call);

  [[nodiscard]] Dtype dtype() const { return terms_.dtype(); }
  [[nodiscard]] std::int64_t length() const { return length_; }
  [[nodiscard]] std::int64_t inner() const { return inner_; }
  [[nodiscard]] Words words(std::int64_t line) const {
    return read_words(terms_, {line * length_, length_});
  }
  [[nodiscard]] Reals reals(std::int64_t line) const {
    return read_reals(terms_, {line * length_, length_});
  }
  [[nodiscard]] Row row(std::int64_t line) const { return {terms_, {line * length_, length_}}; }

  // The tensor's shape, with lines of another length.
  [[nodiscard]] Shape shape(std::int64_t length) const;

  // Outputs whose lines of that length the function fills. Lines that interleave are kept together.
  [[nodiscard]] Output estimates(
      std::int64_t length, std::function<void(std::int64_t line, std::span<Estimate>)> fill) const;
  [[nodiscard]] Tensor exact(Dtype dtype, std::int64_t length,
                             std::function<void(std::int64_t line, std::span<Word>)> fill) const;

 private:
  Tensor terms_;
  Shape shape_;
  std::optional<std::size_t> axis_;  // none for a reduction, whose shape is given whole
  std::int64_t length_;
  std::int64_t inner_ = 1;
};

// An output with a function of its own for each element's row-major index.
Output by_element(Dtype dtype, const Shape& shape,
                  std::function<Estimate(std::int64_t index)> element);

// The same for neighbours within rows of that length, which can share work.
using RowFill = std::function<void(std::int64_t first, std::span<Estimate>)>;
Output by_row(Dtype dtype, const Shape& shape, std::int64_t length, RowFill fill);

// Selected elements. Floats are compared by value, since either zero and any NaN may be selected.
Output by_value(const Tensor& tensor);

// Integers that order elements as `sort` does: the zeros are equal, and NaN is last.
Words order_keys(Dtype dtype, Words words);

// Forms for each sort of axis, and for one out of range, each followed by `more`.
Forms axis_forms(const Shape& shape, const std::string& more = "");

}  // namespace lockstep::reference
