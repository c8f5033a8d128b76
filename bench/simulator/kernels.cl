// Five kernels, as OpenCL C and, through the macros below, as CUDA. Each takes the same arguments.
#ifdef __CUDACC__
#define KERNEL __global__
#define GLOBAL
#define LOCAL __shared__
#define BARRIER() __syncthreads()
#define ATOMIC_ADD atomicAdd
#define get_local_id(axis) (axis == 0 ? threadIdx.x : threadIdx.y)
#define get_group_id(axis) (axis == 0 ? blockIdx.x : blockIdx.y)
#define get_global_id(axis) (blockIdx.x * blockDim.x + threadIdx.x)
#else
#define KERNEL __kernel
#define GLOBAL __global
#define LOCAL __local
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define ATOMIC_ADD atomic_add
#endif

KERNEL void saxpy(GLOBAL const float* in, GLOBAL float* out, int n) {
  const int i = get_global_id(0);
  if (i < n) out[i] = 2 * in[i] + out[i];
}

KERNEL void reduction(GLOBAL const float* in, GLOBAL float* out, int n) {
  LOCAL float sums[256];
  const int i = get_global_id(0);
  const int own = get_local_id(0);
  sums[own] = i < n ? in[i] : 0;
  BARRIER();
  for (int distance = 128; distance > 0; distance /= 2) {
    if (own < distance) sums[own] += sums[own + distance];
    BARRIER();
  }
  if (own == 0) out[get_group_id(0)] = sums[0];
}

// The square of an n by n matrix, in tiles of 16 by 16.
KERNEL void matmul(GLOBAL const float* in, GLOBAL float* out, int n) {
  LOCAL float a[16][16];
  LOCAL float b[16][16];
  const int x = get_local_id(0);
  const int y = get_local_id(1);
  const int column = get_group_id(0) * 16 + x;
  const int row = get_group_id(1) * 16 + y;
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    a[y][x] = in[row * n + start + x];
    b[y][x] = in[(start + y) * n + column];
    BARRIER();
    for (int k = 0; k < 16; ++k) sum += a[y][k] * b[k][x];
    BARRIER();
  }
  out[row * n + column] = sum;
}

KERNEL void histogram(GLOBAL const float* in, GLOBAL float* out, int n) {
  LOCAL int bins[256];
  const int own = get_local_id(0);
  bins[own] = 0;
  BARRIER();
  const int i = get_global_id(0);
  if (i < n) ATOMIC_ADD(&bins[(int)in[i]], 1);
  BARRIER();
  if (bins[own] != 0) ATOMIC_ADD((GLOBAL int*)out + own, bins[own]);
}

// The length of a Collatz sequence, which differs from thread to thread.
KERNEL void divergent(GLOBAL const float* in, GLOBAL float* out, int n) {
  const int i = get_global_id(0);
  if (i >= n) return;
  int steps = 0;
  for (int x = (int)in[i] + 1; x != 1; ++steps) x = x % 2 == 0 ? x / 2 : 3 * x + 1;
  out[i] = steps;
}
