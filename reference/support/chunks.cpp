#include "reference/support/chunks.hpp"

namespace lockstep::reference {

Words read_words(const Tensor& tensor, Range range) {
  Words words(range.count);
  if (range.count > 0) tensor.read(range.first, as_span(words));
  return words;
}

Reals read_reals(const Tensor& tensor, Range range) {
  if (tensor.dtype() == Dtype::f32 && tensor.bytes() != nullptr) {
    const auto* floats = reinterpret_cast<const float*>(tensor.bytes());
    Reals reals(range.count);
    with_widest_vectors(
        [=, out = reals.data()] { std::copy_n(floats + range.first, range.count, out); });
    return reals;
  }
  Words words = read_words(tensor, range);
  Reals reals(range.count);
  to_reals(tensor.dtype(), as_span(words), as_span(reals));
  return reals;
}

Reals rounded(Dtype dtype, Reals values) {
  round_reals(dtype, as_span(values));
  return values;
}

Reals rounding_error(Dtype dtype, int roundings, const Reals& magnitude) {
  const Precision working(dtype);
  const Reals error = (roundings + 1) * working.unit * magnitude + roundings * working.tiniest;
  return (magnitude > 0 && magnitude < infinity).select(error, 0);
}

}  // namespace lockstep::reference
