#include "reference/support/tally.hpp"

namespace lockstep::reference {

void Tallies::estimate(Dtype dtype, std::span<Estimate> out) const {
  const Precision working(dtype);
  const Members::ConstMapType all(members_.data(), members_.rows(), members_.cols());
  with_widest_vectors([=] {
    const std::int64_t count = std::ssize(out);
#pragma GCC ivdep
    for (std::int64_t i = 0; i < count; ++i) {
      const Estimate one =
          Tally{all(i, 0), all(i, 1), all(i, 2), all(i, 3), all(i, 4), all(i, 5)}.estimate(working);
      out[i].value = one.value;
      out[i].bound = one.bound;
    }
  });
}

}  // namespace lockstep::reference
