#include "core/dtype.hpp"

#include <limits>

namespace lockstep {

std::optional<Dtype> find_dtype(std::string_view name) {
  for (const DtypeInfo& entry : dtypes) {
    if (entry.name == name) return entry.dtype;
  }
  return std::nullopt;
}

std::optional<Dtype> from_dlpack(DLDataType type) {
  for (const DtypeInfo& entry : dtypes) {
    if (entry.code == type.code && entry.bytes * 8 == type.bits && type.lanes == 1) {
      return entry.dtype;
    }
  }
  return std::nullopt;
}

DLDataType to_dlpack(Dtype dtype) {
  return {static_cast<std::uint8_t>(info(dtype).code),
          static_cast<std::uint8_t>(size_of(dtype) * 8), 1};
}

std::int64_t lowest_integer(Dtype dtype) {
  return info(dtype).code == kDLInt ? -highest_integer(dtype) - 1 : 0;
}

std::int64_t highest_integer(Dtype dtype) {
  if (dtype == Dtype::boolean) return 1;
  const int value_bits = size_of(dtype) * 8 - (info(dtype).code == kDLInt ? 1 : 0);
  return std::numeric_limits<std::int64_t>::max() >> (63 - value_bits);
}

}  // namespace lockstep
