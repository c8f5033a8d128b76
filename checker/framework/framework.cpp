#include "checker/framework/framework.hpp"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "checker/device/driver.hpp"
#include "checker/framework/program_text.hpp"
#include "checker/framework/python.hpp"
#include "corpus/declarations/catalog.hpp"
#include "corpus/language/scanner.hpp"

namespace lockstep::checker {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Framework::Facts, version, commit, cuda, architectures, python,
                                   mode, modes, libraries, ops)

namespace {

SharedMemory& inputs_memory() {
  static SharedMemory memory;
  return memory;
}

}  // namespace

Framework::Framework(const FrameworkSpec& spec) : name_(spec.name) {
  for (const FrameworkSpec::Row& row : spec.rows) declarations.push_back(row.declaration);
  const corpus::Catalog own(declarations, false);
  nlohmann::json rows = nlohmann::json::object();
  for (std::size_t i = 0; i < spec.rows.size(); ++i)
    rows[own.declarations()[i].op->name] = spec.rows[i].call;

  python_ = std::make_unique<Python>(spec, rows, inputs_memory(), results_);
  python_->queue("describe");
  const nlohmann::json reply = nlohmann::json::parse(python_->next_reply());
  if (reply[0] != "ok")
    throw std::runtime_error(
        fmt::format("{} does not start: {}", name_, reply[1].get<std::string>()));
  facts = reply[1];
  std::ranges::copy_if(facts.ops, std::back_inserter(declarations),
                       [&](const std::string& op) { return !rows.contains(op); });
}

Framework::~Framework() = default;

Runtime Framework::runtime() {
  return Runtime::on_cpu([](std::size_t bytes) { return inputs_memory().allocate(bytes); },
                         [](void* /*address*/) { inputs_memory().release(); });
}

Provenance Framework::use_device(const DeviceChoice& choice) {
  using Kind = DeviceChoice::Kind;
  if (choice.kind == Kind::simulator)
    throw std::runtime_error("a framework cannot run on the simulator: use --device gpu or cpu");
  if (choice.kind == Kind::gpu && facts.cuda.empty())
    throw std::runtime_error(fmt::format("this {} is built without CUDA: use --device cpu", name_));
  DeviceInfo device{"cpu"};
  if (choice.kind != Kind::cpu && !facts.cuda.empty()) {
    try {
      device = find_gpu(choice.ordinal);
    } catch (const NoGpu& error) {
      throw NoGpu(
          fmt::format("{}, and this {} is built for one: --device cpu checks its CPU kernels",
                      error.what(), name_));
    }
    gpu_ = choice.ordinal;
  }
  return {{.commit = facts.commit},
          {.cuda_compiler = facts.cuda.empty() ? "" : "CUDA " + facts.cuda,
           .host_compiler = "Python " + facts.python,
           .flags = fmt::format("{} {} {}", name_, facts.version, facts.mode),
           .architectures = facts.architectures},
          device};
}

std::string Framework::request(const corpus::Program& program,
                               std::span<const DeviceTensor> inputs) const {
  std::string text = '"' + program_text(program) + "\",[";
  for (const auto& [dtype, view, buffer] : inputs) {
    Strides bytes = view.strides;
    for (std::int64_t& stride : bytes) stride *= size_of(dtype);
    fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}[\"{}\",{},{},{}]"),
                   text.ends_with('[') ? "" : ",", name(dtype), bracketed(view.shape),
                   bracketed(bytes),
                   buffer->data() - inputs_memory().data() + view.offset * size_of(dtype));
  }
  text.append("],").append(gpu_ ? std::to_string(*gpu_) : "null");
  return text;
}

void Framework::submit(const corpus::Program& program, std::span<const DeviceTensor> inputs,
                       std::int64_t output_bytes) {
  python_->queue("run", request(program, inputs) + ',' + std::to_string(output_bytes));
}

Framework::Outcome Framework::collect(const LockstepCall& call) {
  const std::string reply = python_->next_reply();
  if (reply.starts_with('[')) return failure(nlohmann::json::parse(reply), call);
  for (corpus::Scanner places(reply); !places.at_end();) {
    const std::optional<Dtype> dtype = find_dtype(places.word_view("a dtype"));
    const std::int64_t offset = places.integer();
    Shape shape;
    places.expect('(');
    places.list_until(')', [&] { shape.push_back(places.integer()); });
    void* output = call.allocate_output(&call, dtype ? to_dlpack(*dtype) : DLDataType{},
                                        shape.data(), static_cast<int>(shape.size()));
    if (output == nullptr || !dtype) return {LOCKSTEP_FAILED};
    const std::size_t bytes = element_count(shape) * size_of(*dtype);
    std::memcpy(output, results_.data() + offset, bytes);
    if (places.at_end()) results_.shrink(offset + bytes);
  }
  return {LOCKSTEP_OK};
}

Framework::Outcome Framework::failure(const nlohmann::json& reply, const LockstepCall& call) const {
  const auto text = [&](std::size_t position) { return reply[position].get<std::string>(); };
  const std::string kind = text(0);
  if (kind == "error")
    return {LOCKSTEP_FAILED, Finding{Verdict::error, "fault in the table", text(1)}};
  if (kind == "ended")
    return {LOCKSTEP_FAILED,
            Finding{Verdict::crash, text(1), "the framework's process ended: " + text(1)}};
  if (kind == "crash")
    return {LOCKSTEP_FAILED, Finding{Verdict::crash, "CUDA error", text(1)}, false};
  if (kind == "differs")
    return {LOCKSTEP_FAILED, Finding{Verdict::skipped, "documented difference",
                                     fmt::format("in {}, {}: see {}", name_, text(1), text(2))}};
  if (kind == "skipped")
    return {
        LOCKSTEP_FAILED,
        Finding{Verdict::skipped, fmt::format("{} does not support {}", name_, text(1)), text(2)}};
  if (kind == "missing")
    return {LOCKSTEP_FAILED, Finding{Verdict::missing, "no kernel or lost state", text(1)}};
  call.set_error(&call, text(1).c_str());
  return {LOCKSTEP_FAILED};
}

std::string Framework::script(const corpus::Program& program,
                              std::span<const DeviceTensor> inputs) {
  python_->queue("script", request(program, inputs));
  const nlohmann::json reply = nlohmann::json::parse(python_->next_reply());
  if (reply[0] != "ok")
    throw std::runtime_error("cannot write the script: " + reply[1].get<std::string>());
  return reply[1];
}

}  // namespace lockstep::checker
