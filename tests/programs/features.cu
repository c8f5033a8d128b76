// Ordinary CUDA C++ that checks its own answers. It passes on a GPU of sm_80 or later too.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cmath>
#include <cuda/atomic>
#include <vector>

#include "expect.cuh"

namespace cg = cooperative_groups;
namespace wmma = nvcuda::wmma;

__constant__ int coefficients[4];
__device__ int counter = 5;
__device__ int* counter_address = &counter;
__managed__ int shared_with_host = 3;

namespace {

constexpr unsigned everyone = 0xffffffff;

template <class Body>
__global__ void each_thread(int* out, Body body) {
  out[blockIdx.x * blockDim.x + threadIdx.x] =
      body(static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x));
}

// Whether each thread's result is expected(thread).
template <class Body, class Expected>
bool gives(int blocks, int threads, Body body, Expected expected, bool is_cooperative = false) {
  std::vector<int> results(static_cast<std::size_t>(blocks) * threads);
  int* out = nullptr;
  cudaMalloc(&out, results.size() * sizeof(int));
  void* arguments[] = {static_cast<void*>(&out), &body};
  is_cooperative ? cudaLaunchCooperativeKernel(each_thread<Body>, blocks, threads, arguments)
                 : cudaLaunchKernel(each_thread<Body>, blocks, threads, arguments);
  cudaMemcpy(results.data(), out, results.size() * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(out);
  for (int t = 0; t < blocks * threads; ++t) {
    if (results[t] != static_cast<int>(expected(t)))
      return std::printf("thread %d gave %d\n", t, results[t]), false;
  }
  return true;
}

template <class Body>
bool agrees_with_host(Body body) {
  return gives(2, 48, body, body);
}

int* zeroed(int count) {
  int* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(int));
  cudaMemset(memory, 0, count * sizeof(int));
  return memory;
}

// NOLINTBEGIN(misc-no-recursion)
__host__ __device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__host__ __device__ __noinline__ void walk(int depth, int* total) {
  int own[3] = {depth, 1, 2};
  if (depth > 0) walk(depth - 1, &own[depth % 3]);
  *total += own[0] * own[1] + own[2];
}
// NOLINTEND(misc-no-recursion)

__host__ __device__ __noinline__ int twice(int x) { return 2 * x; }
__host__ __device__ __noinline__ int squared(int x) { return x * x; }

struct Shape {
  __host__ __device__ virtual ~Shape() {}  // NOLINT(modernize-use-equals-default)
  [[nodiscard]] __host__ __device__ virtual int area(int size) const { return size; }
};
struct Square : Shape {
  [[nodiscard]] __host__ __device__ int area(int size) const override { return size * size; }
};

void check_calls() {
  EXPECT(agrees_with_host([] __host__ __device__(int t) { return fibonacci(t % 9); }));
  EXPECT(agrees_with_host([] __host__ __device__(int t) {
    int total = 0;
    walk(t % 5, &total);
    return total;
  }));
  EXPECT(agrees_with_host([] __host__ __device__(int t) {
    int (*volatile function)(int) = t % 3 == 0 ? twice : squared;
    return function(t);
  }));
  EXPECT(agrees_with_host([] __host__ __device__(int t) {
    const Shape* shape = t % 2 == 0 ? new Shape : new Square;
    const int area = shape->area(t);
    delete shape;
    return area;
  }));
  EXPECT(agrees_with_host([] __host__ __device__(int t) {
    switch (t % 11) {
      case 0: return twice(t);
      case 1: return t / 3;
      case 2: return squared(t);
      case 3: return t << 4;
      case 4: return fibonacci(4) + t;
      case 5: return t % 7;
      case 6: return -t;
      case 7: return t ^ 85;
      default: return 1;
    }
  }));
}

