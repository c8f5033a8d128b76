// A kernel for the CPU, which needs no CUDA:
//   lockstep run --target matmul.cpp
#include <algorithm>
#include <cstddef>

// Four steps of the inner size at a time.
void matmul(const float* a, const float* b, float* c, std::size_t m, std::size_t n, std::size_t k) {
  std::fill_n(c, m * n, 0.0F);
  for (std::size_t row = 0; row < m; ++row) {
    for (std::size_t step = 0; step < k; step += 4) {
      const float* left = a + row * k + step;
      const float* right = b + step * n;
      for (std::size_t i = 0; i < n; ++i) {
        c[row * n + i] += (left[0] * right[i] + left[1] * right[n + i]) +
                          (left[2] * right[2 * n + i] + left[3] * right[3 * n + i]);
      }
    }
  }
}

#include <lockstep/lockstep.hpp>

LOCKSTEP_OP("matmul(a[m, k], b[k, n]); dtypes=f32; layouts=contiguous; k % 4 == 0") {
  const lockstep::Tensor a = call.input(0);
  const lockstep::Tensor b = call.input(1);
  auto* c = call.output<float>({a.size(0), b.size(1)});
  matmul(a.data<float>(), b.data<float>(), c, a.size(0), b.size(1), a.size(1));
}
