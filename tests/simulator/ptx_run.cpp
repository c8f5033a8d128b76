#include "simulator/ptx_run.hpp"

#include <cstring>

#include "checker/system/files.hpp"
#include "simulator/decode/loaded_module.hpp"
#include "simulator/machine/launcher.hpp"

namespace lockstep::test {

Values run_ptx(const std::string& statements, unsigned threads) {
  sim::Machine machine;
  sim::Memory& memory = machine.memory;
  static const std::string probe = checker::read_file(SOURCE_DIR "/tests/simulator/probe.ptx");
  sim::LoadedModule module(std::string(probe).insert(probe.find("// STATEMENTS"), statements),
                           memory);
  sim::Region* out = memory.allocate(threads * sizeof(std::uint64_t), "the output");
  void* arguments[] = {&out->address,
                       &memory.allocate(threads > 64 ? 8 * threads : 256, "the scratch")->address};
  sim::Launcher(module.decode("probe")).run(machine, {.block = {threads, 1, 1}}, arguments);
  if (out->undefined_store) throw std::runtime_error("the result is undefined");
  if (!machine.findings.empty()) throw std::runtime_error(machine.findings.front().what());
  Values values(threads);
  std::memcpy(values.data(), out->data, out->size);
  return values;
}

}  // namespace lockstep::test