void check_arithmetic() {
  EXPECT(gives(
      1, 64, [] __device__(int t) { return __dp4a(t * 0x01010101, 0x01ff0203, 7); },
      [](int t) { return 5 * t + 7; }));
  EXPECT(gives(
      1, 64,
      [] __device__(int t) { return __mul24(t - 9, 70000) + static_cast<int>(__sad(t, 30, 1)); },
      [](int t) { return (t - 9) * 70000 + std::abs(t - 30) + 1; }));
  EXPECT(gives(
      1, 64,
      [] __device__(int t) {
        return __vaddus4(t * 0x04000001U, 0x80000002) ^ __vmaxs2(t, 0xffff0020);
      },
      [](int t) { return (std::min(4 * t + 128, 255) * 0x1000000U + t + 2) ^ std::max(t, 32); }));
  EXPECT(gives(
      1, 64,
      [] __device__(int t) {
        return __vsadu4(t, 0x01020304) + __vcmpgtu2(t, 9) + __fns(0xf0f0, 0, t % 8 + 1);
      },
      [](int t) {
        return 6 + std::abs(t - 4) + (t > 9 ? 0xffff : 0) + (t % 8 < 4 ? 4 : 8) + t % 8;
      }));
  EXPECT(gives(
      1, 64,
      [] __device__(int t) {
        const __half2 pair =
            __hfma2_relu(__floats2half2_rn(t, -t), __float2half2_rn(2), __float2half2_rn(1));
        return __half2int_rn(pair.x + pair.y) + __bfloat162int_rz(__ll2bfloat16_rz(257LL + t)) +
               static_cast<int>(__saturatef(t - 3.F));
      },
      [](int t) { return 2 * t + 1 + (t == 0 ? 1 : 0) + (257 + t) / 2 * 2 + (t > 3 ? 1 : 0); }));
  EXPECT(agrees_with_host([] __host__ __device__(int t) {
    const double x = t + 0.5;
    return static_cast<int>(
        std::lround(1000 * (std::sin(x * 1e9) + std::tgamma(x / 20) + std::cbrt(x) +
                            std::fmod(x, 7.0) + std::erfc(x / 50))));
  }));
}

void check_warps() {
  EXPECT(gives(
      1, 64,
      [] __device__(int t) {
        return __match_any_sync(everyone, t % 4) + __reduce_max_sync(everyone, -t);
      },
      [](int t) { return (0x11111111U << t % 4) - t / 32 * 32; }));
  EXPECT(gives(
      2, 64,
      [] __device__(int t) {
        __shared__ int values[64];
        const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
        values[t % 64] = t;
        tile.sync();
        return values[t % 64 ^ 7] + cg::reduce(tile, 1, cg::plus<int>());
      },
      [](int t) { return (t ^ 7) + 8; }));
  EXPECT(gives(
      2, 128,
      [] __device__(int t) {
        const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
        return cg::reduce(tile, t / 64, cg::plus<int>());
      },
      [](int t) { return t / 64 * 64; }));
  EXPECT(gives(
      1, 64, [] __device__(int t) { return t % 4 == 0 ? cg::coalesced_threads().size() : 0; },
      [](int t) { return t % 4 == 0 ? 8 : 0; }));
  EXPECT(gives(
      1, 32,
      [] __device__(int t) {
        struct Fields {
          unsigned set : 5;
          unsigned unset : 27;
        };
        __shared__ Fields fields[32];
        fields[t].set = t;
        __syncthreads();
        return static_cast<int>(fields[t ^ 1].set);
      },
      [](int t) { return t ^ 1; }));
  // One warp produces, and the other consumes.
  EXPECT(gives(
      1, 64,
      [] __device__(int t) {
        __shared__ int slot[32];
        int total = 0;
        for (int round = 0; round < 3; ++round) {
          if (t < 32) {
            slot[t] = t + round;
            asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
          } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            total += slot[63 - t];
            asm volatile("bar.arrive 2, 64;" ::: "memory");
          }
        }
        return total;
      },
      [](int t) { return t < 32 ? 0 : 3 * (63 - t) + 3; }));
}

