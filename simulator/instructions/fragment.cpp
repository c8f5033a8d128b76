#include "simulator/instructions/fragment.hpp"

#include <algorithm>

#include "simulator/instructions/half.hpp"
#include "simulator/instructions/types.hpp"

namespace lockstep::sim {
namespace {

constexpr std::pair<std::string_view, int> elements[] = {
    {"f16", 16}, {"bf16", 16}, {"tf32", 32}, {"f32", 32}, {"f64", 64},
    {"s32", 32}, {"s8", 8},    {"u8", 8},    {"s4", 4},   {"u4", 4}};

constexpr std::size_t staged_count = std::tuple_size_v<decltype(WarpExtras::staged)>;

template <class T>
void to_stage(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  WarpExtras::Staged& staged = warp.extras().staged[instruction.immediate];
  for_each_lane(
      lanes, [&](int lane) { staged.values[lane] = cells<T>(warp.row(instruction.in[0]))[lane]; });
  staged.undefined = (staged.undefined & ~lanes) | (warp.undefined(instruction.in[0]) & lanes);
}

template <class T>
void from_stage(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const WarpExtras::Staged& staged = warp.extras().staged[instruction.immediate];
  blend<T>(warp.row(instruction.out[0]), lanes,
           [&](auto lane) { return static_cast<T>(staged.values[lane]); });
  warp.set_undefined(instruction.out[0], lanes, staged.undefined & lanes);
}

double real_of(Element element, uint64_t bits) {
  const int unused = 64 - bits_of(element);
  switch (element) {
    case Element::f16:
      return static_cast<double>(std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
    case Element::bf16: return from_cell<float>(bits << 16);
    case Element::tf32: return from_cell<float>(bits & ~0x1fffU);
    case Element::f32: return from_cell<float>(bits);
    case Element::f64: return from_cell<double>(bits);
    case Element::u8:
    case Element::u4: return static_cast<double>(bits << unused >> unused);
    default: return static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
  }
}

uint64_t bits_for(Element element, double real, bool saturates) {
  if (element == Element::f16) return half_bits<_Float16>(real);
  if (element == Element::f64) return to_cell(real);
  if (element != Element::s32) return to_cell(static_cast<float>(real));
  return static_cast<uint32_t>(
      static_cast<int64_t>(saturates ? std::clamp<double>(real, INT32_MIN, INT32_MAX) : real));
}

}  // namespace

Element take_element(Decoder& decoder) {
  const std::string_view name = decoder.take_next();
  const auto* found =
      std::ranges::find_if(elements, [&](const auto& one) { return one.first == name; });
  if (found == std::end(elements)) decoder.refuse();
  return static_cast<Element>(found - elements);
}

int bits_of(Element element) { return elements[static_cast<int>(element)].second; }

void stage(Decoder& decoder, std::span<const Value> values, std::size_t first) {
  if (first + values.size() > staged_count) decoder.refuse();
  for (const Value& value : values) {
    decoder
        .emit(Instruction::Kind::effect, value.is_wide ? to_stage<uint64_t> : to_stage<uint32_t>,
              {&value, 1})
        .immediate = static_cast<int64_t>(first++);
  }
}

void stage(Decoder& decoder, std::size_t operand, bool is_wide, std::size_t first) {
  std::vector<Value> values;
  for (const ptx::Term& term : decoder.terms(operand))
    values.push_back(decoder.read(term, is_wide ? ptx::f64 : ptx::f32));
  stage(decoder, values, first);
}

void unstage(Decoder& decoder, std::size_t operand, bool is_wide) {
  if (decoder.terms(operand).size() > staged_count) decoder.refuse();
  for (int64_t position = 0; const ptx::Term& term : decoder.terms(operand)) {
    const Value value = decoder.temporary(is_wide);
    decoder
        .emit(Instruction::Kind::effect, is_wide ? from_stage<uint64_t> : from_stage<uint32_t>, {},
              {&value, 1})
        .immediate = position++;
    decoder.write(term, is_wide ? ptx::b64 : ptx::b32, value);
  }
}

// In `mma`, each group of four lanes has a row of a and of the accumulator, and a column of b.
int Fragment::place(int lane, int reg, int part) const {
  const int parts = per_register();
  if (is_opaque) return ((lane * registers + reg) * parts + part) % (rows * columns);
  const int group = lane / 4;
  const int along = lane % 4 * parts + part;
  if (role == Role::b) return (reg * 4 * parts + along) * columns + group;
  if (role == Role::a)
    return (group + reg % (rows / 8) * 8) * columns + reg / (rows / 8) * 4 * parts + along;
  const int number = reg * parts + part;
  return (group + number / 2 * 8) * columns + lane % 4 * 2 + number % 2;
}

Fragment::Values Fragment::read(const WarpExtras::Staged* staged) const {
  Values values(static_cast<std::size_t>(rows) * columns);
  for_each([&](int lane, int reg, int part, int at) {
    if (!has_lane(staged[reg].undefined, lane))
      values.at(at) = real_of(element, staged[reg].values[lane] >> (part * bits_of(element)));
  });
  return values;
}

void Fragment::write(const Values& values, WarpExtras::Staged* staged, bool saturates) const {
  for_each([&](int lane, int reg, int part, int at) {
    put(staged[reg], lane, part, bits_for(element, values.at(at).value_or(0), saturates),
        values[at].has_value());
  });
}

void Fragment::put(WarpExtras::Staged& staged, int lane, int part, std::uint64_t bits,
                   bool is_defined) const {
  if (part == 0) {
    staged.values[lane] = 0;
    staged.undefined |= lane_bit(lane);
  }
  staged.values[lane] |= bits << (part * bits_of(element));
  if (is_defined) staged.undefined &= ~lane_bit(lane);
}

}  // namespace lockstep::sim
