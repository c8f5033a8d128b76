/* What the simulator's stand-in CUDA runtime exports beyond CUDA's own functions. */
#ifndef LOCKSTEP_SIMULATOR_H
#define LOCKSTEP_SIMULATOR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The simulator reads these from the environment when it is loaded. */
#define LOCKSTEP_SIM_PROGRAM_VARIABLE \
  "LOCKSTEP_SIM_PROGRAM"                                 /* "SM SEED THREADS CHECKS BYTES FILE" */
#define LOCKSTEP_SIM_LINES_VARIABLE "LOCKSTEP_SIM_LINES" /* a file, for "HITS LINE PATH" lines */

typedef enum LockstepSimKind {
  LOCKSTEP_SIM_LAUNCH = 0,      /* a launch that a real device refuses too */
  LOCKSTEP_SIM_MEMORY = 1,      /* a bad access, or a use of uninitialised memory */
  LOCKSTEP_SIM_SYNC = 2,        /* a race, or misused barriers or warp masks */
  LOCKSTEP_SIM_TRAP = 3,        /* the kernel aborted itself */
  LOCKSTEP_SIM_UNSUPPORTED = 4, /* the simulator cannot run this */
  LOCKSTEP_SIM_UNCHECKED = 5    /* nothing wrong, but a check was dropped for size */
} LockstepSimKind;

/* The texts stay valid until the next call of take_finding. */
typedef struct LockstepSimFinding {
  LockstepSimKind kind;
  const char* cause;   /* a few words, equal for findings of one sort */
  const char* message; /* with kernel, thread and source line where there are any */
} LockstepSimFinding;

typedef struct LockstepSimulator {
  /* Sets the device's architecture, such as 90. Gives 0 if the simulator does not know it. */
  int (*set_architecture)(int architecture);

  /* Forbids kernels all of an allocation but these bytes, and names them for findings. If
   * read_only is set, any write is a finding, also one by a copy or a memset. */
  void (*confine)(const void* first, size_t bytes, const char* name, int read_only);

  void (*mark_undefined)(const void* first, size_t bytes);

  /* Adds a finding if any of these elements is undefined. */
  void (*require_defined)(const void* first, size_t elements, size_t element_bytes);

  /* Removes the oldest finding. Gives 0 if there is none. */
  int (*take_finding)(LockstepSimFinding* finding);

  /* For later launches: the order of warps and blocks, and how many host threads they may use.
   * The counter, if any, grows whenever blocks end. */
  void (*schedule)(uint64_t seed, int threads, uint64_t* progress);

  /* As cudaMalloc, for a caller that will write every byte. Null if memory is short. */
  void* (*allocate_unset)(size_t bytes);

  /* Where the host can read these bytes of an allocation, until it is freed. Null if there is
   * none. */
  const void* (*contents)(const void* first, size_t bytes);
} LockstepSimulator;

__attribute__((visibility("default"))) const LockstepSimulator* lockstep_simulator(void);

#ifdef __cplusplus
}
#endif

#endif