void check_grids() {
  EXPECT(gives(
      6, 64,
      [data = zeroed(384)] __device__(int t) {
        int value = t;
        for (int round = 0; round < 3; ++round) {
          data[t] = value;
          cg::this_grid().sync();
          value = data[(t + 100) % 384];
          cg::this_grid().sync();
        }
        return value;
      },
      [](int t) { return (t + 300) % 384; }, true));
  // Each block waits for the next.
  EXPECT(gives(
      12, 1,
      [data = zeroed(26)] __device__(int t) {
        using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
        while (t < 11 && Flag(data[t + 1]).load(cuda::memory_order_acquire) == 0) {
        }
        data[13 + t] = data[14 + t] + 1;
        Flag(data[t]).store(1, cuda::memory_order_release);
        return data[13 + t];
      },
      [](int t) { return 12 - t; }));
  int* locked = zeroed(4);
  EXPECT(gives(
      5, 40,
      [=] __device__(int) {
        while (atomicCAS(locked, 0, 1) != 0) {
        }
        __threadfence();
        ++locked[1];
        __threadfence();
        atomicExch(locked, 0);
        // The programming guide's way to build an atomic starts with a plain read.
        for (int old = locked[2], assumed = old + 1; assumed != old;)
          old = atomicCAS(locked + 2, assumed = old, old + 2);
        return 0;
      },
      [](int) { return 0; }));
  EXPECT(
      gives(1, 1, [=] __device__(int) { return locked[1] + locked[2]; }, [](int) { return 600; }));
}

__host__ __device__ int a_at(int row, int k) { return (row * 3 + k) % 7 - 3; }
__host__ __device__ int b_at(int k, int column) { return (k + column * 5) % 9 - 4; }

int product_at(int row, int column) {
  int total = 0;
  for (int k = 0; k < 16; ++k) total += a_at(row, k) * b_at(k, column);
  return total;
}

template <class T>
__device__ void fill_tiles(T* a, T* b_transposed) {
  for (int i = static_cast<int>(threadIdx.x); i < 256; i += static_cast<int>(blockDim.x)) {
    a[i] = static_cast<float>(a_at(i / 16, i % 16));
    b_transposed[i] = static_cast<float>(b_at(i % 16, i / 16));
  }
  __syncthreads();
}

template <class T, class Sum>
__device__ int by_wmma(int t) {
  __shared__ __align__(32) T a[256];
  __shared__ __align__(32) T b[256];
  __shared__ __align__(32) Sum c[256];
  fill_tiles(a, b);
  if (t < 32) {
    wmma::fragment<wmma::matrix_a, 16, 16, 16, T, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, T, wmma::col_major> right;
    wmma::fragment<wmma::accumulator, 16, 16, 16, Sum> sum;
    wmma::fill_fragment(sum, 1);
    wmma::load_matrix_sync(left, a, 16);
    wmma::load_matrix_sync(right, b, 16);
    wmma::mma_sync(sum, left, right, sum);
    wmma::store_matrix_sync(c, sum, 16, wmma::mem_row_major);
  }
  __syncthreads();
  return static_cast<int>(c[t]);
}

void check_tensor_cores() {
  const auto product = [](int t) { return product_at(t / 16, t % 16) + 1; };
  EXPECT(gives(1, 256, [] __device__(int t) { return by_wmma<__half, float>(t); }, product));
  EXPECT(gives(1, 256, [] __device__(int t) { return by_wmma<__half, __half>(t); }, product));
  EXPECT(gives(1, 256, [] __device__(int t) { return by_wmma<__nv_bfloat16, float>(t); }, product));
  EXPECT(gives(1, 256, [] __device__(int t) { return by_wmma<signed char, int>(t); }, product));
  EXPECT(gives(
      1, 32,
      [] __device__(int t) {
        __shared__ __align__(16) __half a[256];
        __shared__ __align__(16) __half b[256];
        fill_tiles(a, b);
        const auto at = [](const __half* row) {
          return static_cast<unsigned>(__cvta_generic_to_shared(row));
        };
        unsigned x[4];
        unsigned y[2];
        float d[4] = {};
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                     : "r"(at(&a[t % 16 * 16 + t / 16 * 8])));
        asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];"
                     : "=r"(y[0]), "=r"(y[1])
                     : "r"(at(&b[t % 8 * 16 + t / 8 % 2 * 8])));
        asm volatile(
            "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
            "{%8,%9}, {%0,%1,%2,%3};"
            : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
            : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
        return static_cast<int>(d[0] + 1000 * d[3]);
      },
      [](int t) {
        return product_at(t / 4, t % 4 * 2) + 1000 * product_at(t / 4 + 8, t % 4 * 2 + 1);
      }));
  EXPECT(gives(
      1, 64,
      [data = zeroed(64)] __device__(int t) {
        __shared__ int tile[64];
        data[t] = 3 * t;
        __pipeline_memcpy_async(&tile[t], &data[t], sizeof(int));
        __pipeline_commit();
        __pipeline_wait_prior(0);
        __syncthreads();
        return tile[63 - t];
      },
      [](int t) { return 3 * (63 - t); }));
}

