#include "checker/judge/judge.hpp"

#include <algorithm>
#include <cmath>

#include "checker/judge/compare.hpp"
#include "checker/judge/device_findings.hpp"
#include "corpus/inputs/fill.hpp"
#include "corpus/inputs/layout.hpp"

namespace lockstep::checker {
namespace {

// A smaller input is generated once and kept; a larger one is generated again when it is read.
constexpr std::int64_t largest_stored_input = 1 << 22;

// A call of many outputs can be wrong in all of them.
constexpr std::size_t max_findings = 8;

// The case's text is at fault, in a way that only running it shows.
struct BadCase : std::runtime_error {
  using std::runtime_error::runtime_error;
};

bool is_finite(const reference::Tensor& tensor) {
  bool all = true;
  std::array<Word, reference::block_size> words;
  for_each_chunk({0, is_float(tensor.dtype()) ? tensor.count() : 0}, reference::block_size,
                 [&](Range range) {
                   const std::span piece(words.data(), range.count);
                   tensor.read(range.first, piece);
                   all = all && std::ranges::all_of(piece, [&](Word word) {
                           return std::isfinite(to_real(tensor.dtype(), word));
                         });
                 });
  return all;
}

}  // namespace

Result Judge::judge(const corpus::Case& test_case) {
  result_ = {};
  Hasher digest;
  try {
    for (const corpus::Buffer& buffer : test_case.buffers)
      named_.emplace(buffer.name, prepare(buffer.tensor));
    if (target_.framework && target_.framework->fuses() &&
        test_case.steps.size() + test_case.buffers.size() > 1) {
      judge_fused({test_case.steps, test_case.buffers}, digest);
    } else {
      for (const corpus::Step& step : test_case.steps) {
        ++result_.step;
        judge_step(step, digest);
        if (!result_.findings.empty() || result_.is_invalid_call) break;
      }
    }
  } catch (const OutOfMemory& error) {
    result_.findings = {{Verdict::skipped, "not enough memory", error.what()}};
  } catch (const reference::BeyondLimits& error) {
    result_.findings = {{Verdict::skipped, "beyond Lockstep's limits", error.what()}};
  } catch (const BadCase& error) {
    result_.findings = {{Verdict::error, "bad case", error.what()}};
  } catch (const std::exception& error) {
    result_.findings = {{Verdict::error, "checker failure", error.what()}};
    is_sound_ = false;
  }
  named_.clear();
  std::ranges::stable_sort(result_.findings, {}, &Finding::kind);
  result_.findings.resize(std::min(result_.findings.size(), max_findings));
  return std::move(result_);
}

Result Judge::judge_repeatedly(const corpus::Case& test_case, std::int64_t times) {
  const bool may_vary = std::ranges::any_of(
      test_case.steps, [](const corpus::Step& step) { return step.op->traits.scatters; });
  Result first = judge(test_case);
  for (std::int64_t attempt = 2; attempt <= times && first.findings.empty() && is_sound_;
       ++attempt) {
    Result again = judge(test_case);
    if (again.findings.empty() && (may_vary || again.digest == first.digest)) continue;
    again.findings.push_back(
        {Verdict::unstable, "results differ between repeats",
         fmt::format("attempt {} differs from the first, which passed", attempt)});
    return again;
  }
  return first;
}

void Judge::add(std::vector<Finding> findings) {
  std::ranges::move(findings, std::back_inserter(result_.findings));
}

// An earlier step's output is contiguous.
std::vector<corpus::TensorSpec> Judge::input_specs(const corpus::Step& step) const {
  std::vector<corpus::TensorSpec> specs;
  specs.reserve(step.arguments.size());
  for (const corpus::Argument& argument : step.arguments) {
    if (const auto* spec = std::get_if<corpus::TensorSpec>(&argument)) {
      specs.push_back({.dtype = spec->dtype,
                       .shape = spec->shape,
                       .layout = spec->layout,
                       .layout_argument = spec->layout_argument});
    } else {
      const DeviceTensor& earlier = named_.at(std::get<std::string>(argument)).device;
      specs.push_back({.dtype = earlier.dtype,
                       .shape = earlier.view.shape,
                       .layout = &corpus::layout_kinds().front()});
    }
  }
  return specs;
}

// Nothing, with the case marked as skipped, if the target leaves the step out.
std::optional<std::size_t> Judge::find_declared(const corpus::Step& step) {
  const std::vector<corpus::TensorSpec> inputs = input_specs(step);
  dtype_ = corpus::leading_dtype(*step.op, inputs, step.attributes);
  result_.op = step.op->name;
  result_.dtype = dtype_ ? name(*dtype_) : "";
  result_.digest.reset();
  witness_.starts_step(result_);

  std::string_view lacking = "op";
  for (const std::size_t position : target_.catalog.positions_of(*step.op)) {
    const char* cause = target_.catalog.declarations()[position].exclusion(inputs, step.attributes);
    if (cause == nullptr) return position;
    if (lacking == "op" || lacking == "dtype") lacking = cause;
  }
  skip(lacking);
  return std::nullopt;
}

void Judge::skip(std::string_view what) {
  add({{Verdict::skipped, fmt::format("{} not declared", what),
        what == "op"
            ? fmt::format("the target does not declare {} on {}", result_.op,
                          target_.provenance.device.name)
            : fmt::format("the target's declaration of {} leaves out this {}", result_.op, what)}});
}

Judge::Operand Judge::prepare(const corpus::Argument& argument) {
  const auto* spec = std::get_if<corpus::TensorSpec>(&argument);
  if (spec == nullptr) return named_.at(std::get<std::string>(argument));
  reference::Tensor values = corpus::generate(*spec);
  if (values.count() <= largest_stored_input) values = values.stored();
  return {upload(target_.runtime, values, corpus::memory_view(*spec)), values};
}

void Judge::judge_step(const corpus::Step& step, Hasher& digest) {
  const std::optional<std::size_t> declared = find_declared(step);
  if (!declared) return;
  const corpus::Declaration& declaration = target_.catalog.declarations()[*declared];

  std::vector<DeviceTensor> inputs;
  std::vector<reference::Tensor> values;
  for (const corpus::Argument& argument : step.arguments) {
    Operand operand = prepare(argument);
    if (declaration.needs_finite && !is_finite(operand.values)) return skip("NaN or infinity");
    operand.device.buffer->seal(fmt::format("input {}", step.op->operand(inputs.size()).name));
    inputs.push_back(std::move(operand.device));
    values.push_back(std::move(operand.values));
  }
  reference::Outputs expected;
  std::optional<std::string> why_invalid;
  try {
    expected = reference::Call(*step.op, std::move(values), step.attributes).expect();
    for (const Accuracy& accuracy : accuracies_) accuracy.apply(*step.op, expected);
  } catch (const reference::InvalidCall& error) {
    // What a framework makes of a call that Lockstep does not define is its own affair.
    if (!declaration.validates || target_.framework) return skip("invalid call");
    why_invalid = error.what();
    result_.is_invalid_call = true;
  }

  Invocation call(target_.runtime, step, inputs, why_invalid ? nullptr : &expected);
  judge_call(call, {{&step, 1}}, *declared, why_invalid, digest);
  if (result_.findings.empty() && !why_invalid) name_outputs(step, call);
}

// The result has the last step's op, since no earlier one can be seen.
void Judge::judge_fused(const corpus::Program& program, Hasher& digest) {
  std::vector<DeviceTensor> inputs;
  std::vector<reference::Tensor> values;
  for (const corpus::Argument& argument : program.inputs()) {
    Operand operand = prepare(argument);
    operand.device.buffer->seal(fmt::format("input {}", inputs.size()));
    inputs.push_back(std::move(operand.device));
    values.push_back(std::move(operand.values));
  }
  result_.dtype = values.empty() ? "" : name(values.front().dtype());
  for (const corpus::Step& step : program.steps) {
    ++result_.step;
    result_.op = step.op->name;
    // Whether a narrow declaration admits a hidden step cannot be told.
    const std::span<const std::size_t> positions = target_.catalog.positions_of(*step.op);
    if (positions.empty() || target_.catalog.declarations()[positions.front()].is_narrow)
      return skip("op");
  }
  witness_.starts_step(result_);
  reference::Outputs expected;
  try {
    expected = program.expect(values);
  } catch (const reference::InvalidCall&) {
    return skip("invalid call");
  }
  for (const Accuracy& accuracy : accuracies_) accuracy.apply(*program.steps.back().op, expected);
  Invocation call(target_.runtime, program.steps.back(), inputs, &expected);
  judge_call(call, program, 0, std::nullopt, digest);
}

void Judge::judge_call(Invocation& call, const corpus::Program& program, std::size_t declared,
                       const std::optional<std::string>& why_invalid, Hasher& digest) {
  Framework::Outcome outcome{};
  witness_.enters_target(call.elements());
  const LockstepStatus status = call.run(
      [&](const LockstepCall* raw) {
        if (!target_.framework) return [&]() noexcept { return target_.ops[declared].run(raw); }();
        outcome = target_.framework->run(program, call.inputs(), call.first_output_bytes(), *raw);
        return outcome.status;
      },
      dtype_);
  DeviceReport device = question_device(target_);
  witness_.leaves_target();
  is_sound_ = device.is_sound && outcome.is_sound;
  if (outcome.finding) return add({*outcome.finding});
  if (call.failure && is_sound_) std::rethrow_exception(call.failure);

  add(call.findings);
  add(std::move(device.findings));
  judge_status(call, status, why_invalid);
  if (is_sound_) {
    const auto inspect = [&](const Buffer& buffer) {
      if (const auto damage = buffer.find_damage()) add({*damage});
    };
    for (const DeviceTensor& input : call.inputs()) inspect(*input.buffer);
    for (const DeviceTensor& output : call.outputs) inspect(*output.buffer);
    std::ranges::for_each(call.scratch, inspect);
    if (status == LOCKSTEP_OK && !why_invalid) judge_outputs(call, *call.expected(), digest);
  }
  if (!result_.findings.empty()) add(std::move(device.handled_launches));
}

void Judge::judge_status(const Invocation& call, LockstepStatus status,
                         const std::optional<std::string>& why_invalid) {
  if (why_invalid) {
    if (status != LOCKSTEP_OK) return;
    add({{Verdict::accepted, "invalid call accepted",
          "the call succeeded, although " + *why_invalid}});
  } else if (status == LOCKSTEP_NO_KERNEL) {
    add({{Verdict::missing, "no kernel",
          fmt::format("{} is declared, but has no kernel for {} on {}{}{}", result_.op,
                      result_.dtype, target_.provenance.device.name,
                      call.error_message.empty() ? "" : ": ", call.error_message)}});
  } else if (status != LOCKSTEP_OK && !call.refused_memory) {
    add({{Verdict::rejected, "valid call rejected",
          "the call is valid, but failed: " +
              (call.error_message.empty() ? "no reason given" : call.error_message)}});
  }
}

void Judge::judge_outputs(const Invocation& call, const reference::Outputs& expected,
                          Hasher& digest) {
  if (call.outputs.size() != expected.size()) {
    if (!call.findings.empty()) return;
    return add(
        {{Verdict::shape, "wrong number of outputs",
          fmt::format("expected {} outputs, got {}", expected.size(), call.outputs.size())}});
  }
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const DeviceTensor& output = call.outputs[i];
    if (output.view.shape != expected[i].shape || output.dtype != expected[i].dtype) return;
    if (const LockstepSimulator* simulator = target_.runtime.simulator) {
      simulator->require_defined(output.buffer->data(), element_count(output.view.shape),
                                 size_of(output.dtype));
      add(take_simulator_findings(target_.runtime));
    }
    Comparison comparison = compare(expected[i], stream(output), output_name(i), chunk_, digest);
    result_.worst_error = std::max(result_.worst_error, comparison.worst_error);
    result_.is_exact = result_.is_exact && comparison.is_exact;
    add(std::move(comparison.findings));
  }
  result_.digest = digest.value();
}

void Judge::name_outputs(const corpus::Step& step, const Invocation& call) {
  if (step.names.empty()) return;
  if (step.names.size() != call.outputs.size()) {
    throw BadCase(fmt::format("{} has {} outputs here, but the case names {}", result_.op,
                              call.outputs.size(), step.names.size()));
  }
  for (std::size_t i = 0; i < step.names.size(); ++i) {
    named_.insert_or_assign(step.names[i], Operand{call.outputs[i], download(call.outputs[i])});
  }
}

}  // namespace lockstep::checker
