#include "simulator/instructions/library.hpp"

#include <fmt/printf.h>

#include <algorithm>

namespace lockstep::sim {
namespace {

// One lane's view of a call.
struct Caller {
  const Warp& warp;
  const Instruction& call;
  int lane;

  template <class T>
  [[nodiscard]] T read(std::uint64_t address) const {
    T value{};
    if (!read_bytes(warp, call, lane, address, std::as_writable_bytes(std::span(&value, 1))))
      throw Fault(LOCKSTEP_SIM_MEMORY, "uninitialised value", "an argument is uninitialised", lane);
    return value;
  }

  template <class T = std::uint64_t>
  [[nodiscard]] T variable(std::size_t position) const {
    return read<T>(call_variable(warp, call, position));
  }

  [[nodiscard]] std::string text(std::uint64_t address) const {
    if (address == 0) return "(null)";
    std::string all;
    while (const char next = read<char>(address++)) all += next;
    return all;
  }

  void give(auto result) const {
    write_bytes(warp, call, lane, call_variable(warp, call, 0),
                std::as_bytes(std::span(&result, 1)), true);
  }
};

// Each argument lies at the next multiple of its size.
void print(const Caller& caller) {
  const std::string format = caller.text(caller.variable(1));
  std::uint64_t next = caller.variable(2);
  std::int32_t count = 0;
  const auto take = [&]<class T>(T) {
    next = (next + sizeof(T) - 1) / sizeof(T) * sizeof(T) + sizeof(T);
    ++count;
    return caller.read<T>(next - sizeof(T));
  };
  std::string out;
  for (std::size_t at = 0; at < format.size(); ++at) {
    const std::size_t end = format[at] == '%'
                                ? format.find_first_not_of("#0- +.*123456789hlz", at + 1)
                                : std::string::npos;
    if (end == std::string::npos ||
        std::string_view("%cdiouxXpeEfFgGaAs").find(format[end]) == std::string::npos) {
      out += format[at];
      continue;
    }
    std::string spec = format.substr(at, end + 1 - at);
    at = end;
    for (std::size_t star = 0; (star = spec.find('*')) != std::string::npos;)
      spec.replace(star, 1, std::to_string(take(std::int32_t{})));
    const auto is = [&](std::string_view kinds) {
      return kinds.find(spec.back()) != std::string::npos;
    };
    out += is("%")          ? "%"
           : is("s")        ? fmt::sprintf(spec, caller.text(take(std::uint64_t{})))
           : is("p")        ? fmt::sprintf(spec, std::bit_cast<void*>(take(std::uint64_t{})))
           : is("eEfFgGaA") ? fmt::sprintf(spec, take(double{}))
           : spec.find_first_of("lz") != std::string::npos
               ? fmt::sprintf(spec, take(std::int64_t{}))
               : fmt::sprintf(spec, take(std::int32_t{}));
  }
  std::fwrite(out.data(), 1, out.size(), stdout);
  caller.give(count);
}

void fail_assertion(const Caller& caller) {
  throw Fault(LOCKSTEP_SIM_TRAP, "assertion",
              fmt::format("the assertion `{}` failed", caller.text(caller.variable(0))),
              caller.lane);
}

void allocate(const Caller& caller) {
  const Region* region =
      caller.warp.block().launch.memory.allocate(caller.variable(1), "a kernel's allocation");
  caller.give(region != nullptr ? region->address : 0);
}

void release(const Caller& caller) {
  const std::uint64_t address = caller.variable(0);
  if (address == 0) return;
  Memory& memory = caller.warp.block().launch.memory;
  Region* region = memory.find_allocation(address, 0);
  if (region == nullptr || region->address != address)
    throw Fault(LOCKSTEP_SIM_MEMORY, "bad free", "a free of what is no live allocation",
                caller.lane);
  memory.release(*region);
}

template <void (*function)(const Caller&)>
void by_lane(Warp& warp, const Instruction& call, LaneMask lanes) {
  for_each_lane(lanes, [&](int lane) { function({warp, call, lane}); });
}

}  // namespace

Effect find_library_function(std::string_view name) {
  if (name == "vprintf") return by_lane<print>;
  if (name == "__assertfail") return by_lane<fail_assertion>;
  if (name == "malloc") return by_lane<allocate>;
  return name == "free" ? by_lane<release> : nullptr;
}

}  // namespace lockstep::sim
