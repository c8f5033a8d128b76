// Usage: time_kernels LIBRARY ELEMENTS. Prints "NAME MILLISECONDS" for some of a target's ops on an
// f32 matrix, and for a plain copy of it. Each is the fastest of several calls.
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <lockstep/call.hpp>

namespace {

constexpr int calls = 12;
constexpr std::int64_t columns = 1024;

// Hands out one block piece by piece, as cheaply as a framework's cache would.
struct Arena {
  char* base = nullptr;
  std::size_t used = 0;
};

void* allocate(const LockstepCall* call, std::size_t bytes) {
  Arena& arena = *static_cast<Arena*>(call->context);
  arena.used += (bytes + 255) / 256 * 256;
  return arena.base + arena.used - (bytes + 255) / 256 * 256;
}

void* allocate_output(const LockstepCall* call, DLDataType dtype, const std::int64_t* shape,
                      std::int32_t rank) {
  std::size_t bytes = dtype.bits / 8;
  for (std::int32_t axis = 0; axis < rank; ++axis) bytes *= shape[axis];
  return allocate(call, bytes);
}

template <class Work>
void report(const char* name, const Work& work) {
  std::chrono::duration<double, std::milli> best = std::chrono::hours(1);
  for (int call = 0; call < calls; ++call) {
    const auto start = std::chrono::steady_clock::now();
    if (!work() || cudaDeviceSynchronize() != cudaSuccess) throw std::runtime_error(name);
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  std::printf("%s %f\n", name, best.count());
}

void time_all(const LockstepTarget& target, std::int64_t count) {
  // Every other element is zero, as in compare.py.
  std::vector<float> values(count);
  for (std::int64_t i = 1; i < count; i += 2) values[i] = 1;
  const std::size_t bytes = count * sizeof(float);
  Arena arena;
  if (cudaMalloc(&arena.base, 6 * bytes + (1 << 20)) != cudaSuccess)
    throw std::runtime_error("the allocation");
  std::int64_t shape[] = {count / columns, columns};
  std::int64_t strides[] = {columns, 1};
  DLTensor inputs[2];
  for (const int i : {0, 1}) {
    char* data = arena.base + i * bytes;
    cudaMemcpy(data, values.data(), bytes, cudaMemcpyHostToDevice);
    inputs[i] = {data, {kDLCUDA, 0}, 2, lockstep::dtype_of<float>(), shape, strides, 0};
  }
  report("copy", [&] {
    return cudaMemcpy(arena.base + 2 * bytes, arena.base, bytes, cudaMemcpyDeviceToDevice) ==
           cudaSuccess;
  });

  const LockstepAttribute defaults[] = {
      {"axis", LOCKSTEP_NONE}, {"keepdims", LOCKSTEP_BOOL}, {"as_tuple", LOCKSTEP_BOOL}};
  for (const char* name : {"neg", "add", "sum", "nonzero"}) {
    const LockstepOp* op = std::find_if(target.ops, target.ops + target.op_count, [&](auto one) {
      return std::strcmp(one.declaration, name) == 0;
    });
    const LockstepCall call{name,
                            kDLCUDA,
                            inputs[0].dtype,
                            inputs,
                            std::strcmp(name, "add") == 0 ? 2U : 1U,
                            defaults,
                            std::size(defaults),
                            allocate_output,
                            allocate,
                            [](const LockstepCall*, const char* message) { std::puts(message); },
                            &arena};
    report(name, [&] { return arena.used = 2 * bytes, op->run(&call) == LOCKSTEP_OK; });
  }
}

}  // namespace

int main(int argc, char** argv) try {
  void* library = argc == 3 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (library == nullptr) throw std::runtime_error("loading the library");
  const auto describe =
      reinterpret_cast<decltype(&lockstep_target)>(dlsym(library, "lockstep_target"));
  time_all(*describe(), std::stoll(argv[2]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s failed: %s\n", error.what(), cudaGetErrorString(cudaGetLastError()));
  return 1;
}
