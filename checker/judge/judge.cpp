#include "checker/judge/judge.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "checker/judge/compare.hpp"
#include "checker/judge/device_findings.hpp"
#include "corpus/footprint.hpp"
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
  for_each_chunk(
      {0, is_float(tensor.dtype()) ? tensor.count() : 0}, reference::block_size, [&](Range range) {
        if (!all) return;
        const std::span piece(words.data(), range.count);
        tensor.read(range.first, piece);
        all = std::ranges::all_of(
            piece, [&](Word word) { return std::isfinite(to_real(tensor.dtype(), word)); });
      });
  return all;
}

// That of the first generated tensor, so that a case's text settles the order of its warps too.
std::uint64_t order_seed(const corpus::Case& test_case) {
  for (const corpus::Argument& argument : test_case.steps.front().arguments) {
    if (const auto* spec = std::get_if<corpus::TensorSpec>(&argument)) return spec->seed;
  }
  return 0;
}

}  // namespace

// Turns whatever goes wrong into the case's finding.
void Judge::attempt(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  try {
    action();
  } catch (const OutOfMemory& error) {
    result_.findings = {lack_of_memory(error)};
    needed_bytes_ = error.needed;
  } catch (const std::bad_alloc&) {
    result_.findings = {{Verdict::skipped, "not enough memory", "the reference's was refused"}};
  } catch (const reference::BeyondLimits& error) {
    result_.findings = {{Verdict::skipped, "beyond Lockstep's limits", error.what()}};
  } catch (const BadCase& error) {
    result_.findings = {{Verdict::error, "bad case", error.what()}};
  } catch (const std::exception& error) {
    result_.findings = {{Verdict::error, "checker failure", error.what()}};
    is_sound_ = false;
  }
  result_.microseconds += (std::chrono::steady_clock::now() - start) / std::chrono::microseconds(1);
}

std::int64_t Judge::start(const corpus::Case& test_case, std::optional<Rehearsal> rehearsal) {
  case_ = &test_case;
  result_ = {};
  needed_bytes_ = 0;
  attempt([&] {
    for (const corpus::Buffer& buffer : test_case.buffers) {
      const reference::Tensor values = values_of(buffer.tensor);
      named_.emplace(
          buffer.name,
          Operand{upload(target_.runtime, values, corpus::memory_view(buffer.tensor)), values});
    }
    const bool is_fused = target_.framework && target_.framework->fuses() &&
                          test_case.steps.size() + test_case.buffers.size() > 1;
    is_fused ? prepare_fused() : prepare_next_step(std::move(rehearsal));
  });
  return call_ ? call_->elements() : 0;
}

Result Judge::finish() {
  attempt([&] {
    Hasher digest;
    while (call_) {
      judge_call(*call_, digest);
      const bool goes_on = result_.findings.empty() && !why_invalid_;
      if (goes_on && program_.is_one_step()) name_outputs(program_.steps.front(), *call_);
      call_.reset();
      if (goes_on && result_.step < std::ssize(case_->steps)) prepare_next_step();
    }
  });
  call_.reset();
  named_.clear();
  std::ranges::stable_sort(result_.findings, {}, &Finding::kind);
  result_.findings.resize(std::min(result_.findings.size(), max_findings));
  if (note_) result_.findings.push_back(*std::exchange(note_, std::nullopt));
  return std::move(result_);
}

