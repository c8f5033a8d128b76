#include "checker/run/stored_plan.hpp"

#include "support/catch.hpp"

namespace lockstep::test {

TEST_CASE("A plan keeps each case once and in order, past the IDs that fit in memory") {
  constexpr std::uint64_t count = 300'000;
  const auto id_of = [](std::uint64_t i) { return i == 0 ? 0 : random_bits(1, i); };
  checker::StoredPlan plan;
  for (std::uint64_t i = 0; i < count; ++i) {
    plan.add(checker::PlannedCase{id_of(i), std::to_string(i)});
    plan.add(checker::PlannedCase{id_of(i / 3), "repeated"});
  }
  plan.finish();
  CHECK(plan.size() == count);

  std::uint64_t in_order = 0;
  while (const auto slice = plan.next_slice()) {
    for (const checker::PlannedCase& planned : slice->cases)
      in_order += planned.id == id_of(in_order) && planned.text == std::to_string(in_order) ? 1 : 0;
  }
  CHECK(in_order == count);
}

}  // namespace lockstep::test
