#pragma once

#include <cstddef>

// The count must be a multiple of 4, and the arrays aligned to 16 bytes.
void add(const float* a, const float* b, float* sum, std::size_t count);
