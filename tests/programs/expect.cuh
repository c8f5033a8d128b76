#pragma once

#include <cstdio>

inline int checks = 0;
inline int failures = 0;

inline void expect(bool holds, const char* text, int line) {
  ++checks;
  const cudaError_t error = cudaGetLastError();
  if (holds && error == cudaSuccess) return;
  ++failures;
  std::printf("line %d: %s is %s, with %s\n", line, text, holds ? "true" : "false",
              cudaGetErrorName(error));
}

#define EXPECT(...) expect(__VA_ARGS__, #__VA_ARGS__, __LINE__)

inline int finish() {
  std::printf("%d checks, %d failed\n", checks, failures);
  return failures == 0 ? 0 : 3;
}
