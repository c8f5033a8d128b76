#pragma once

#include <atomic>

#include "checker/device/runtime.hpp"
#include "checker/run/plan.hpp"
#include "core/provenance.hpp"
#include "core/result.hpp"

// What passes between the coordinator and a worker. The coordinator sends only the texts of cases.
namespace lockstep::checker {

// A worker's first message.
struct Greeting {
  enum class Lack : std::uint8_t { nothing, gpu, framework };

  std::string failure;  // why it cannot serve, if so
  Lack lack = Lack::nothing;
  Provenance provenance;
  std::vector<std::string> declarations;
  bool uses_cuda = false;
  std::vector<std::string> gpus;  // that could serve as well as its own, if the user named none

  // Of a framework.
  std::vector<std::string> libraries;
  std::vector<std::string> modes;
  bool optimises = false;
};

// One for each case, in order.
struct Answer {
  Result result;
  bool is_last = false;           // the worker is unsound, and ends
  std::int64_t needed_bytes = 0;  // if the case lacked memory
};

std::string encode(Greeting greeting);
std::string encode(Answer answer);
void decode(std::string_view bytes, Greeting& greeting);
void decode(std::string_view bytes, Answer& answer);

// A stored plan takes the same form.
std::string encode(Slice slice);
void decode(std::string_view bytes, Slice& slice);

// What a worker is doing, in memory that the coordinator can still read after a crash.
struct Activity {
  std::atomic<std::uint64_t> crossings;  // into and out of the target's code, so odd while inside
  std::atomic<std::uint64_t> finished;   // cases, of which the last may have no answer yet
  std::atomic<std::int64_t> elements;
  std::uint64_t progress;  // of the simulator
  int step;
  std::array<char, 64> op;
  std::array<char, 16> dtype;

  // The coordinator writes these.
  Allowance allowance;
  std::atomic<int> threads;

  [[nodiscard]] bool is_in_target() const { return crossings % 2 == 1; }
};

}  // namespace lockstep::checker
