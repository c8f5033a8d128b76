#include <algorithm>

#include "simulator/runtime/device.hpp"

using namespace lockstep::sim;

namespace {

struct ErrorText {
  cudaError_t error;
  const char* name;
  const char* description;
};

#define TEXT(error, description) \
  ErrorText { error, #error, description }

const ErrorText& text_of(cudaError_t error) {
  static constexpr ErrorText texts[] = {
      TEXT(cudaErrorUnknown, "unknown error"),
      TEXT(cudaSuccess, "no error"),
      TEXT(cudaErrorInvalidValue, "invalid argument"),
      TEXT(cudaErrorMemoryAllocation, "out of memory"),
      TEXT(cudaErrorInvalidConfiguration, "invalid configuration argument"),
      TEXT(cudaErrorInvalidPitchValue, "invalid pitch argument"),
      TEXT(cudaErrorInvalidSymbol, "invalid device symbol"),
      TEXT(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
      TEXT(cudaErrorInvalidDeviceFunction, "invalid device function"),
      TEXT(cudaErrorInvalidDevice, "invalid device ordinal"),
      TEXT(cudaErrorNoKernelImageForDevice,
           "no kernel image is available for execution on the device"),
      TEXT(cudaErrorInvalidResourceHandle, "invalid resource handle"),
      TEXT(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
      TEXT(cudaErrorAssert, "device-side assert triggered"),
      TEXT(cudaErrorHostMemoryAlreadyRegistered,
           "part or all of the requested memory range is already mapped"),
      TEXT(cudaErrorHostMemoryNotRegistered,
           "pointer does not correspond to a registered memory region"),
      TEXT(cudaErrorMisalignedAddress, "misaligned address"),
      TEXT(cudaErrorLaunchFailure, "unspecified launch failure"),
      TEXT(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
      TEXT(cudaErrorNotSupported, "operation not supported"),
  };
  const ErrorText* found = std::ranges::find(texts, error, &ErrorText::error);
  return found != std::end(texts) ? *found : texts[0];
}

}  // namespace

extern "C" {

cudaError_t cudaPeekAtLastError() {
  api_call([](Device& device) {
    if (device.log && last_error() != cudaSuccess) device.log->note_error_seen();
    return cudaSuccess;
  });
  return last_error();
}

cudaError_t cudaGetLastError() {
  cudaPeekAtLastError();
  return std::exchange(last_error(), cudaSuccess);
}

const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return text_of(error).description; }

// The functions that exports.cpp.in lists and nothing else defines end here.
cudaError_t lockstep_refuse(const char* function) {
  return api_call(
      [&](Device& /*device*/) -> cudaError_t { unsupported("the simulator lacks {}", function); });
}

}  // extern "C"
