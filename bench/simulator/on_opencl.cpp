#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <fstream>
#include <iterator>

#include "timing.hpp"

int main(int /*argc*/, char** argv) {
  const Job job(argv);
  std::ifstream source("kernels.cl");
  const cl::Program program(std::string(std::istreambuf_iterator<char>(source), {}), true);
  std::vector<float> values = job.input();
  const cl::Buffer in(values.begin(), values.end(), true);
  std::vector<float> zeros(job.count);
  const cl::Buffer out(zeros.begin(), zeros.end(), false);
  cl::KernelFunctor<cl::Buffer, cl::Buffer, int> kernel(program, job.kernel);
  const cl::EnqueueArgs range(job.is_square ? cl::NDRange(job.n, job.n) : cl::NDRange(job.n),
                              job.is_square ? cl::NDRange(16, 16) : cl::NDRange(256));
  job.time([&] { kernel(range, in, out, job.n).wait(); },
           [&](float* host) { cl::copy(out, host, host + job.count); });
  // Oclgrind crashes in the destructors of the default context and queue.
  std::fflush(stdout);
  std::_Exit(0);
}
