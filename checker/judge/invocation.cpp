#include "checker/judge/invocation.hpp"

#include <algorithm>

#include "checker/judge/picture.hpp"

namespace lockstep::checker {
namespace {

struct ToAttribute {
  LockstepAttribute& out;

  void operator()(std::monostate /*none*/) const { out.kind = LOCKSTEP_NONE; }
  void operator()(bool flag) const {
    out.kind = LOCKSTEP_BOOL;
    out.integer = flag ? 1 : 0;
  }
  void operator()(std::int64_t integer) const {
    out.kind = LOCKSTEP_INTEGER;
    out.integer = integer;
    out.real = static_cast<double>(integer);
  }
  void operator()(double real) const {
    out.kind = LOCKSTEP_REAL;
    out.real = real;
  }
  void operator()(const reference::Integers& list) const {
    out.kind = LOCKSTEP_INTEGERS;
    out.integers = list.data();
    out.integer_count = list.size();
  }
  void operator()(const std::string& word) const {
    out.kind = LOCKSTEP_TEXT;
    out.text = word.c_str();
  }
  void operator()(Dtype dtype) const {
    out.kind = LOCKSTEP_DTYPE;
    out.dtype = to_dlpack(dtype);
  }
};

DLTensor to_dlpack(Dtype dtype, View& view, std::byte* data, DLDevice device) {
  return {data + view.offset * size_of(dtype),
          device,
          static_cast<std::int32_t>(view.shape.size()),
          lockstep::to_dlpack(dtype),
          view.shape.data(),
          view.strides.data(),
          0};
}

}  // namespace

std::string output_name(std::size_t position) { return "output " + std::to_string(position); }

Invocation::Invocation(const Runtime& runtime, const corpus::Step& step,
                       std::vector<DeviceTensor> inputs, std::optional<reference::Outputs> expected)
    : runtime_(runtime), step_(step), inputs_(std::move(inputs)), expected_(std::move(expected)) {
  for (const DeviceTensor& input : inputs_) elements_ += element_count(input.view.shape);
  if (!expected_) return;
  for (const reference::Output& output : *expected_) elements_ += element_count(output.shape);
}

template <class Allocate>
void* Invocation::serve(const LockstepCall* call, const Allocate& allocate) {
  Invocation& self = *static_cast<Invocation*>(call->context);
  void* data = nullptr;
  try {
    // After a kernel has faulted, every allocation fails, and that is the target's doing.
    if (self.runtime_.synchronize() == 0) data = allocate(self);
    // A target's own stream need not wait for the poison.
    if (data != nullptr) self.runtime_.finish_queued();
  } catch (...) {
    data = nullptr;
    self.failure = std::current_exception();
  }
  self.refused_memory = self.refused_memory || data == nullptr;
  return data;
}

LockstepStatus Invocation::run(const std::function<LockstepStatus(const LockstepCall*)>& op,
                               std::optional<Dtype> dtype) {
  const DLDeviceType device = runtime_.is_cpu ? kDLCPU : kDLCUDA;
  // DLPack's sizes are not const, so the target gets copies.
  std::vector<View> views;
  std::vector<DLTensor> tensors;
  views.reserve(inputs_.size());
  tensors.reserve(inputs_.size());
  for (const DeviceTensor& input : inputs_) {
    tensors.push_back(to_dlpack(input.dtype, views.emplace_back(input.view), input.buffer->data(),
                                {device, runtime_.ordinal()}));
  }
  std::vector<LockstepAttribute> attributes(step_.attributes.size());
  for (std::size_t i = 0; i < attributes.size(); ++i) {
    attributes[i].name =
        step_.op->parameters[i].name.begin();  // a whole string, so it ends in a NUL
    std::visit(ToAttribute{attributes[i]}, step_.attributes[i]);
  }

  const LockstepCall call{
      step_.op->name.begin(),
      device,
      dtype ? lockstep::to_dlpack(*dtype) : DLDataType{},
      tensors.data(),
      tensors.size(),
      attributes.data(),
      attributes.size(),
      [](const LockstepCall* self, DLDataType type, const std::int64_t* shape, std::int32_t rank) {
        // Enough axes to show that a wild rank is wrong.
        const std::span sizes(shape, std::clamp<std::int32_t>(rank, 0, 2 * max_rank));
        return serve(self, [&](Invocation& it) { return it.allocate_output(type, sizes); });
      },
      [](const LockstepCall* self, std::size_t bytes) {
        return serve(self, [&](Invocation& it) { return it.allocate_scratch(bytes); });
      },
      [](const LockstepCall* self, const char* message) {
        static_cast<Invocation*>(self->context)->error_message = message != nullptr ? message : "";
      },
      this};
  runtime_.finish_queued();
  return op(&call);
}

std::vector<Finding> Invocation::find_damage() const {
  const auto for_each_buffer = [&](const auto& visit) {
    for (const DeviceTensor& input : inputs_) visit(*input.buffer);
    for (const DeviceTensor& output : outputs) visit(*output.buffer);
    std::ranges::for_each(scratch, visit);
  };
  for_each_buffer([](const Buffer& buffer) { buffer.fetch(); });
  runtime_.finish_queued();
  std::vector<Finding> found;
  for_each_buffer([&](const Buffer& buffer) {
    if (auto damage = buffer.find_damage()) found.push_back(std::move(*damage));
  });
  return found;
}

// Generous to any sound algorithm, and far below what a garbage size asks for.
std::int64_t Invocation::plausible_bytes() const {
  return (std::int64_t{256} << 20) + 64 * std::min(elements_, max_elements);
}

void* Invocation::allocate_output(DLDataType type, std::span<const std::int64_t> sizes) {
  const Shape shape(sizes.begin(), sizes.end());
  const std::optional<Dtype> dtype = from_dlpack(type);
  const std::string output = output_name(outputs.size());
  const bool is_plausible =
      is_within_limits(shape) && element_count(shape) * (type.bits / 8) <= plausible_bytes();

  if (expected_ && outputs.size() < expected_->size()) {
    const reference::Output& expected = (*expected_)[outputs.size()];
    if (shape != expected.shape) {
      findings.push_back({Verdict::shape, "wrong shape",
                          fmt::format("{}: expected shape {}, got {}", output,
                                      bracketed(expected.shape), bracketed(shape)),
                          Picture::of_difference(expected.shape, shape).text()});
    }
    if (dtype != expected.dtype) {
      findings.push_back({Verdict::dtype, "wrong dtype",
                          fmt::format("{}: expected dtype {}, got {}", output, name(expected.dtype),
                                      dtype ? name(*dtype) : "an unknown one")});
    }
  } else if (std::ssize(outputs) >= reference::max_outputs || (expected_ && !is_plausible)) {
    findings.push_back(
        {Verdict::shape, "wrong number of outputs", "the target asks for too many outputs"});
    return nullptr;
  } else if (!is_plausible || !dtype) {
    // The target passed the invalid call on unchecked, and only the allocator stopped it.
    findings.push_back({Verdict::shape, "absurd allocation",
                        fmt::format("{}: the target asks for shape {}", output, bracketed(shape))});
  }
  if (!is_plausible || !dtype) return nullptr;

  const auto buffer =
      std::make_shared<Buffer>(runtime_, element_count(shape) * size_of(*dtype), output);
  outputs.push_back({*dtype, View::row_major(shape), buffer});
  return buffer->data();
}

void* Invocation::allocate_scratch(std::size_t bytes) {
  if (bytes > static_cast<std::size_t>(plausible_bytes())) {
    findings.push_back({Verdict::shape, "absurd allocation",
                        fmt::format("the target asks for {} bytes of scratch memory", bytes)});
    return nullptr;
  }
  return scratch.emplace_back(runtime_, bytes, "scratch buffer " + std::to_string(scratch.size()))
      .data();
}

}  // namespace lockstep::checker