void check_memory() {
  const int given[4] = {1, 2, 3, 4};
  cudaMemcpyToSymbol(coefficients, given, sizeof given);
  shared_with_host += 1;
  EXPECT(gives(
      1, 4,
      [] __device__(int t) {
        atomicAdd(counter_address, 1);
        return coefficients[t] + shared_with_host;
      },
      [](int t) { return t + 5; }));
  int value = 0;
  cudaMemcpyFromSymbol(&value, counter, sizeof value);
  EXPECT(value == 9);

  int* managed = nullptr;
  int* pinned = nullptr;
  cudaMallocManaged(&managed, 8);
  cudaMallocHost(&pinned, 8);
  managed[0] = 20;
  pinned[0] = 22;
  EXPECT(gives(
      1, 1, [=] __device__(int) { return managed[1] = pinned[1] = managed[0] + pinned[0]; },
      [](int) { return 42; }));
  EXPECT(managed[1] == 42 && pinned[1] == 42);
  cudaPointerAttributes attributes{};
  cudaPointerGetAttributes(&attributes, managed);
  EXPECT(attributes.type == cudaMemoryTypeManaged && cudaFree(managed) == cudaSuccess &&
         cudaFreeHost(pinned) == cudaSuccess);

  cudaStream_t stream = nullptr;
  cudaEvent_t events[2];
  cudaStreamCreate(&stream);
  for (cudaEvent_t& event : events) cudaEventCreate(&event);
  void* pitched = nullptr;
  std::size_t pitch = 0;
  int back[4] = {};
  float milliseconds = -1;
  cudaMallocPitch(&pitched, &pitch, 8, 2);
  cudaEventRecord(events[0], stream);
  cudaMemcpy2DAsync(pitched, pitch, given, 8, 8, 2, cudaMemcpyHostToDevice, stream);
  cudaMemcpy2DAsync(back, 4, pitched, pitch, 4, 2, cudaMemcpyDeviceToHost, stream);
  cudaEventRecord(events[1], stream);
  cudaEventSynchronize(events[1]);
  cudaEventElapsedTime(&milliseconds, events[0], events[1]);
  EXPECT(back[0] == 1 && back[1] == 3 && back[2] == 0 && milliseconds >= 0);
  EXPECT(cudaMemcpy2D(back, 4, pitched, pitch, 8, 2, cudaMemcpyDeviceToHost) ==
             cudaErrorInvalidPitchValue &&
         cudaGetLastError() == cudaErrorInvalidPitchValue);

  cudaDeviceProp properties{};
  cudaGetDeviceProperties(&properties, 0);
  cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, 0);
  EXPECT(properties.major >= 8 && properties.warpSize == 32 &&
         properties.multiProcessorCount == value && properties.maxGridSize[1] == 65535 &&
         properties.cooperativeLaunch == 1);
}

void check_printing() {
  EXPECT(gives(
      1, 1,
      [] __device__(int t) {
        printf("%s|%5.2f|%-3d|%llx|%c|%u|100%%\n", "text", 2.5F, t - 1, 1ULL << 40, 'x', t - 1);
        return 0;
      },
      [](int) { return 0; }));
}

}  // namespace

int main() {
  for (const auto check : {check_calls, check_arithmetic, check_warps, check_grids,
                           check_tensor_cores, check_memory, check_printing})
    check();
  return finish();
}
