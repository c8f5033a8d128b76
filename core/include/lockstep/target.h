/* The C ABI between Lockstep and a library of kernels, called a target. */
#ifndef LOCKSTEP_TARGET_H
#define LOCKSTEP_TARGET_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LOCKSTEP_ABI_VERSION 2

typedef enum LockstepStatus {
  LOCKSTEP_OK = 0,
  LOCKSTEP_FAILED = 1,   /* the call is invalid, or could not be carried out */
  LOCKSTEP_NO_KERNEL = 2 /* the op is declared, but nothing implements this call */
} LockstepStatus;

typedef enum LockstepAttributeKind {
  LOCKSTEP_NONE = 0,
  LOCKSTEP_BOOL = 1,     /* in integer */
  LOCKSTEP_INTEGER = 2,  /* in integer, and rounded in real */
  LOCKSTEP_REAL = 3,     /* in real */
  LOCKSTEP_INTEGERS = 4, /* in integers and integer_count */
  LOCKSTEP_TEXT = 5,     /* in text */
  LOCKSTEP_DTYPE = 6     /* in dtype */
} LockstepAttributeKind;

typedef struct LockstepAttribute {
  const char* name;
  LockstepAttributeKind kind;
  DLDataType dtype;
  int64_t integer;
  double real;
  const int64_t* integers;
  size_t integer_count;
  const char* text;
} LockstepAttribute;

/* One call of an op. Lockstep owns all that it points to and all that it allocates; none of it
 * outlives the call, except that work still queued on the device is waited for. Inputs and
 * allocations are ready for use on any stream. */
typedef struct LockstepCall {
  const char* op;
  DLDeviceType device; /* of all tensors and allocations: kDLCUDA or kDLCPU */
  DLDataType
      dtype; /* of the first data operand, or else of the result; 0 bits if neither is given */

  /* Read-only tensors. data points at element 0 and is aligned to one element only;
   * byte_offset is 0. strides count elements, and may be zero or negative. */
  const DLTensor* inputs;
  size_t input_count;

  /* Every attribute of the op in the order of its signature, with defaults filled in. */
  const LockstepAttribute* attributes;
  size_t attribute_count;

  /* Adds the next output: row-major, uninitialised and aligned to 256 bytes. Both allocators give
   * NULL when they refuse, and the target should then return LOCKSTEP_FAILED. */
  void* (*allocate_output)(const struct LockstepCall* call, DLDataType dtype, const int64_t* shape,
                           int32_t rank);
  void* (*allocate_scratch)(const struct LockstepCall* call, size_t bytes);

  /* Says why the call fails. The message is copied. */
  void (*set_error)(const struct LockstepCall* call, const char* message);

  void* context; /* Lockstep's own */
} LockstepCall;

/* Keep the tags: nvcc 13.0 crashes on a std::vector of unnamed structs. */
typedef struct LockstepOp {
  /* An op's name, which promises all of it, or a declaration such as "add; dtypes=[f16,f32]". */
  const char* declaration;
  LockstepStatus (*run)(const LockstepCall* call);
} LockstepOp;

/* How the library was built. Any text may be NULL. */
typedef struct LockstepBuild {
  const char* cuda_compiler;
  const char* host_compiler;
  const char* flags;
  const char* commit; /* if NULL, Lockstep asks git about the folder that holds the library */
  int32_t dirty;
} LockstepBuild;

typedef struct LockstepTarget {
  uint32_t abi_version;
  LockstepBuild build;
  const LockstepOp* ops;
  size_t op_count;
} LockstepTarget;

/* The one symbol that a target exports. The result lives as long as the library. */
__attribute__((visibility("default"))) const LockstepTarget* lockstep_target(void);

/* LOCKSTEP_THIS_BUILD initialises a LockstepBuild in a file compiled by nvcc. Define the next three
 * macros before including this header to record what the compiler cannot know. */
#ifndef LOCKSTEP_FLAGS
#define LOCKSTEP_FLAGS NULL
#endif
#ifndef LOCKSTEP_COMMIT
#define LOCKSTEP_COMMIT NULL
#endif
#ifndef LOCKSTEP_DIRTY
#define LOCKSTEP_DIRTY 0
#endif

#define LOCKSTEP_QUOTE_VERSION(major, minor, patch) #major "." #minor "." #patch
#define LOCKSTEP_VERSION_TEXT(major, minor, patch) LOCKSTEP_QUOTE_VERSION(major, minor, patch)
#ifdef __NVCC__
#define LOCKSTEP_CUDA_COMPILER \
  "nvcc " LOCKSTEP_VERSION_TEXT(__CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__, __CUDACC_VER_BUILD__)
#else
#define LOCKSTEP_CUDA_COMPILER NULL
#endif
#ifdef __clang__
#define LOCKSTEP_HOST_COMPILER \
  "clang " LOCKSTEP_VERSION_TEXT(__clang_major__, __clang_minor__, __clang_patchlevel__)
#else
#define LOCKSTEP_HOST_COMPILER \
  "gcc " LOCKSTEP_VERSION_TEXT(__GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__)
#endif
#define LOCKSTEP_THIS_BUILD \
  {LOCKSTEP_CUDA_COMPILER, LOCKSTEP_HOST_COMPILER, LOCKSTEP_FLAGS, LOCKSTEP_COMMIT, LOCKSTEP_DIRTY}

#ifdef __cplusplus
}
#endif

#endif
