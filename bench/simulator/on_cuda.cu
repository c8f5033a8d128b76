#include <map>

#include "kernels.cl"
#include "timing.hpp"

int main(int /*argc*/, char** argv) {
  const Job job(argv);
  const std::map<std::string, void (*)(const float*, float*, int)> kernels{
      {"saxpy", saxpy},
      {"reduction", reduction},
      {"matmul", matmul},
      {"histogram", histogram},
      {"divergent", divergent}};
  const std::size_t bytes = job.count * sizeof(float);
  float* in = nullptr;
  float* out = nullptr;
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  cudaMemcpy(in, job.input().data(), bytes, cudaMemcpyHostToDevice);
  cudaMemset(out, 0, bytes);
  const dim3 grid = job.is_square ? dim3(job.n / 16, job.n / 16) : dim3(job.n / 256);
  const dim3 block = job.is_square ? dim3(16, 16) : dim3(256);
  job.time(
      [&] {
        kernels.at(job.kernel)<<<grid, block>>>(in, out, job.n);
        cudaDeviceSynchronize();
      },
      [&](float* host) { cudaMemcpy(host, out, bytes, cudaMemcpyDeviceToHost); });
  return cudaGetLastError();
}
