// Makes one call of a target from .npy files, and checks its outputs. A driver that
// `lockstep show --driver` wrote describes the call, and needs nothing else of Lockstep.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <lockstep/target.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

namespace lockstep::replay {

using Sizes = std::vector<int64_t>;

// Its elements are in input_N.npy, in row-major order. They are placed as they were in the run.
struct Input {
  DLDataType dtype;
  Sizes shape;
  Sizes strides;
  int64_t offset;  // of element 0, in an allocation of `extent` elements
  int64_t extent;
};

// Each element must have the bits in expected_N.npy. With a range, it may instead lie between those
// of lowest_N.npy and highest_N.npy, where -inf to inf admits anything.
struct Output {
  DLDataType dtype;
  Sizes shape;
  bool has_range;
  bool is_computed;  // so that any NaN matches any other
};

struct Case {
  std::string declaration;
  const char* op;
  DLDeviceType device;
  DLDataType dtype;
  std::vector<Input> inputs;
  std::vector<LockstepAttribute> attributes;
  bool is_valid;  // or else the call must fail
  std::vector<Output> outputs;
};

inline int64_t count_of(const Sizes& shape) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  return count;
}

inline std::string text_of(DLDataType dtype, const Sizes& shape) {
  std::string text = dtype.code == kDLBool     ? "bool"
                     : dtype.code == kDLBfloat ? "bf"
                     : dtype.code == kDLFloat  ? "f"
                     : dtype.code == kDLInt    ? "i"
                                               : "u";
  text += dtype.code == kDLBool ? "[" : std::to_string(dtype.bits) + "[";
  for (size_t i = 0; i < shape.size(); ++i) text += (i > 0 ? "," : "") + std::to_string(shape[i]);
  return text + "]";
}

template <class T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

inline double value_of(DLDataType dtype, const char* bytes) {
  if (dtype.code == kDLBfloat) {
    const char widened[] = {0, 0, bytes[0], bytes[1]};
    return load<float>(widened);
  }
  if (dtype.code == kDLFloat && dtype.bits == 16) return __half2float(load<__half_raw>(bytes));
  if (dtype.code == kDLFloat) return dtype.bits == 32 ? load<float>(bytes) : load<double>(bytes);
  if (dtype.bits == 8) return dtype.code == kDLInt ? load<int8_t>(bytes) : load<uint8_t>(bytes);
  if (dtype.bits == 64) return static_cast<double>(load<int64_t>(bytes));
  return dtype.bits == 16 ? load<int16_t>(bytes) : load<int32_t>(bytes);
}

class Replay {
 public:
  Replay(Case described, std::string folder)
      : case_(std::move(described)), folder_(std::move(folder)) {}

  // Tells whether all is right, and prints what is not. Throws if it cannot tell.
  bool passes() {
    std::vector<DLTensor> tensors;
    for (Input& input : case_.inputs) tensors.push_back(place(input, tensors.size()));
    const LockstepCall call{case_.op,
                            case_.device,
                            case_.dtype,
                            tensors.data(),
                            tensors.size(),
                            case_.attributes.data(),
                            case_.attributes.size(),
                            allocate_output,
                            allocate_scratch,
                            set_error,
                            this};
    const LockstepStatus status = find_op().run(&call);
    if (case_.device == kDLCUDA) {
      const cudaError_t pending = cudaGetLastError();
      const cudaError_t sticky = cudaDeviceSynchronize();
      if (const cudaError_t error = sticky != cudaSuccess ? sticky : pending)
        return fail(std::string("CUDA reports: ") + cudaGetErrorString(error));
    }
    if (!case_.is_valid) return status != LOCKSTEP_OK || fail("the call is invalid, but succeeded");
    if (status != LOCKSTEP_OK) return fail("the call is valid, but failed");
    if (outputs_.size() != case_.outputs.size()) fail("the number of outputs is wrong");
    for (const Buffer& buffer : watched_) check_unchanged(buffer);
    for (size_t i = 0; is_right_ && i < outputs_.size(); ++i) check_output(i);
    return is_right_;
  }

 private:
  static constexpr size_t guard_bytes = 256;
  static constexpr size_t most_scratch = size_t{1} << 36;
  static constexpr char poison = 0x5a;

  // Bytes that the call must leave alone.
  struct Buffer {
    const char* data;
    std::string bytes;
    std::string name;
  };

  bool fail(const std::string& problem) {
    std::printf("%s\n", problem.c_str());
    return is_right_ = false;
  }

  static void check(cudaError_t error) {
    if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
  }

  [[nodiscard]] const LockstepOp& find_op() const {
    const LockstepTarget& target = *lockstep_target();
    for (size_t i = 0; i < target.op_count; ++i) {
      if (target.ops[i].declaration == case_.declaration) return target.ops[i];
    }
    throw std::runtime_error("the target lacks the declaration " + case_.declaration);
  }

  [[nodiscard]] std::string read(const char* kind, size_t position, size_t bytes) const {
    const std::string path = folder_ + "/" + kind + "_" + std::to_string(position) + ".npy";
    std::ifstream file(path, std::ios::binary);
    const std::string all(std::istreambuf_iterator<char>(file), {});
    if (all.size() < 10 || all.size() != 10 + load<uint16_t>(&all[8]) + bytes)
      throw std::runtime_error(path + " is missing, or has another size");
    return all.substr(all.size() - bytes);
  }

