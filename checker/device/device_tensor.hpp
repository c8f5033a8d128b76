#pragma once

#include "checker/device/buffer.hpp"
#include "reference/tensor.hpp"

namespace lockstep::checker {

struct DeviceTensor {
  Dtype dtype;
  View view;
  std::shared_ptr<Buffer> buffer;
};

// Places the values on the device as the view says. Gaps keep their poison.
DeviceTensor upload(const Runtime& runtime, const reference::Tensor& values, View view);

// These two take a row-major tensor. The first copies it whole; the second copies a window at a
// time, so it suits reading in order, and only while the device is sound.
reference::Tensor download(const DeviceTensor& tensor);
reference::Tensor stream(const DeviceTensor& tensor);

}  // namespace lockstep::checker
