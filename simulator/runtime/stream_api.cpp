// Every call has finished when it returns, so streams and events have nothing to order.
#include "simulator/runtime/device.hpp"

namespace {

// Handles need only differ from each other, and from CUDA's special streams.
template <class Handle>
cudaError_t create(Handle* handle) {
  return lockstep::sim::api_call([&](lockstep::sim::Device& /*device*/) {
    static std::uint64_t last = 16;
    *handle = std::bit_cast<Handle>(++last);
    return cudaSuccess;
  });
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return create(stream); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return create(stream);
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned /*flags*/,
                                         int /*priority*/) {
  return create(stream);
}
cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) { return cudaDeviceSynchronize(); }
cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) { return cudaDeviceSynchronize(); }
cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) { return cudaDeviceSynchronize(); }
cudaError_t cudaStreamWaitEvent(cudaStream_t /*stream*/, cudaEvent_t /*event*/,
                                unsigned /*flags*/) {
  return cudaDeviceSynchronize();
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return create(event); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return create(event);
}
cudaError_t cudaEventDestroy(cudaEvent_t /*event*/) { return cudaDeviceSynchronize(); }
cudaError_t cudaEventQuery(cudaEvent_t /*event*/) { return cudaDeviceSynchronize(); }
cudaError_t cudaEventRecord(cudaEvent_t /*event*/, cudaStream_t /*stream*/) {
  return cudaDeviceSynchronize();
}
cudaError_t cudaEventSynchronize(cudaEvent_t /*event*/) { return cudaDeviceSynchronize(); }

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t /*stream*/) {
  return cudaMalloc(pointer, bytes);
}
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t /*stream*/) { return cudaFree(pointer); }

}  // extern "C"
