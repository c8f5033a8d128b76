#pragma once

#include <pthread.h>
#include <sched.h>

#include <thread>

namespace lockstep {

// A new thread often stays on its parent's core for tens of milliseconds, which is all its life
// here.
inline void move_off_this_core(std::jthread& thread) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return;
  CPU_CLR(sched_getcpu(), &cores);
  pthread_setaffinity_np(thread.native_handle(), sizeof cores, &cores);
}

}  // namespace lockstep
