#pragma once

#include "simulator/instructions/access.hpp"

// A matrix that is spread over the registers of a warp.
namespace lockstep::sim {

enum class Element : std::uint8_t { f16, bf16, tf32, f32, f64, s32, s8, u8, s4, u4 };

// Takes the statement's next modifier.
Element take_element(Decoder& decoder);
int bits_of(Element element);

// Moves operands through WarpExtras::staged, from that position on.
void stage(Decoder& decoder, std::span<const Value> values, std::size_t first);
void stage(Decoder& decoder, std::size_t operand, bool is_wide, std::size_t first);
void unstage(Decoder& decoder, std::size_t operand, bool is_wide);

struct Fragment {
  enum class Role : std::uint8_t { a, b, accumulator };

  Role role;
  Element element;
  int rows;
  int columns;
  int registers;
  bool is_opaque;  // as wmma's are: then elements are dealt out in row-major order, and may repeat

  [[nodiscard]] int per_register() const { return std::max(32 / bits_of(element), 1); }

  // The row-major index of one element of one lane's register.
  [[nodiscard]] int place(int lane, int reg, int part) const;

  // Calls visit(lane, register, part, place).
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (int lane = 0; lane < warp_size; ++lane) {
      for (int reg = 0; reg < registers; ++reg) {
        for (int part = 0; part < per_register(); ++part)
          visit(lane, reg, part, place(lane, reg, part));
      }
    }
  }

  // Row-major, with nothing for an undefined element.
  using Values = std::vector<std::optional<double>>;
  [[nodiscard]] Values read(const WarpExtras::Staged* staged) const;
  void write(const Values& values, WarpExtras::Staged* staged, bool saturates) const;

  // A register is undefined if all its parts are.
  void put(WarpExtras::Staged& staged, int lane, int part, std::uint64_t bits,
           bool is_defined) const;
};

}  // namespace lockstep::sim
