#include "kernels/support/copy.hpp"

#include "kernels/support/by_rows.cuh"
#include "kernels/support/map.cuh"

namespace lockstep::kernels {
namespace {

// An integer is widened first, so that one kernel serves the signed and unsigned dtypes of a size.
template <class From>
struct ToInteger {
  __device__ std::int64_t operator()(From value) const { return static_cast<std::int64_t>(value); }
};

template <class T>
struct Constant {
  T value;

  __device__ T operator()() const { return value; }
};

template <class From>
void convert(const Tensor& to, const Tensor& from) {
  with_wrapping(to.dtype, [&]<class To>(To) {
    if constexpr (std::is_unsigned_v<To> && !std::is_same_v<To, bool>) {
      map<To, From>(ToInteger<Wide<From>>(), to, from);
    } else {
      map<To, From>(Identity(), to, from);
    }
  });
}

struct RowStarts {
  Indexer<2> elements;

  __device__ Offsets<2> operator()(Index row) const { return elements(row * elements.sizes[0]); }
};

void copy_bits(const Tensor& to, const Tensor& from) {
  const Indexer<2> elements(to.shape, {&to.strides, &from.strides});
  // In a shorter row, no thread has two elements to share its offsets.
  if (elements.rank == 1 || elements.sizes[0] <= warp_size)
    return with_bits(to.dtype, [&]<class T>(T) { map<T, T>(Identity(), to, from); });
  Index strides = 16;
  for (int axis = 1; axis < elements.rank; ++axis)
    strides |= elements.strides[axis][0] | elements.strides[axis][1];
  copy_rows(
      to, from,
      {elements.sizes[0], {elements.strides[0][0], elements.strides[0][1]}, strides & -strides},
      RowStarts{elements});
}

struct Choose {
  template <class T>
  __device__ T operator()(bool condition, T a, T b) const {
    return condition ? a : b;
  }
};

constexpr Index largest_part = 1 << 22;

// Halves the outermost axis until the parts are small. `spares` has room for each conversion.
void map_parts(const Tensor& out, std::vector<Converting> in, const std::vector<void*>& spares,
               const PartMap& map) {
  if (out.count() > largest_part) {
    const std::size_t axis =
        std::ranges::find_if(out.shape, [](Index size) { return size > 1; }) - out.shape.begin();
    const Index half = out.shape[axis] / 2;
    for (const auto& [start, length] :
         {std::pair<Index, Index>(0, half), {half, out.shape[axis] - half}}) {
      std::vector<Converting> parts = in;
      for (Converting& part : parts) part.tensor = part.tensor.narrow(axis, start, length);
      map_parts(out.narrow(axis, start, length), std::move(parts), spares, map);
    }
    return;
  }
  std::vector<Tensor> ready;
  for (auto spare = spares.begin(); auto& [tensor, dtypes] : in) {
    for (const Dtype dtype : dtypes) {
      const Tensor next = Tensor::row_major(*spare++, dtype, out.shape);
      copy(next, tensor);
      tensor = next;
    }
    ready.push_back(tensor);
  }
  map(out, ready);
}

}  // namespace

void map_converted(const Call& call, const Tensor& out, const std::vector<Converting>& in,
                   const PartMap& map) {
  std::vector<Converting> rest;
  std::vector<void*> spares;
  for (auto [tensor, dtypes] : in) {
    Converting& left = rest.emplace_back();
    for (Dtype latest = tensor.dtype; const Dtype dtype : dtypes) {
      if (std::exchange(latest, dtype) == dtype) continue;
      if (tensor.count() <= largest_part) {
        tensor = converted(call, tensor, dtype);
      } else {
        left.dtypes.push_back(dtype);
        spares.push_back(call.scratch(dtype, {largest_part}).data);
      }
    }
    left.tensor = tensor.expand(out.shape);
  }
  if (!spares.empty()) return map_parts(out, std::move(rest), spares, map);
  std::vector<Tensor> ready;
  ready.reserve(rest.size());
  for (Converting& input : rest) ready.push_back(std::move(input.tensor));
  map(out, ready);
}

void choose(const Call& call, const Tensor& out, const Tensor& condition, const Tensor& a,
            const Tensor& b) {
  require(condition.dtype == Dtype::boolean, "the condition must be bool");
  map_converted(call, out, {{condition}, {a, {out.dtype}}, {b, {out.dtype}}},
                [](const Tensor& part, const std::vector<Tensor>& in) {
                  with_bits(part.dtype, [&]<class T>(T) {
                    map<T, bool, T, T>(Choose(), part, in[0], in[1], in[2]);
                  });
                });
}

void copy(const Tensor& to, const Tensor& from) {
  if (to.dtype == from.dtype) {
    copy_bits(to, from.expand(to.shape));
  } else {
    with_number(from.dtype, [&]<class From>(From) { convert<From>(to, from); });
  }
}

void fill(const Tensor& out, const LockstepAttribute& value) {
  const Dtype dtype = out.dtype;
  bool is_real = value.kind == LOCKSTEP_REAL;
  std::int64_t integer = value.integer;
  if (dtype == Dtype::boolean) {
    integer = value.real != 0 ? 1 : 0;
    is_real = false;
  } else if (!is_float(dtype)) {
    if (is_real) {
      require(value.real >= -0x1p63 && value.real < 0x1p63, "the value does not fit the dtype");
      integer = static_cast<std::int64_t>(value.real);
      is_real = false;
    }
    require(fits(integer, dtype), "the value does not fit the dtype");
  }
  if (is_real) {
    with_float(dtype, [&]<class T>(T) { map<T>(Constant<double>{value.real}, out); });
  } else {
    with_wrapping(dtype, [&]<class T>(T) { map<T>(Constant<std::int64_t>{integer}, out); });
  }
}

void fill(const Tensor& out, std::int64_t value) {
  if (value == 0 && out.is_row_major())
    return check(cudaMemset(out.data, 0, out.count() * size_of(out.dtype)));
  fill(out, LockstepAttribute{
                .kind = LOCKSTEP_INTEGER, .integer = value, .real = static_cast<double>(value)});
}

Tensor dense(const Call& call, const Tensor& tensor, Dtype dtype, int width) {
  if (tensor.dtype == dtype && tensor.is_row_major() && is_pack_aligned(tensor, width))
    return tensor;
  Tensor result = call.scratch(dtype, tensor.shape);
  copy(result, tensor);
  return result;
}

Tensor converted(const Call& call, const Tensor& tensor, Dtype dtype) {
  if (tensor.dtype == dtype) return tensor;
  Tensor result = call.scratch(dtype, tensor.shape);
  copy(result, tensor);
  return result;
}

}  // namespace lockstep::kernels
