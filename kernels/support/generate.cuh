#pragma once

#include "kernels/support/any_dtype.cuh"
#include "kernels/support/copy.hpp"
#include "kernels/support/launch.cuh"

// Kernels written as a device lambda over an index, for ops that are not a map or a reduction.
namespace lockstep::kernels {

template <class Body>
__global__ void index_kernel(Index count, const __grid_constant__ Body body) {
#pragma unroll 1
  for (Index i = thread_index(); i < count; i += thread_count()) body(i);
}

template <class Body>
void for_each_index(Index count, const Body& body) {
  launch(index_kernel<Body>, count, count, body);
}

template <class T>
constexpr Dtype dtype_for = std::is_same_v<T, float>    ? Dtype::f32
                            : std::is_same_v<T, double> ? Dtype::f64
                            : sizeof(T) == 8            ? Dtype::i64
                                                        : Dtype::boolean;

template <class T, class Element>
struct Store {
  AnyOutput<T> out;
  Element element;

  __device__ void operator()(Index i) const { out.set(i, element(i)); }
};

// A row-major scratch tensor of element(index).
template <class T, class Element>
Tensor generate(const Call& call, const Sizes& shape, const Element& element) {
  Tensor out = call.scratch(dtype_for<T>, shape);
  for_each_index(out.count(), Store<T, Element>{AnyOutput<T>(out), element});
  return out;
}

// The elements of a tensor as a row-major array of T, which is aligned for packs of up to four.
template <class T>
const T* dense_array(const Call& call, const Tensor& tensor) {
  return dense(call, tensor, dtype_for<T>, 4).template as<T>();
}

template <class T>
T read_back(const T* device) {
  T value{};
  check(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

// Ops on floats that need only two kernels, since halves are widened on the way in.
template <void (*in_f32)(const Call&), void (*in_f64)(const Call&)>
void widened(const Call& call) {
  require(is_float(call.input(0).dtype), "the op takes floats");
  call.input(0).dtype == Dtype::f64 ? in_f64(call) : in_f32(call);
}

// An operand of input 0's dtype, as a row-major array; null if it is left out.
template <class T>
const T* operand(const Call& call, std::size_t position, const Sizes* shape = nullptr) {
  if (position >= call.input_count()) return nullptr;
  const Tensor tensor = call.input(position);
  require(tensor.dtype == call.input(0).dtype && (shape == nullptr || tensor.shape == *shape),
          "an operand has another dtype or shape");
  return dense_array<T>(call, tensor);
}

// The call's output, of input 0's dtype, from element(index).
template <class T, class Element>
void give(const Call& call, const Sizes& shape, const Element& element) {
  const Tensor out = call.output(call.input(0).dtype, shape);
  for_each_index(out.count(), Store<T, Element>{AnyOutput<T>(out), element});
}

struct Pair {
  Index y;
  Index x;
};

// An attribute with a value for each of one or two spatial axes, or one for both.
inline Pair spatial(const Call& call, const char* name, Index lowest, std::size_t axes = 2) {
  const Sizes given = call.integers(name);
  require((given.size() == 1 || given.size() == axes) && given.front() >= lowest &&
              given.back() >= lowest,
          "a spatial attribute is invalid");
  return {axes == 1 ? lowest : given.front(), given.back()};
}

// out[i] = x[places[i]], where x is counted in row-major order.
void take(const Call& call, const Tensor& out, const Tensor& x, const Tensor& places);

}  // namespace lockstep::kernels
