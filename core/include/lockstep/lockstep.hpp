// Makes a library a target. Any of its files may declare ops and register kernels.
#pragma once

#include <lockstep/call.hpp>

// Declares an op and implements it. The body that follows has a `const lockstep::Call& call`.
#define LOCKSTEP_OP(declaration) LOCKSTEP_OP_AS(LOCKSTEP_UNIQUE(op), declaration)

// Declares an op whose kernels are registered apart from it.
#define LOCKSTEP_DECLARE(declaration)                               \
  static const lockstep::registry::Entry LOCKSTEP_UNIQUE(declared)( \
      LockstepOp{declaration, lockstep::registry::dispatch})

// Registers the body that follows for an op on CUDA or CPU, with elements of that C++ type.
#define LOCKSTEP_KERNEL(op, device, type) \
  LOCKSTEP_KERNEL_AS(LOCKSTEP_UNIQUE(kernel), #op, kDL##device, type)

#define LOCKSTEP_JOIN_EXPANDED(a, b) a##b
#define LOCKSTEP_JOIN(a, b) LOCKSTEP_JOIN_EXPANDED(a, b)
#define LOCKSTEP_UNIQUE(name) LOCKSTEP_JOIN(lockstep_##name##_, __COUNTER__)
#define LOCKSTEP_OP_AS(body, declaration)                                    \
  static void body(const lockstep::Call&);                                   \
  static const lockstep::registry::Entry LOCKSTEP_JOIN(                      \
      body, _entry)(LockstepOp{declaration, lockstep::registry::run<body>}); \
  static void body([[maybe_unused]] const lockstep::Call& call)
#define LOCKSTEP_KERNEL_AS(body, op, device, type)                                             \
  static void body(const lockstep::Call&);                                                     \
  static const lockstep::registry::Entry LOCKSTEP_JOIN(                                        \
      body, _entry)(lockstep::registry::Kernel{op, device, lockstep::dtype_of<type>(), body}); \
  static void body([[maybe_unused]] const lockstep::Call& call)

#pragma GCC visibility push(hidden)
namespace lockstep::registry {

struct Kernel {
  const char* op;
  DLDeviceType device;
  DLDataType dtype;
  void (*body)(const Call&);

  [[nodiscard]] std::string text() const {
    return op + (" " + dtype_name(dtype)) + (device == kDLCPU ? " on cpu" : " on cuda");
  }
};

struct Contents {
  std::vector<LockstepOp> ops;
  std::vector<Kernel> kernels;
  LockstepBuild build{};
};

inline Contents& contents() {
  static Contents all;
  return all;
}

template <void (*body)(const Call&)>
LockstepStatus run(const LockstepCall* call) {
  return status_of(call, [&] { body(Call(call)); });
}

inline LockstepStatus dispatch(const LockstepCall* call) {
  return status_of(call, [&] {
    std::string own;
    std::string others;
    for (const Kernel& kernel : contents().kernels) {
      const bool is_own = strcasecmp(kernel.op, call->op) == 0;
      if (is_own && kernel.device == call->device && kernel.dtype.code == call->dtype.code &&
          kernel.dtype.bits == call->dtype.bits)
        return kernel.body(Call(call));
      std::string& list = is_own ? own : others;
      if (list.size() < 500) list += (list.empty() ? "" : ", ") + kernel.text();
    }
    if (!own.empty()) throw NoKernel("its kernels are " + own);
    throw NoKernel(
        "it has none at all, as when the linker drops a static library's file; " +
        (others.empty() ? "nor has any other op" : "the kernels that exist are " + others));
  });
}

// Each file has its own, so that nvcc's version is known if any of them was compiled by it.
namespace {  // NOLINT(*-anonymous-namespace-in-header, cert-dcl59-cpp)
struct Entry {
  explicit Entry(LockstepOp op) : Entry() { contents().ops.push_back(op); }
  explicit Entry(Kernel kernel) : Entry() { contents().kernels.push_back(kernel); }

 private:
  Entry() {
    if (contents().build.cuda_compiler == nullptr)
      contents().build = LockstepBuild LOCKSTEP_THIS_BUILD;
  }
};
}  // namespace

}  // namespace lockstep::registry
#pragma GCC visibility pop

// Weak, since every file that includes this header defines it.
__attribute__((weak)) const LockstepTarget*
lockstep_target() {  // NOLINT(misc-definitions-in-headers)
  const lockstep::registry::Contents& all = lockstep::registry::contents();
  static const LockstepTarget target{LOCKSTEP_ABI_VERSION, all.build, all.ops.data(),
                                     all.ops.size()};
  return &target;
}