Result Judge::finish_repeatedly(std::int64_t times) {
  const bool may_vary = std::ranges::any_of(
      case_->steps, [](const corpus::Step& step) { return step.op->traits.scatters; });
  Result first = finish();
  for (std::int64_t attempt = 2; attempt <= times && first.verdict() == Verdict::pass && is_sound_;
       ++attempt) {
    start(*case_);
    Result again = finish();
    first.microseconds = again.microseconds += first.microseconds;
    if (again.verdict() == Verdict::pass && (may_vary || again.digest == first.digest)) continue;
    again.findings.insert(
        std::ranges::find(again.findings, Verdict::pass, &Finding::kind),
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

reference::Tensor Judge::values_of(const corpus::Argument& argument) const {
  const auto* spec = std::get_if<corpus::TensorSpec>(&argument);
  if (spec == nullptr) return named_.at(std::get<std::string>(argument)).values;
  const reference::Tensor values = corpus::generate(*spec);
  return values.count() <= largest_stored_input ? values.stored() : values;
}

// Whether the inputs fit is asked first, since the reference may read them to learn its shapes.
Judge::Inputs Judge::plan_inputs(std::span<const corpus::Argument> arguments,
                                 std::vector<reference::Tensor> known_values) const {
  Inputs inputs{arguments, std::move(known_values)};
  for (const corpus::Argument& argument : arguments) {
    if (const auto* spec = std::get_if<corpus::TensorSpec>(&argument))
      inputs.bytes += corpus::bytes_of(*spec);
  }
  target_.runtime.require_room(inputs.bytes);
  inputs.values.reserve(arguments.size());
  for (const corpus::Argument& argument : arguments.subspan(inputs.values.size()))
    inputs.values.push_back(values_of(argument));
  return inputs;
}

std::vector<DeviceTensor> Judge::place(const Inputs& inputs, const reference::Op* op) const {
  std::vector<DeviceTensor> placed;
  placed.reserve(inputs.arguments.size());
  for (const corpus::Argument& argument : inputs.arguments) {
    const std::size_t position = placed.size();
    const auto* spec = std::get_if<corpus::TensorSpec>(&argument);
    placed.push_back(spec != nullptr ? upload(target_.runtime, inputs.values[position],
                                              corpus::memory_view(*spec))
                                     : named_.at(std::get<std::string>(argument)).device);
    std::string name = "input ";
    op != nullptr ? name += op->operand(position).name : name += std::to_string(position);
    placed.back().buffer->seal(std::move(name));
  }
  return placed;
}

void Judge::prepare_next_step(std::optional<Rehearsal> rehearsal) {
  const corpus::Step& step = case_->steps[result_.step++];
  const std::optional<std::size_t> declared = find_declared(step);
  if (!declared) return;
  declared_ = *declared;
  const corpus::Declaration& declaration = target_.catalog.declarations()[declared_];

  const Inputs inputs = rehearsal ? plan_inputs(step.arguments, std::move(rehearsal->inputs))
                                  : plan_inputs(step.arguments);
  if (declaration.needs_finite && !std::ranges::all_of(inputs.values, is_finite))
    return skip("NaN or infinity");
  try {
    submit({{&step, 1}}, inputs,
           rehearsal ? std::move(rehearsal->expected)
                     : reference::Call(*step.op, inputs.values, step.attributes).expect());
  } catch (const reference::InvalidCall& error) {
    // What a framework makes of a call that Lockstep does not define is its own affair.
    if (!declaration.validates || target_.framework) return skip("invalid call");
    result_.is_invalid_call = true;
    submit({{&step, 1}}, inputs, std::nullopt);
    why_invalid_ = error.what();
  }
}

// The result has the last step's op, since no earlier one can be seen.
void Judge::prepare_fused() {
  const corpus::Program program{case_->steps, case_->buffers};
  const std::vector<corpus::Argument> arguments = program.inputs();
  const Inputs inputs = plan_inputs(arguments);
  result_.dtype = inputs.values.empty() ? "" : name(inputs.values.front().dtype());
  for (const corpus::Step& step : program.steps) {
    ++result_.step;
    result_.op = step.op->name;
    // Whether a narrow declaration admits a hidden step cannot be told.
    const std::span<const std::size_t> positions = target_.catalog.positions_of(*step.op);
    if (positions.empty() || target_.catalog.declarations()[positions.front()].is_narrow)
      return skip("op");
  }
  witness_.starts_step(result_);
  try {
    submit(program, inputs, program.expect(inputs.values));
  } catch (const reference::InvalidCall&) {
    skip("invalid call");
  }
}

void Judge::submit(const corpus::Program& program, const Inputs& inputs,
                   std::optional<reference::Outputs> expected) {
  const corpus::Step& last = program.steps.back();
  if (expected) {
    for (const Accuracy& accuracy : accuracies_) accuracy.apply(*last.op, *expected);
    // A framework's output is copied once. The simulator keeps a bit for each byte.
    const std::int64_t outputs = corpus::bytes_of(*expected);
    const std::int64_t beside = target_.framework                      ? outputs
                                : target_.runtime.simulator != nullptr ? outputs / 8
                                                                       : 0;
    target_.runtime.require_room(inputs.bytes + outputs + beside);
  }
  program_ = program;
  why_invalid_.reset();
  call_.emplace(target_.runtime, last, place(inputs, program.is_one_step() ? last.op : nullptr),
                std::move(expected));
  if (target_.framework)
    target_.framework->submit(program, call_->inputs(), call_->first_output_bytes());
}

void Judge::judge_call(Invocation& call, Hasher& digest) {
  witness_.starts_step(result_);
  Framework::Outcome outcome{};
  if (const LockstepSimulator* simulator = target_.runtime.simulator)
    simulator->schedule(order_seed(*case_), witness_.threads(), &witness_.progress());
  witness_.enters_target(call.elements());
  const LockstepStatus status = call.run(
      [&](const LockstepCall* raw) {
        if (!target_.framework) return [&]() noexcept { return target_.ops[declared_].run(raw); }();
        outcome = target_.framework->collect(*raw);
        return outcome.status;
      },
      dtype_);
  DeviceReport device = question_device(target_);
  witness_.leaves_target();
  is_sound_ = device.is_sound && outcome.is_sound;
  if (outcome.finding) return add({*outcome.finding});
  if (call.failure && is_sound_) std::rethrow_exception(call.failure);

  add(call.findings);
  if (!device.notes.empty() && !note_) note_ = device.notes.front();
  // Where updates meet, the op leaves open which one stays.
  if (program_.steps.back().op->traits.scatters && call.expected() &&
      call.expected()->front().undefined)
    std::erase_if(device.findings,
                  [](const Finding& one) { return one.cause == "write-write race"; });
  add(std::move(device.findings));
  judge_status(call, status);
  if (is_sound_) {
    add(call.find_damage());
    if (status == LOCKSTEP_OK && !why_invalid_) judge_outputs(call, *call.expected(), digest);
  }
  if (!result_.findings.empty()) add(std::move(device.handled_launches));
}

void Judge::judge_status(const Invocation& call, LockstepStatus status) {
  if (why_invalid_) {
    if (status != LOCKSTEP_OK) return;
    add({{Verdict::accepted, "invalid call accepted",
          "the call succeeded, although " + *why_invalid_}});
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
