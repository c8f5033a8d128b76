// Copies and memsets. Streams are ignored: every call has finished when it returns.
#include <cstring>

#include "simulator/runtime/device.hpp"

using namespace lockstep::sim;

namespace {

// One side of a copy: memory that the device knows if it has a region, and the host's otherwise.
struct Side {
  Region* region;
  std::uint64_t offset;
  std::byte* data;

  [[nodiscard]] bool has_shadow() const { return region != nullptr && !region->is_on_host(); }
};

std::optional<Side> find_side(Device& device, const void* pointer, size_t bytes) {
  const auto address = reinterpret_cast<std::uint64_t>(pointer);
  if (Region* region = device.memory.find_allocation(address, bytes))
    return Side{region, address - region->address, &region->data[address - region->address]};
  const Region& near = device.memory.find(address);
  const bool is_own = near.name.empty() ||
                      (near.is_on_host() && (!near.storage || address - near.address >= near.size));
  if (pointer == nullptr || !is_own) return std::nullopt;
  return Side{nullptr, 0, static_cast<std::byte*>(const_cast<void*>(pointer))};
}

bool matches(cudaMemcpyKind kind, const Side& to, const Side& from) {
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  return (!to_device || to.region != nullptr) && (!from_device || from.region != nullptr);
}

// Programs often copy back more than their kernels wrote, so only a computed value is a finding.
void check_output(Device& device, const Side& from, size_t bytes) {
  std::optional<UndefinedStore>& store = from.region->undefined_store;
  if (!store || store->offset - from.offset >= bytes ||
      from.region->shadow.is_any_defined(store->offset, 1))
    return;
  device.findings.emplace_back(
      LOCKSTEP_SIM_MEMORY, "uninitialised value",
      "the host is given an uninitialised value, which was stored " + store->describe());
  store.reset();
}

void check_writable(Device& device, const Side& to) {
  if (to.region != nullptr && to.region->read_only) {
    device.findings.emplace_back(LOCKSTEP_SIM_MEMORY, "forbidden write",
                                 "a copy or a memset wrote to " + to.region->name);
  }
}

cudaError_t copy(Device& device, void* destination, const void* source, size_t bytes,
                 cudaMemcpyKind kind) {
  if (kind > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
  if (bytes == 0) return cudaSuccess;
  const auto to = find_side(device, destination, bytes);
  const auto from = find_side(device, source, bytes);
  if (!to || !from || !matches(kind, *to, *from)) return cudaErrorInvalidValue;
  check_writable(device, *to);
  std::memmove(to->data, from->data, bytes);
  if (to->has_shadow() && from->has_shadow()) {
    to->region->shadow.copy(to->offset, from->region->shadow, from->offset, bytes);
    if (const auto& store = from->region->undefined_store;
        store && store->offset - from->offset < bytes)
      to->region->undefined_store = {store->site, store->origin,
                                     store->offset - from->offset + to->offset};
  } else if (to->has_shadow()) {
    to->region->shadow.define(to->offset, bytes);
  } else if (from->has_shadow() && device.log) {
    check_output(device, *from, bytes);
  }
  return cudaSuccess;
}

// Calls action(device, the variable's address + offset) if those bytes lie within it.
template <class Action>
cudaError_t with_symbol(const void* symbol, size_t offset, size_t bytes, const Action& action) {
  return api_call([&](Device& device) {
    const auto found = device.variables.find(symbol);
    Region* region =
        found != device.variables.end()
            ? device.load(*found->second.binary, found->second.name).find_global(found->second.name)
            : device.memory.find_allocation(reinterpret_cast<std::uint64_t>(symbol), 1);
    if (region == nullptr || (found == device.variables.end() && !region->is_on_host()))
      return cudaErrorInvalidSymbol;
    if (!region->holds(offset, bytes)) return cudaErrorInvalidValue;
    return action(device, std::bit_cast<void*>(region->address + offset), region->size);
  });
}

}  // namespace

extern "C" {

cudaError_t cudaMemcpy(void* destination, const void* source, size_t bytes, cudaMemcpyKind kind) {
  return api_call([&](Device& device) { return copy(device, destination, source, bytes, kind); });
}

cudaError_t cudaMemcpy2D(void* destination, size_t to_pitch, const void* source, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  return api_call([&](Device& device) {
    cudaError_t error =
        width > to_pitch || width > from_pitch ? cudaErrorInvalidPitchValue : cudaSuccess;
    // The last row first, so that a copy that does not fit changes nothing.
    for (size_t row = height; error == cudaSuccess && row-- > 0;) {
      error = copy(device, static_cast<char*>(destination) + row * to_pitch,
                   static_cast<const char*>(source) + row * from_pitch, width, kind);
    }
    return error;
  });
}

cudaError_t cudaMemset2D(void* destination, size_t pitch, int value, size_t width, size_t height) {
  return api_call([&](Device& device) {
    if (width == 0 || height == 0) return cudaSuccess;
    const auto to = find_side(device, destination, (height - 1) * pitch + width);
    if (!to || to->region == nullptr || width > pitch) return cudaErrorInvalidValue;
    check_writable(device, *to);
    for (size_t row = 0; row < height; ++row) {
      std::memset(to->data + row * pitch, value, width);
      to->region->shadow.define(to->offset + row * pitch, width);
    }
    return cudaSuccess;
  });
}

cudaError_t cudaMemset(void* destination, int value, size_t bytes) {
  return cudaMemset2D(destination, bytes, value, bytes, 1);
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* source, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return with_symbol(symbol, offset, bytes, [&](Device& device, void* at, size_t) {
    return copy(device, at, source, bytes, kind);
  });
}

cudaError_t cudaMemcpyFromSymbol(void* destination, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return with_symbol(symbol, offset, bytes, [&](Device& device, void* at, size_t) {
    return copy(device, destination, at, bytes, kind);
  });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return with_symbol(symbol, 0, 0,
                     [&](Device&, void* at, size_t) { return *address = at, cudaSuccess; });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return with_symbol(symbol, 0, 0,
                     [&](Device&, void*, size_t size) { return *bytes = size, cudaSuccess; });
}

}  // extern "C"