  // The memory lasts as long as the program.
  [[nodiscard]] char* upload(const std::string& bytes) const {
    void* data = nullptr;
    if (case_.device == kDLCUDA) {
      check(cudaMalloc(&data, std::max<size_t>(bytes.size(), 1)));
      check(cudaMemcpy(data, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
    } else {
      if (posix_memalign(&data, 256, std::max<size_t>(bytes.size(), 1)) != 0)
        throw std::bad_alloc();
      bytes.copy(static_cast<char*>(data), bytes.size());
    }
    return static_cast<char*>(data);
  }

  [[nodiscard]] std::string download(const char* data, size_t size) const {
    if (case_.device != kDLCUDA) return {data, size};
    std::string bytes(size, '\0');
    check(cudaMemcpy(bytes.data(), data, size, cudaMemcpyDeviceToHost));
    return bytes;
  }

  // An input has no guard, so that a memory checker sees any read beyond it.
  DLTensor place(Input& input, size_t position) {
    const int64_t size = input.dtype.bits / 8;
    const std::string values = read("input", position, count_of(input.shape) * size);
    std::string bytes(input.extent * size, poison);
    for (int64_t index = 0; index < count_of(input.shape); ++index) {
      int64_t at = input.offset;
      for (int64_t rest = index, axis = input.shape.size(); axis-- > 0; rest /= input.shape[axis])
        at += rest % input.shape[axis] * input.strides[axis];
      values.copy(&bytes[at * size], size, index * size);
    }
    char* data = upload(bytes);
    watched_.push_back({data, std::move(bytes), "input " + std::to_string(position)});
    return {data + input.offset * size,
            {case_.device, 0},
            static_cast<int32_t>(input.shape.size()),
            input.dtype,
            input.shape.data(),
            input.strides.data(),
            0};
  }

  char* allocate_guarded(size_t bytes, const std::string& name) noexcept {
    try {
      char* data = upload(std::string(bytes + 2 * guard_bytes, poison)) + guard_bytes;
      for (const char* guard : {data - guard_bytes, data + bytes})
        watched_.push_back({guard, std::string(guard_bytes, poison), "memory beside " + name});
      return data;
    } catch (const std::exception& error) {
      fail("cannot allocate " + name + ": " + error.what());
      return nullptr;
    }
  }

  static void* allocate_output(const LockstepCall* call, DLDataType dtype, const int64_t* sizes,
                               int32_t rank) {
    Replay& self = *static_cast<Replay*>(call->context);
    const Sizes shape(sizes, sizes + std::clamp(rank, 0, 32));
    const size_t position = self.outputs_.size();
    const std::string name = "output " + std::to_string(position);
    if (position < self.case_.outputs.size()) {
      const Output& expected = self.case_.outputs[position];
      const std::string wanted = text_of(expected.dtype, expected.shape);
      if (wanted != text_of(dtype, shape)) {
        self.fail(name + ": expected " + wanted + ", got " + text_of(dtype, shape));
        return nullptr;
      }
    }
    return self.outputs_.emplace_back(
        self.allocate_guarded(count_of(shape) * (dtype.bits / 8), name));
  }

  static void* allocate_scratch(const LockstepCall* call, size_t bytes) {
    Replay& self = *static_cast<Replay*>(call->context);
    if (bytes <= most_scratch) return self.allocate_guarded(bytes, "a scratch buffer");
    self.fail("the target asks for " + std::to_string(bytes) + " bytes of scratch memory");
    return nullptr;
  }

  static void set_error(const LockstepCall* /*call*/, const char* message) {
    std::printf("the target says: %s\n", message != nullptr ? message : "");
  }

  void check_unchanged(const Buffer& buffer) {
    if (download(buffer.data, buffer.bytes.size()) != buffer.bytes)
      fail("the call changed " + buffer.name);
  }

  void check_output(size_t position) {
    const Output& output = case_.outputs[position];
    const size_t count = count_of(output.shape);
    const size_t size = output.dtype.bits / 8;
    const std::string actual = download(outputs_[position], count * size);
    const std::string expected = read("expected", position, count * size);
    const std::string lowest = output.has_range ? read("lowest", position, count * 8) : "";
    const std::string highest = output.has_range ? read("highest", position, count * 8) : "";
    size_t wrong = 0;
    for (size_t i = 0; i < count; ++i) {
      if (std::memcmp(&actual[i * size], &expected[i * size], size) == 0) continue;
      const double got = value_of(output.dtype, &actual[i * size]);
      const double wanted = value_of(output.dtype, &expected[i * size]);
      if (output.is_computed && std::isnan(got) && std::isnan(wanted)) continue;
      const double low = output.has_range ? load<double>(&lowest[i * 8]) : NAN;
      const double high = output.has_range ? load<double>(&highest[i * 8]) : NAN;
      if ((got >= low && got <= high) || (low == -HUGE_VAL && high == HUGE_VAL)) continue;
      if (wrong++ == 0)
        std::printf("output %zu, element %zu: expected %.17g, got %.17g\n", position, i, wanted,
                    got);
    }
    if (wrong > 0) fail(std::to_string(wrong) + " of " + std::to_string(count) + " elements wrong");
  }

  Case case_;
  std::string folder_;
  std::vector<Buffer> watched_;
  std::vector<char*> outputs_;
  bool is_right_ = true;
};

// The exit status: 0 if the call is right, 1 if it is wrong, and 2 if it could not be checked. The
// .npy files are in the folder that the first argument names, or else in the working directory.
inline int run(const Case& described, int argc, char** argv) {
  try {
    const bool passes = Replay(described, argc > 1 ? argv[1] : ".").passes();
    std::puts(passes ? "pass" : "FAIL");
    return passes ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}

}  // namespace lockstep::replay
