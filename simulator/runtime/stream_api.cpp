// Every call has finished when it returns, so streams and events have nothing to order.
#include <chrono>

#include "simulator/runtime/device.hpp"

using namespace lockstep::sim;

namespace {

using Clock = std::chrono::steady_clock;

struct Handle {
  unsigned flags;
  std::optional<Clock::time_point> recorded;
};

// Streams and events alike. The numbers start above those of CUDA's special streams.
constexpr std::uint64_t first_handle = 16;

std::unordered_map<const void*, Handle>& handles() {
  static auto* const all = new std::unordered_map<const void*, Handle>;
  return *all;
}

template <class Pointer>
cudaError_t create(Pointer* handle, unsigned flags) {
  return api_call([&](Device& /*device*/) {
    static std::uint64_t next = first_handle;
    *handle = std::bit_cast<Pointer>(next++);
    handles()[*handle] = {flags};
    return cudaSuccess;
  });
}

bool is_stream(cudaStream_t stream) {
  return std::bit_cast<std::uint64_t>(stream) < first_handle || handles().contains(stream);
}

cudaError_t use(cudaStream_t stream, std::optional<cudaEvent_t> event = {}) {
  return api_call([&](Device& /*device*/) {
    return is_stream(stream) && (!event || handles().contains(*event))
               ? cudaSuccess
               : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t destroy(const void* handle) {
  return api_call([&](Device& /*device*/) {
    return handles().erase(handle) > 0 ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return create(stream, 0); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return create(stream, flags);
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return create(stream, flags);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy(stream); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { return use(stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return use(stream); }
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return use(stream, event);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  for (int* priority : {least, greatest}) {
    if (priority != nullptr) *priority = 0;
  }
  return no_effect();
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  *status = cudaStreamCaptureStatusNone;
  return use(stream);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  const cudaError_t error = use(stream);
  if (error == cudaSuccess) function(data);
  return error;
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned /*flags*/) {
  const cudaError_t error = use(stream);
  if (error == cudaSuccess) callback(stream, error, data);
  return error;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return create(event, 0); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return create(event, flags);
}
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return use(nullptr, event); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return use(nullptr, event); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return api_call([&](Device& /*device*/) {
    if (!is_stream(stream) || !handles().contains(event)) return cudaErrorInvalidResourceHandle;
    handles()[event].recorded = Clock::now();
    return cudaSuccess;
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api_call([&](Device& /*device*/) {
    const auto time_of = [](cudaEvent_t event) {
      const auto found = handles().find(event);
      const bool is_timed =
          found != handles().end() && (found->second.flags & cudaEventDisableTiming) == 0;
      return is_timed ? found->second.recorded : std::nullopt;
    };
    const auto from = time_of(start);
    const auto to = time_of(end);
    if (!from || !to) return cudaErrorInvalidResourceHandle;
    *milliseconds = std::chrono::duration<float, std::milli>(*to - *from).count();
    return cudaSuccess;
  });
}

}  // extern "C"
