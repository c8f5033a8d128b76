#include "simulator/instructions/shared_words.hpp"

#include "simulator/instructions/access.hpp"

namespace lockstep::sim {
namespace {

constexpr int parts = 4;
constexpr std::int32_t word = 4;

// A warp's offsets into shared memory. A lane that is not active has the first active one's.
struct Offsets {
  Narrows of[parts];

  Offsets(const Warp& warp, const Instruction& instruction, LaneMask lanes) {
    const Row* row = warp.row(instruction.in[0]);
    const auto first = static_cast<std::int32_t>(cells<std::uint32_t>(row)[first_lane(lanes)]);
    const __m256i added = _mm256_set1_epi32(static_cast<std::int32_t>(instruction.immediate));
    for (int part = 0; part < parts; ++part) {
      Narrows given = reinterpret_cast<const Narrows*>(row)[part];
      if (lanes != all_lanes) given = narrow_lanes(lanes, part) != 0 ? given : Narrows{} + first;
      of[part] =
          reinterpret_cast<Narrows>(_mm256_add_epi32(reinterpret_cast<__m256i>(given), added));
    }
  }

  [[nodiscard]] bool are_within(std::uint64_t bytes) const {
    // An offset outside [0, last] makes itself or the difference negative.
    Narrows merged{};
    Narrows room{};
    for (const Narrows offsets : of) {
      merged |= offsets;
      room |= static_cast<std::int32_t>(bytes) - word - offsets;
    }
    return is_zero((merged & (word - 1)) | ((merged | room) & INT32_MIN));
  }

  [[nodiscard]] bool are_a_run() const {
    Narrows differences{};
    for (int part = 0; part < parts; ++part)
      differences |= (of[part] - of[0][0]) ^ (Narrows{0, 1, 2, 3, 4, 5, 6, 7} + 8 * part) * word;
    return is_zero(differences);
  }

  [[nodiscard]] const std::uint32_t* data() const {
    return reinterpret_cast<const std::uint32_t*>(of);
  }
};

}  // namespace

bool load_shared_words(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  Region& shared = warp.block().shared();
  const Offsets offsets(warp, instruction, lanes);
  if (!offsets.are_within(shared.shadow.defined_prefix())) return false;
  if (RaceDetector* detector = warp.block().detector;
      detector != nullptr && !detector->read_shared_words(warp, instruction, lanes, offsets.data()))
    return false;

  Row result;
  const bool is_direct = lanes == all_lanes || instruction.has_scratch_outputs;
  auto* out = reinterpret_cast<__m256i*>(is_direct ? warp.row(instruction.out[0]) : &result);
  for (int part = 0; part < parts; ++part) {
    // Eight lanes mostly read within eight neighbouring words, which one permutation hands out.
    const std::int32_t first = offsets.of[part][0];
    const Narrows places = (offsets.of[part] - first) >> 2;
    if (is_zero(places & ~7)) {
      out[part] = _mm256_permutevar8x32_epi32(
          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(shared.data + first)),
          reinterpret_cast<__m256i>(places));
    } else {
      out[part] = _mm256_i32gather_epi32(reinterpret_cast<const int*>(shared.data),
                                         reinterpret_cast<__m256i>(offsets.of[part]), 1);
    }
  }
  if (!is_direct) merge(warp.row(instruction.out[0]), &result, lanes, false);
  warp.set_undefined(instruction.out[0], lanes, 0);
  return true;
}

bool store_shared_words(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  Region& shared = warp.block().shared();
  const Offsets offsets(warp, instruction, lanes);
  if (!offsets.are_within(shared.size) || (warp.undefined(instruction.in[1]) & lanes) != 0)
    return false;
  const bool is_run = offsets.are_a_run();
  if (warp.block().detector != nullptr) {
    RaceDetector::Watch watch(warp, instruction, shared, word, Intent::write);
    if (!(is_run ? watch.run(offsets.data()[0]) : watch.scattered(lanes, offsets.data())))
      return false;
  }

  warp.block().has_written = true;
  const std::uint32_t* values = cells<std::uint32_t>(warp.row(instruction.in[1]));
  if (is_run) {
    std::memcpy(shared.data + offsets.data()[0], values, sizeof(Row));
    shared.shadow.define(offsets.data()[0], sizeof(Row));
    return true;
  }
  for_each_lane_quickly(lanes, [&](int lane) {
    std::memcpy(shared.data + offsets.data()[lane], values + lane, word);
  });
  shared.shadow.define_each<word>([&](const auto& define) {
    for_each_lane(lanes, [&](int lane) { define(offsets.data()[lane]); });
  });
  return true;
}

}  // namespace lockstep::sim
