#pragma once

#include <lockstep/target.h>

#include <list>

#include "checker/device/device_tensor.hpp"
#include "corpus/case.hpp"

namespace lockstep::checker {

// One call through the C ABI. It serves the target's requests for memory, and judges the shape and
// dtype of each output as it is asked for.
class Invocation {
 public:
  // An invalid call has nothing `expected`.
  Invocation(const Runtime& runtime, const corpus::Step& step, std::vector<DeviceTensor> inputs,
             std::optional<reference::Outputs> expected);

  LockstepStatus run(const std::function<LockstepStatus(const LockstepCall*)>& op,
                     std::optional<Dtype> dtype);

  // After the device has finished the call. Only then can the outputs be read.
  [[nodiscard]] std::vector<Finding> find_damage() const;

  // In inputs and expected outputs together.
  [[nodiscard]] std::int64_t elements() const { return elements_; }

  [[nodiscard]] std::span<const DeviceTensor> inputs() const { return inputs_; }
  [[nodiscard]] const std::optional<reference::Outputs>& expected() const { return expected_; }
  [[nodiscard]] std::int64_t first_output_bytes() const {
    return expected_->empty()
               ? 0
               : element_count(expected_->front().shape) * size_of(expected_->front().dtype);
  }

  std::vector<DeviceTensor> outputs;
  std::list<Buffer> scratch;
  std::vector<Finding> findings;
  std::string error_message;
  bool refused_memory = false;
  std::exception_ptr failure;  // of an allocation, which cannot be thrown through the target

 private:
  template <class Allocate>
  static void* serve(const LockstepCall* call, const Allocate& allocate);

  void* allocate_output(DLDataType type, std::span<const std::int64_t> sizes);
  void* allocate_scratch(std::size_t bytes);
  [[nodiscard]] std::int64_t plausible_bytes() const;

  const Runtime& runtime_;
  const corpus::Step& step_;
  std::vector<DeviceTensor> inputs_;
  std::optional<reference::Outputs> expected_;
  std::int64_t elements_ = 0;
};

// As in "output 0", by which messages name it.
std::string output_name(std::size_t position);

}  // namespace lockstep::checker
