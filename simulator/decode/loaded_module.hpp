#pragma once

#include <unordered_map>

#include "simulator/machine/memory.hpp"
#include "simulator/machine/program.hpp"

namespace lockstep::sim {

// A PTX module on a device: decodes its kernels, and gives its global variables their memory.
class LoadedModule {
 public:
  LoadedModule(std::string text, Memory& memory) : module_(std::move(text)), memory_(memory) {}

  Program decode(std::string_view kernel_name);

  // Null if there is no global variable of that name.
  Region* find_global(std::string_view name);

  [[nodiscard]] const ptx::Module& module() const { return module_; }

  // Those that have been called other than inline.
  [[nodiscard]] const std::deque<Program>& functions() const { return functions_; }

 private:
  using Addresses = std::unordered_map<std::string_view, std::uint64_t>;

  // What a kernel has in common with the functions that it calls.
  struct Family {
    Addresses shared;
    std::unordered_map<std::uint64_t, const Program*> functions;
  };

  Program decode(ptx::Kernel kernel, std::string_view name, Family& family, bool is_function);
  const Program& find_function(Family& family, std::uint64_t address);
  std::optional<std::uint64_t> address_of(std::string_view name);

  ptx::Module module_;
  Memory& memory_;
  std::unordered_map<std::string_view, Region*> globals_;
  std::vector<std::string_view> function_names_;  // in order of their addresses
  std::deque<Family> families_;
  std::deque<Program> functions_;
};

}  // namespace lockstep::sim
