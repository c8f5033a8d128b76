// One call of an op, in C++17 terms. A kernel's wrapper fails the call by throwing.
#pragma once

#include <lockstep/target.h>
#include <strings.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): CUDA's own types
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#pragma GCC visibility push(hidden)
namespace lockstep {

using Sizes = std::vector<std::int64_t>;

// The op is declared, but nothing implements this call. The message should say what does exist.
struct NoKernel : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class T>
constexpr DLDataType dtype_of() {
  if constexpr (std::is_same_v<T, __half>) {
    return {kDLFloat, 16, 1};
  } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
    return {kDLBfloat, 16, 1};
  } else {
    static_assert(std::is_arithmetic_v<T>, "for other element types, cast data<void>()");
    constexpr DLDataTypeCode integer = std::is_signed_v<T> ? kDLInt : kDLUInt;
    constexpr DLDataTypeCode number = std::is_floating_point_v<T> ? kDLFloat : integer;
    return {std::is_same_v<T, bool> ? kDLBool : number, sizeof(T) * 8, 1};
  }
}

// As cases write it.
inline std::string dtype_name(DLDataType dtype) {
  const std::string bits = std::to_string(dtype.bits);
  switch (dtype.code) {
    case kDLBool: return "bool";
    case kDLFloat: return "f" + bits;
    case kDLBfloat: return "bf" + bits;
    case kDLUInt: return "u" + bits;
    default: return "i" + bits;
  }
}

template <class T>
bool is_dtype(DLDataType dtype) {
  return dtype.code == dtype_of<T>().code && dtype.bits == dtype_of<T>().bits;
}

// Axes may count from the end, and strides count elements.
struct Tensor {
  void* address;
  DLDataType dtype;
  Sizes shape;
  Sizes strides;

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] std::int64_t size(int axis) const {
    return shape.at(axis < 0 ? axis + rank() : axis);
  }
  [[nodiscard]] std::int64_t stride(int axis) const {
    return strides.at(axis < 0 ? axis + rank() : axis);
  }
  [[nodiscard]] std::int64_t count() const {
    std::int64_t product = 1;
    for (const std::int64_t length : shape) product *= length;
    return product;
  }

  // Throws unless T is the dtype's type, or void.
  template <class T>
  [[nodiscard]] T* data() const {
    if constexpr (!std::is_void_v<T>) {
      if (!is_dtype<std::remove_const_t<T>>(dtype)) {
        throw std::invalid_argument("the target reads a tensor of " + dtype_name(dtype) + " as " +
                                    dtype_name(dtype_of<std::remove_const_t<T>>()) +
                                    ": declare the dtypes that it takes");
      }
    }
    return static_cast<T*>(address);
  }
};

class Call {
 public:
  explicit Call(const LockstepCall* call) : call_(call) {}

  [[nodiscard]] const LockstepCall* raw() const { return call_; }
  [[nodiscard]] bool is_on_cpu() const { return call_->device == kDLCPU; }
  [[nodiscard]] std::size_t input_count() const { return call_->input_count; }

  [[nodiscard]] Tensor input(std::size_t position) const {
    if (position >= input_count())
      throw std::invalid_argument("the call has no input " + std::to_string(position));
    const DLTensor& in = call_->inputs[position];
    return {in.data, in.dtype, Sizes(in.shape, in.shape + in.ndim),
            Sizes(in.strides, in.strides + in.ndim)};
  }

  [[nodiscard]] const LockstepAttribute& attribute(const char* name) const {
    for (std::size_t i = 0; i < call_->attribute_count; ++i) {
      if (strcasecmp(call_->attributes[i].name, name) == 0) return call_->attributes[i];
    }
    throw std::invalid_argument(std::string("the call has no attribute ") + name);
  }
  [[nodiscard]] bool has(const char* name) const { return attribute(name).kind != LOCKSTEP_NONE; }
  [[nodiscard]] bool flag(const char* name) const { return attribute(name).integer != 0; }
  [[nodiscard]] std::int64_t integer(const char* name) const { return attribute(name).integer; }
  [[nodiscard]] double real(const char* name) const { return attribute(name).real; }
  [[nodiscard]] Sizes integers(const char* name) const {
    const LockstepAttribute& list = attribute(name);
    return {list.integers, list.integers + list.integer_count};
  }

  // Each of these adds the call's next output, which is row-major.
  [[nodiscard]] Tensor output(DLDataType dtype, const Sizes& shape) const {
    void* address = granted(call_->allocate_output(call_, dtype, shape.data(),
                                                   static_cast<std::int32_t>(shape.size())));
    Sizes strides(shape.size(), 1);
    for (std::size_t axis = shape.size(); axis-- > 1;)
      strides[axis - 1] = strides[axis] * shape[axis];
    return {address, dtype, shape, strides};
  }
  [[nodiscard]] Tensor output_like(const Tensor& other) const {
    return output(other.dtype, other.shape);
  }
  template <class T>
  [[nodiscard]] T* output(const Sizes& shape) const {
    return output(dtype_of<T>(), shape).template data<T>();
  }

  template <class T>
  [[nodiscard]] T* scratch(std::size_t count) const {
    return static_cast<T*>(granted(call_->allocate_scratch(call_, count * sizeof(T))));
  }

  // Calls visit(T{}) with the one of these types that is the call's dtype.
  template <class... T, class Visit>
  void dispatch(Visit visit) const {
    if (!((is_dtype<T>(call_->dtype) && (visit(T{}), true)) || ...))
      throw NoKernel("it has kernels for" + ((" " + dtype_name(dtype_of<T>())) + ...));
  }

 private:
  static void* granted(void* address) {
    if (address == nullptr) throw std::runtime_error("an allocation was refused");
    return address;
  }

  const LockstepCall* call_;
};

// Gives the status that the C ABI has for how `work` ends.
template <class Work>
LockstepStatus status_of(const LockstepCall* call, Work work) {
  try {
    work();
    return LOCKSTEP_OK;
  } catch (const NoKernel& error) {
    call->set_error(call, error.what());
    return LOCKSTEP_NO_KERNEL;
  } catch (const std::exception& error) {
    call->set_error(call, error.what());
    return LOCKSTEP_FAILED;
  }
}

}  // namespace lockstep
#pragma GCC visibility pop
