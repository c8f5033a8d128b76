// `faults NAME` runs a kernel with a planted fault, and `faults NAME twin` the same without it. A
// comment `at NAME` marks each line that the finding must name. No result is ever looked at.
#include <cassert>
#include <cstdio>
#include <map>
#include <string>

namespace {

constexpr unsigned everyone = 0xffffffff;
constexpr int threads = 128;

__global__ void global_overrun(int* data, bool bad) {
  data[threadIdx.x + (bad ? 897 : 896)] = 1;  // at global_overrun
}

__global__ void shared_overrun(int* data, bool bad) {
  __shared__ int tile[threads];
  tile[threadIdx.x] = 1;
  __syncthreads();
  data[threadIdx.x] = tile[threadIdx.x + (bad ? 1 : 0)];  // at shared_overrun
}

__global__ void misaligned(int* data, bool bad) {
  reinterpret_cast<long long*>(data + (bad ? 1 : 2))[threadIdx.x] = 5;  // at misaligned
}

__global__ void after_free(int* data, bool /*bad*/) {
  data[threadIdx.x] = 1;  // at after_free
}

__global__ void unset_global(int* data, bool bad) {
  const int value = data[threadIdx.x + (bad ? 512 : 0)];  // at unset_global
  if (value == 7) printf("seven\n");
}

__global__ void unset_shared(int* data, bool bad) {
  __shared__ int tile[threads];
  if (!bad || threadIdx.x < 100) tile[threadIdx.x] = 1;
  __syncthreads();
  data[threadIdx.x] = tile[threadIdx.x ^ 1] + 1;  // at unset_shared
}

// In the simulator's own order, the writer comes first and the result is right.
__global__ void read_after_write(int* data, bool bad) {
  __shared__ int value;
  if (threadIdx.x == 0) value = data[200];  // at read_after_write
  if (!bad) __syncthreads();
  data[threadIdx.x] = value;  // at read_after_write
}

__global__ void write_after_read(int* data, bool bad) {
  __shared__ unsigned tile[threads];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  data[threadIdx.x] = static_cast<int>(tile[threadIdx.x % 96 + 32]);  // at write_after_read
  if (!bad) __syncthreads();
  tile[threadIdx.x] = 1000;  // at write_after_read
  __syncthreads();
  data[threadIdx.x] += static_cast<int>(tile[0]);
}

__global__ void warp_in_lockstep(int* data, bool bad) {
  __shared__ unsigned tile[threads];
  tile[threadIdx.x] = threadIdx.x;  // at warp_in_lockstep
  if (!bad) __syncwarp();
  data[threadIdx.x] = static_cast<int>(tile[threadIdx.x ^ 1]);  // at warp_in_lockstep
}

__global__ void half_warp_sync(int* data, bool bad) {
  __shared__ unsigned tile[threads];
  tile[threadIdx.x] = threadIdx.x;  // at half_warp_sync
  __syncwarp(threadIdx.x % 32 < 16 ? 0xffff : 0xffff0000);
  data[threadIdx.x] = static_cast<int>(tile[threadIdx.x ^ (bad ? 16 : 8)]);  // at half_warp_sync
}

__global__ void different_values(int* data, bool bad) {
  data[0] = bad ? static_cast<int>(threadIdx.x) : 3;  // at different_values
}

__global__ void neighbouring_bytes(int* data, bool bad) {
  auto* bytes = reinterpret_cast<unsigned char*>(data);
  bytes[bad ? threadIdx.x / 2 : threadIdx.x] = threadIdx.x;  // at neighbouring_bytes
}

__global__ void sum_without_atomic(int* data, bool bad) {
  if (threadIdx.x != 0) return;
  if (!bad) return void(atomicAdd(data, 1));
  data[0] += 1;  // at sum_without_atomic
}

__global__ void plain_beside_atomic(int* data, bool bad) {
  atomicAdd(data, 1);  // at plain_beside_atomic
  if (!bad) __syncthreads();
  data[1 + threadIdx.x] = data[0];  // at plain_beside_atomic
}

// The first block waits for the last.
__global__ void flag_without_fence(int* data, bool bad) {
  volatile int* flag = data;
  if (threadIdx.x == 0 && blockIdx.x == gridDim.x - 1) {
    data[1] = 42;  // at flag_without_fence
    if (!bad) __threadfence();
    *flag = 1;
  }
  if (threadIdx.x != 0 || blockIdx.x != 0) return;
  while (*flag == 0) {
  }
  __threadfence();
  data[2] = data[1];  // at flag_without_fence
}

// The reads come before the launch's first write.
__global__ void global_write_after_read(int* data, bool bad) {
  const int seen = data[threadIdx.x * 37 % threads];  // at global_write_after_read
  if (bad) __syncwarp();
  if (!bad) __syncthreads();
  if (threadIdx.x == threads - 1) data[0] = seen + 1;  // at global_write_after_read
  if (seen != 0) data[threads + threadIdx.x] = seen;
}

// These three write where nothing has been written yet.
__global__ void overlapping_tiles(int* data, bool bad) {
  const unsigned first = 512 + blockIdx.x * (bad ? threads - 1 : threads);
  data[first + threadIdx.x] = static_cast<int>(blockIdx.x);  // at overlapping_tiles
}

__global__ void overlapping_compaction(int* data, bool bad) {
  const unsigned place = 512 + threadIdx.x / 32 * (bad ? 15 : 16) + threadIdx.x % 32 / 2;
  const auto value = static_cast<int>(threadIdx.x);
  if (threadIdx.x % 2 == 0) data[place] = value;  // at overlapping_compaction
}

__global__ void read_of_new_output(int* data, bool bad) {
  data[512 + threadIdx.x] = 1;  // at read_of_new_output
  bad ? __syncwarp() : __syncthreads();
  data[threadIdx.x] = data[512 + (threadIdx.x ^ 32)];  // at read_of_new_output
}

// The second block overwrites what the first has read.
__global__ void read_after_flag(int* data, bool bad) {
  __shared__ int staged[threads];
  volatile int* flag = data;
  if (blockIdx.x == 1) {
    while (*flag == 0) {
    }
    data[1 + threadIdx.x] = 7;  // at read_after_flag
    return;
  }
  if (bad) __syncthreads();
  staged[threadIdx.x] = data[1 + threadIdx.x];  // at read_after_flag
  if (!bad) __syncthreads();
  if (threadIdx.x == 0) *flag = 1;
  __syncthreads();
  data[200 + threadIdx.x] = staged[threadIdx.x ^ 1];
}

__global__ void write_after_fence(int* data, bool bad) {
  if (threadIdx.x != 0) return;
  if (!bad) data[1 + blockIdx.x] = 1;
  __threadfence();
  if (bad) data[1 + blockIdx.x] = 1;  // at write_after_fence
  if (atomicAdd(data, 1) != gridDim.x - 1) return;
  for (unsigned block = 0; block < gridDim.x; ++block)
    data[100] += data[1 + block];  // at write_after_fence
}

__global__ void divergent_barrier(int* data, bool bad) {
  if (!bad || threadIdx.x < 64) __syncthreads();  // at divergent_barrier
  data[threadIdx.x] = 1;
  __syncthreads();  // at divergent_barrier
}

__global__ void lane_outside_mask(int* data, bool bad) {
  data[threadIdx.x] =
      __shfl_xor_sync(bad ? 0xffff : everyone, data[threadIdx.x], 1);  // at lane_outside_mask
}

__global__ void barrier_never_full(int* /*data*/, bool bad) {
  if (threadIdx.x < (bad ? 32 : 64)) asm volatile("bar.sync 1, 64;");  // at barrier_never_full
  __syncthreads();
}

__global__ void flag_never_set(int* data, bool bad) {
  if (!bad && threadIdx.x == threads - 1) atomicExch(data, 1);
  while (atomicAdd(data, 0) == 0) {  // at flag_never_set
  }
}

__global__ void failed_assertion(int* data, bool bad) {
  assert(data[threadIdx.x] == (bad ? 1 : 0));  // at failed_assertion
}

__global__ void ignored_launch(int* /*data*/, bool /*bad*/) {}

__global__ void print_order() {
  if (threadIdx.x % 32 == 0) printf("%d.%d ", blockIdx.x, threadIdx.x / 32);
}

struct Planted {
  void (*kernel)(int*, bool);
  int blocks = 1;
};

#define PLANTED(name, ...)       \
  {                              \
    #name, { name, __VA_ARGS__ } \
  }

const std::map<std::string, Planted> planted{PLANTED(global_overrun),
                                             PLANTED(shared_overrun),
                                             PLANTED(misaligned),
                                             PLANTED(after_free),
                                             PLANTED(unset_global),
                                             PLANTED(unset_shared),
                                             PLANTED(read_after_write),
                                             PLANTED(write_after_read),
                                             PLANTED(warp_in_lockstep),
                                             PLANTED(half_warp_sync),
                                             PLANTED(different_values),
                                             PLANTED(neighbouring_bytes),
                                             PLANTED(sum_without_atomic, 20),
                                             PLANTED(plain_beside_atomic),
                                             PLANTED(flag_without_fence, 20),
                                             PLANTED(global_write_after_read, 1),
                                             PLANTED(overlapping_tiles, 4),
                                             PLANTED(overlapping_compaction),
                                             PLANTED(read_of_new_output),
                                             PLANTED(read_after_flag, 2),
                                             PLANTED(write_after_fence, 20),
                                             PLANTED(divergent_barrier),
                                             PLANTED(lane_outside_mask),
                                             PLANTED(barrier_never_full),
                                             PLANTED(flag_never_set),
                                             PLANTED(failed_assertion),
                                             PLANTED(ignored_launch)};

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argv[1];
  const bool bad = argc == 2;
  if (name == "graph") return cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal);
  if (name == "status") return cudaDeviceSynchronize() + 7;
  if (name == "order") {
    print_order<<<8, threads>>>();
    return cudaDeviceSynchronize();
  }

  // The first half is set.
  int* data = nullptr;
  cudaMalloc(&data, 1024 * sizeof(int));
  cudaMemset(data, 0, 512 * sizeof(int));
  if (name == "after_free" && bad) cudaFree(data);
  const auto [kernel, blocks] = planted.at(name);
  kernel<<<blocks, name == "ignored_launch" ? 2048 : threads>>>(data, bad);
  if (!bad) cudaGetLastError();
  int back[1024];
  cudaMemcpy(back, data, sizeof back, cudaMemcpyDeviceToHost);
}
