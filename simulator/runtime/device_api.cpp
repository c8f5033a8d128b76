#include "simulator/runtime/device.hpp"

using namespace lockstep::sim;

namespace {

// Few, since kernels often size their grids by it, and each block costs time here.
constexpr int multiprocessors = 4;

int attribute_of(const Architecture& architecture, cudaDeviceAttr attribute) {
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock: return max_block_threads;
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY:
    case cudaDevAttrMaxBlockDimZ:
      return static_cast<int>(max_block_size[attribute - cudaDevAttrMaxBlockDimX]);
    case cudaDevAttrMaxGridDimX:
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ:
      return static_cast<int>(max_grid_size[attribute - cudaDevAttrMaxGridDimX]);
    case cudaDevAttrMaxSharedMemoryPerBlock: return default_shared_bytes;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return architecture.shared_kib_per_block * 1024;
    case cudaDevAttrWarpSize: return warp_size;
    case cudaDevAttrMultiProcessorCount: return multiprocessors;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return architecture.threads_per_multiprocessor;
    case cudaDevAttrComputeCapabilityMajor: return architecture.number / 10;
    case cudaDevAttrComputeCapabilityMinor: return architecture.number % 10;
    default: unsupported("the simulator lacks device attribute {}", static_cast<int>(attribute));
  }
}

struct ErrorText {
  cudaError_t error;
  const char* name;
  const char* description;
};

const ErrorText& text_of(cudaError_t error) {
  static constexpr ErrorText texts[] = {
      {cudaErrorUnknown, "cudaErrorUnknown", "unknown error"},
      {cudaSuccess, "cudaSuccess", "no error"},
      {cudaErrorInvalidValue, "cudaErrorInvalidValue", "invalid argument"},
      {cudaErrorMemoryAllocation, "cudaErrorMemoryAllocation", "out of memory"},
      {cudaErrorInvalidConfiguration, "cudaErrorInvalidConfiguration",
       "invalid configuration argument"},
      {cudaErrorInvalidDeviceFunction, "cudaErrorInvalidDeviceFunction", "invalid device function"},
      {cudaErrorInvalidDevice, "cudaErrorInvalidDevice", "invalid device ordinal"},
      {cudaErrorNoKernelImageForDevice, "cudaErrorNoKernelImageForDevice",
       "no kernel image is available for execution on the device"},
      {cudaErrorIllegalAddress, "cudaErrorIllegalAddress",
       "an illegal memory access was encountered"},
      {cudaErrorMisalignedAddress, "cudaErrorMisalignedAddress", "misaligned address"},
      {cudaErrorLaunchFailure, "cudaErrorLaunchFailure", "unspecified launch failure"},
      {cudaErrorNotSupported, "cudaErrorNotSupported", "operation not supported"},
  };
  for (const ErrorText& text : texts) {
    if (text.error == error) return text;
  }
  return texts[0];
}

}  // namespace

extern "C" {

cudaError_t cudaDeviceSynchronize() {
  return api_call([](Device& /*device*/) { return cudaSuccess; });
}

cudaError_t cudaPeekAtLastError() {
  cudaDeviceSynchronize();
  return last_error();
}

cudaError_t cudaGetLastError() {
  cudaDeviceSynchronize();
  return std::exchange(last_error(), cudaSuccess);
}

const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return text_of(error).description; }

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* ordinal) {
  *ordinal = 0;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int ordinal) {
  return api_call(
      [&](Device& /*device*/) { return ordinal == 0 ? cudaSuccess : cudaErrorInvalidDevice; });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int ordinal) {
  return api_call([&](Device& device) {
    if (ordinal != 0) return cudaErrorInvalidDevice;
    *value = attribute_of(device.architecture, attribute);
    return cudaSuccess;
  });
}

}  // extern "C"
