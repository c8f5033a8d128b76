#pragma once

#include "reference/tensor.hpp"

namespace lockstep::corpus {

// A tensor from a file that NumPy saved.
struct NpyFile {
  std::string path;
  std::int64_t hash;  // of its bytes, so that a case's ID names its data
  reference::Tensor values;
};

// Throws std::runtime_error unless the file holds such a tensor. NumPy has no bf16, so any 2-byte
// raw or unsigned type stands for its bits.
NpyFile read_npy(const std::string& path, Dtype dtype, const Shape& shape);

// In row-major order, a chunk at a time, and bf16 as its uint16 bits. Throws if it cannot.
void write_npy(const std::string& path, const reference::Tensor& tensor);

}  // namespace lockstep::corpus
