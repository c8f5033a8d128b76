#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace lockstep::sim {

struct Program;

using Dim3 = std::array<std::uint32_t, 3>;

// The place of a thread or block, counted with x fastest.
Dim3 unravel(std::uint64_t number, const Dim3& size);

// One thread at one statement.
struct Site {
  const Program* program;
  std::uint32_t statement;
  Dim3 block;
  Dim3 thread;

  // As in "scan.cu:12", or "kernel.cu:40 (inlined from scan.cuh:12)".
  [[nodiscard]] std::string source_line() const;

  // As in "in scan at scan.cu:12, block (1,0,0) thread (3,0,0)".
  [[nodiscard]] std::string describe() const;
};

// A kernel's name without its mangling, template arguments and parameters.
std::string readable_name(const std::string& mangled);

}  // namespace lockstep::sim
