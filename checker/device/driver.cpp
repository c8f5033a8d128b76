#include "checker/device/driver.hpp"

#include <fmt/format.h>

#include <array>

#include "checker/system/shared_library.hpp"

namespace lockstep::checker {
namespace {

// From cuda.h, which the checker builds without.
constexpr int error_stub_library = 34;
constexpr int error_no_device = 100;
constexpr int error_invalid_device = 101;
constexpr int attribute_major = 75;
constexpr int attribute_minor = 76;

SharedLibrary load_driver() {
  try {
    return SharedLibrary("libcuda.so.1");
  } catch (const std::runtime_error&) {
    throw NoGpu("there is no GPU: NVIDIA's driver is not installed");
  }
}

}  // namespace

DeviceInfo find_gpu(int ordinal) {
  const SharedLibrary driver = load_driver();
  const auto call = [&]<class... Arguments>(const char* name, Arguments... arguments) {
    int (*function)(Arguments...) = nullptr;
    driver.bind(function, name);
    const int status = function(arguments...);
    if (status == error_no_device || status == error_invalid_device ||
        status == error_stub_library) {
      throw NoGpu(fmt::format("there is no GPU {}", ordinal));
    }
    if (status != 0) {
      throw std::runtime_error(fmt::format(
          "NVIDIA's driver fails: {} gives error {}; --device sim needs no driver", name, status));
    }
  };

  int device = 0;
  int major = 0;
  int minor = 0;
  int version = 0;
  std::array<char, 256> model{};
  call("cuInit", 0U);
  call("cuDeviceGet", &device, ordinal);
  call("cuDeviceGetName", model.data(), static_cast<int>(model.size()), device);
  call("cuDeviceGetAttribute", &major, attribute_major, device);
  call("cuDeviceGetAttribute", &minor, attribute_minor, device);
  call("cuDriverGetVersion", &version);
  return {fmt::format("gpu:{}", ordinal), model.data(), fmt::format("sm_{}{}", major, minor),
          fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10)};
}

std::vector<std::string> gpus_like(const DeviceInfo& gpu) {
  std::vector<std::string> names;
  try {
    for (int ordinal = 0;; ++ordinal) {
      if (const DeviceInfo other = find_gpu(ordinal); other.model == gpu.model)
        names.push_back(other.name);
    }
  } catch (const std::runtime_error&) {
    return names;
  }
}

}  // namespace lockstep::checker
