// The instructions of tensor cores. Operands and results pass through the warp's stage.
#include <charconv>

#include "simulator/instructions/fragment.hpp"
#include "simulator/instructions/opcodes.hpp"
#include "simulator/instructions/types.hpp"

namespace lockstep::sim {
namespace {

using Role = Fragment::Role;

// Where operands are staged. Results start at 0.
constexpr std::size_t second = 8;
constexpr std::size_t third = 16;

// It travels as an instruction's immediate.
struct Form {
  uint64_t m : 8;
  uint64_t n : 8;
  uint64_t k : 8;
  uint64_t d : 4;  // these four are Elements
  uint64_t a : 4;
  uint64_t b : 4;
  uint64_t c : 4;
  uint64_t role : 2;  // of what is loaded or stored
  uint64_t is_opaque : 1;
  uint64_t is_transposed : 1;
  uint64_t saturates : 1;
  uint64_t count : 3;  // of the matrices of ldmatrix
  uint64_t unused : 16;

  [[nodiscard]] Fragment fragment(Role own, uint64_t type) const {
    const auto element = static_cast<Element>(type);
    const auto rows = static_cast<int>(own == Role::b ? k : m);
    const auto columns = static_cast<int>(own == Role::a ? k : n);
    const bool is_doubled = is_opaque && element == Element::f16 && own != Role::accumulator;
    const int registers =
        is_doubled ? 8 : rows * columns * std::min(bits_of(element), 32) / 32 / warp_size;
    return {own, element, rows, columns, registers, is_opaque != 0};
  }
};

// A matrix instruction is one act of the whole warp, so its lanes do not race with each other.
Form meet(const Warp& warp, const Instruction& instruction, LaneMask lanes) {
  if (lanes != all_lanes)
    throw Fault(LOCKSTEP_SIM_SYNC, "partial warp", "a matrix instruction needs all 32 lanes",
                first_lane(lanes));
  if (RaceDetector* detector = warp.block().detector)
    detector->ordering.sync_lanes(warp.ordered(0), lanes, true);
  return std::bit_cast<Form>(instruction.immediate);
}

// The sum is in doubles, and rounded once. The hardware's order and rounding are not public.
void multiply(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Form form = meet(warp, instruction, lanes);
  WarpExtras::Staged* staged = warp.extras().staged.data();
  const Fragment::Values a = form.fragment(Role::a, form.a).read(staged);
  const Fragment::Values b = form.fragment(Role::b, form.b).read(staged + second);
  Fragment::Values sums = form.fragment(Role::accumulator, form.c).read(staged + third);
  for (std::size_t at = 0; at < sums.size(); ++at) {
    std::optional<double>& sum = sums[at];
    for (std::size_t k = 0; k < form.k && sum; ++k) {
      const std::optional<double> x = a[at / form.n * form.k + k];
      const std::optional<double> y = b[k * form.n + at % form.n];
      sum = x && y ? std::optional(std::fma(*x, *y, *sum)) : std::nullopt;
    }
  }
  form.fragment(Role::accumulator, form.d).write(sums, staged, form.saturates);
}

// Moves each element between the stage and address_of(lane, register, part, place).
template <class AddressOf>
void transfer(Warp& warp, const Instruction& instruction, const Fragment& fragment, bool stores,
              const AddressOf& address_of) {
  WarpExtras::Staged* staged = warp.extras().staged.data();
  const int bits = bits_of(fragment.element);
  fragment.for_each([&](int lane, int reg, int part, int place) {
    const uint64_t address = address_of(lane, reg, part, place);
    uint64_t value = stores ? staged[reg].values[lane] >> (part * bits) : 0;
    const std::span bytes = std::as_writable_bytes(std::span(&value, 1)).first(bits / 8);
    if (stores)
      return write_bytes(warp, instruction, lane, address, bytes,
                         !has_lane(staged[reg].undefined, lane));
    const bool is_defined = read_bytes(warp, instruction, lane, address, bytes);
    fragment.put(staged[reg], lane, part, value, is_defined);
  });
  meet(warp, instruction, all_lanes);
}

const uint64_t* addresses_of(Warp& warp, LaneMask lanes, uint64_t alignment) {
  const WarpExtras::Staged& staged = warp.extras().staged[third];
  for_each_lane(lanes, [&](int lane) {
    if (has_lane(staged.undefined, lane))
      throw Fault(LOCKSTEP_SIM_MEMORY, "uninitialised value",
                  "an address depends on an uninitialised value", lane);
    if (staged.values[lane] % alignment != 0)
      throw Fault(LOCKSTEP_SIM_MEMORY, "misaligned matrix",
                  fmt::format("a matrix's row must be aligned to {} bytes", alignment), lane);
  });
  return staged.values.data();
}

template <bool stores>
void transfer_tile(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Form form = meet(warp, instruction, lanes);
  const Fragment fragment = form.fragment(static_cast<Role>(form.role), form.a);
  const uint64_t start = addresses_of(warp, lanes, 16)[0];
  const uint64_t stride = warp.extras().staged[third + 1].values[0];
  transfer(warp, instruction, fragment, stores, [&](int, int, int, int place) {
    const uint64_t row = place / fragment.columns;
    const uint64_t column = place % fragment.columns;
    return start + (form.is_transposed ? column * stride + row : row * stride + column) *
                       bits_of(fragment.element) / 8;
  });
}

// Each of up to four 8x8 matrices has its rows at the addresses of eight lanes.
template <bool stores>
void transfer_rows(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Form form = meet(warp, instruction, lanes);
  const uint64_t* rows = addresses_of(warp, all_lanes >> (32 - 8 * form.count), 16);
  const Fragment fragment{Role::a, Element::f16, 8, 8, static_cast<int>(form.count), true};
  transfer(warp, instruction, fragment, stores, [&](int lane, int reg, int part, int) {
    const int row = lane / 4;
    const int column = lane % 4 * 2 + part;
    return rows[reg * 8 + (form.is_transposed ? column : row)] +
           uint64_t{2} * (form.is_transposed ? row : column);
  });
}

void emit(Decoder& decoder, Effect effect, Form form) {
  const Value everyone = decoder.constant(all_lanes, false);
  decoder.emit(Instruction::Kind::collective, effect, {&everyone, 1}).immediate =
      std::bit_cast<int64_t>(form);
}

// As in m16n8k16.
Form take_shape(Decoder& decoder) {
  decoder.ignore({"sync", "aligned", "row", "col", "rn"});
  const std::string_view text = decoder.take_next();
  std::array<uint8_t, 3> sizes{};
  const char* at = text.begin();
  for (std::size_t i = 0; i < sizes.size() && at != text.end() && *at == "mnk"[i]; ++i)
    at = std::from_chars(at + 1, text.end(), sizes[i]).ptr;
  if (at != text.end() || sizes[0] < 8 || sizes[1] < 8) decoder.refuse();
  return {.m = sizes[0], .n = sizes[1], .k = sizes[2]};
}

bool is_wide(uint64_t element) { return static_cast<Element>(element) == Element::f64; }

void require_fit(const Decoder& decoder, std::size_t operand, const Fragment& fragment) {
  if (std::ssize(decoder.terms(operand)) != fragment.registers || fragment.registers > 8)
    decoder.refuse();
}

template <bool is_opaque>
void decode_multiply(Decoder& decoder) {
  const bool saturates = decoder.take("satfinite");
  Form form = take_shape(decoder);
  const auto next = [&] { return static_cast<uint64_t>(take_element(decoder)); };
  form.is_opaque = is_opaque;
  form.saturates = saturates;
  form.d = next();
  form.c = next();
  // wmma leaves out the types of a and b if they are f16.
  if (!decoder.has_only({})) {
    form.a = form.c;
    form.b = next();
    form.c = next();
  }
  require_fit(decoder, 0, form.fragment(Role::accumulator, form.d));
  require_fit(decoder, 1, form.fragment(Role::a, form.a));
  require_fit(decoder, 2, form.fragment(Role::b, form.b));
  require_fit(decoder, 3, form.fragment(Role::accumulator, form.c));
  for (const std::size_t operand : {1, 2, 3})
    stage(decoder, operand, is_wide(form.a), (operand - 1) * second);
  emit(decoder, multiply, form);
  unstage(decoder, 0, is_wide(form.d));
}

// The registers are the first operand of a load, and the second of a store.
void emit_transfer(Decoder& decoder, Effect effect, Form form, ptx::Space space, bool stores) {
  stage(decoder, std::array{whole_address(decoder, stores ? 0 : 1, space)}, third);
  if (stores) stage(decoder, 1, is_wide(form.a), 0);
  emit(decoder, effect, form);
  if (!stores) unstage(decoder, 0, is_wide(form.a));
}

void decode_wmma(Decoder& decoder) {
  const std::size_t action = decoder.take_one({"load", "store", "mma"});
  if (action == 2) return decode_multiply<true>(decoder);
  const std::size_t role = std::min<std::size_t>(decoder.take_one({"a", "b", "c", "d"}), 2);
  const bool is_transposed = decoder.take("col");
  const ptx::Space space = take_space(decoder);
  Form form = take_shape(decoder);
  form.role = role;
  form.is_opaque = 1;
  form.is_transposed = is_transposed;
  form.a = static_cast<uint64_t>(take_element(decoder));
  const Fragment fragment = form.fragment(static_cast<Role>(role), form.a);
  require_fit(decoder, action, fragment);
  if (bits_of(fragment.element) < 8) decoder.refuse();
  const Value stride =
      decoder.operand_count() > 2
          ? decoder.read(2, ptx::b32)
          : decoder.constant(is_transposed ? fragment.rows : fragment.columns, false);
  stage(decoder, {&stride, 1}, third + 1);
  emit_transfer(decoder, action == 1 ? transfer_tile<true> : transfer_tile<false>, form, space,
                action == 1);
}

template <bool stores>
void decode_rows(Decoder& decoder) {
  decoder.ignore({"sync", "aligned", "m8n8", "b16"});
  Form form{};
  form.count = 1U << decoder.take_one({"x1", "x2", "x4"});
  form.is_transposed = decoder.take("trans");
  if (decoder.terms(stores ? 1 : 0).size() != form.count) decoder.refuse();
  emit_transfer(decoder, transfer_rows<stores>, form, take_space(decoder), stores);
}

}  // namespace

Opcodes matrix_opcodes() {
  return {{"mma", decode_multiply<false>},
          {"wmma", decode_wmma},
          {"ldmatrix", decode_rows<false>},
          {"stmatrix", decode_rows<true>}};
}

}  // namespace lockstep::sim
