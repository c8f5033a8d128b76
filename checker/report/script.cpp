#include "checker/report/script.hpp"

#include "checker/project/builder.hpp"
#include "checker/report/text.hpp"
#include "checker/report/wording.hpp"
#include "corpus/inputs/fill.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/language/parser.hpp"

namespace lockstep::checker {

std::string standalone_script(const db::Run& run, const db::Entry& entry,
                              const std::string& config) {
  const auto& [build, toolchain, device] = run.provenance;
  if (!toolchain.is_framework()) throw std::runtime_error("--script is for the runs of frameworks");
  const PreparedTarget prepared = prepare_target({build.target, toolchain.name, "", config});
  if (!prepared.source) throw std::runtime_error(prepared.build_error);
  const auto& spec = std::get<FrameworkSpec>(*prepared.source);
  const Target target = Target::load(spec, DeviceChoice::parse(device.name));

  corpus::Case parsed = corpus::parse_case(entry.case_text, 0, target.catalog.own_ops());
  if (!target.framework->fuses()) parsed.steps.resize(std::max(entry.result.step, 1));
  const corpus::Program program{parsed.steps, parsed.buffers};
  std::vector<DeviceTensor> inputs;
  for (const corpus::Argument& argument : program.inputs()) {
    const corpus::TensorSpec& tensor = inputs.size() < parsed.buffers.size()
                                           ? parsed.buffers[inputs.size()].tensor
                                           : std::get<corpus::TensorSpec>(argument);
    inputs.push_back(upload(target.runtime, corpus::generate(tensor), corpus::memory_view(tensor)));
  }
  // Not the first two lines, where a comment could set the file's encoding.
  return fmt::format(
      "# Written by Lockstep. It needs only NumPy and the framework.\n#\n# {}\n# With {} on {}: "
      "{}\n{}",
      printable(entry.case_text), printable(toolchain.text()), printable(device_text(device)),
      printable(entry.result.findings.empty() ? "pass" : detail_of(entry.result)),
      target.framework->script(program, inputs));
}

}  // namespace lockstep::checker
