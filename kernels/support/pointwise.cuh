#pragma once

#include <optional>

#include "kernels/support/copy.hpp"
#include "kernels/support/map.cuh"

namespace lockstep::kernels {

// The dtypes that a pointwise op computes in.
enum class Takes : std::uint8_t {
  floats,
  as_floats,  // integers and bool become f32
  numbers,
  all,  // a bool reaches the functor as a u8
  integers,
  integers_and_bool,
};

// Bases for functors. A costly one is too long to repeat for each element of a vector load.
struct Cheap {};
struct Costly {
  using Unpacked = void;
};
struct Predicate {
  using Test = void;
};

// Its members are the op's attributes.
struct Attributes {
  double first;
  double second;
  double third;
};

inline bool takes_dtype(Takes takes, Dtype dtype) {
  if (takes == Takes::floats) return is_float(dtype);
  if (takes == Takes::as_floats || takes == Takes::all) return true;
  if (dtype == Dtype::boolean) return takes == Takes::integers_and_bool;
  return takes == Takes::numbers || !is_float(dtype);
}

template <std::size_t, class T>
using Each = T;

// Promotes and broadcasts the inputs, or converts them to `forced`, and maps them. A Predicate
// gives bool.
template <Takes takes, class Op, std::size_t... k>
void map_inputs(const Call& call, Op op, const std::array<Tensor, sizeof...(k)>& in,
                std::index_sequence<k...> /*inputs*/, std::optional<Dtype> forced = {}) {
  Dtype dtype = in[0].dtype;
  Sizes shape;
  for (const Tensor& input : in) {
    require(takes_dtype(takes, forced.value_or(input.dtype)), "the op does not take this dtype");
    dtype = promote(dtype, input.dtype);
    shape = broadcast(shape, input.shape);
  }
  const Dtype promoted = dtype = forced.value_or(dtype);
  if (takes == Takes::as_floats && !is_float(dtype)) dtype = Dtype::f32;
  constexpr bool is_test = requires { typename Op::Test; };
  const auto map_part = [&](const Tensor& out, const std::vector<Tensor>& ready) {
    const auto launch_as = [&]<class T>(T) {
      if constexpr (std::is_integral_v<T> || takes < Takes::integers)
        map<std::conditional_t<is_test, bool, T>, Each<k, T>...>(op, out, ready[k]...);
    };
    if constexpr (takes == Takes::floats || takes == Takes::as_floats) {
      with_float(dtype, launch_as);
    } else {
      with_number(dtype, launch_as);
    }
  };
  map_converted(call, call.output(is_test ? Dtype::boolean : dtype, shape),
                {{in[k], {promoted, dtype}}...}, map_part);
}

template <Takes takes, std::size_t arity, class Op>
void pointwise(const Call& call, Op op) {
  std::array<Tensor, arity> in;
  for (std::size_t i = 0; i < arity; ++i) in[i] = call.input(i);
  map_inputs<takes>(call, op, in, std::make_index_sequence<arity>());
}

// A whole op. A functor with Attributes gets the call's, as numbers in order.
template <class Op, Takes takes, std::size_t arity = 1>
void pointwise_op(const Call& call) {
  Op op{};
  if constexpr (std::is_base_of_v<Attributes, Op>) {
    std::array<double, 3> values{};
    for (std::size_t i = 0; i < call.raw()->attribute_count; ++i)
      values.at(i) = call.raw()->attributes[i].real;
    static_cast<Attributes&>(op) = {values[0], values[1], values[2]};
  }
  pointwise<takes, arity>(call, op);
}

}  // namespace lockstep::kernels

// These declare a functor `Name` whose result is the expression, in which T is the wide type.
#define LOCKSTEP_UNARY(Name, Base, ...)     \
  struct Name : Base {                      \
    template <class T>                      \
    __device__ auto operator()(T x) const { \
      return __VA_ARGS__;                   \
    }                                       \
  }
#define LOCKSTEP_BINARY(Name, Base, ...)         \
  struct Name : Base {                           \
    template <class T>                           \
    __device__ auto operator()(T a, T b) const { \
      return __VA_ARGS__;                        \
    }                                            \
  }
