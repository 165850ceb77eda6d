#pragma once

#include <cstdint>

// NOLINTNEXTLINE(misc-definitions-in-headers): once in the plugin, and once in its peer
__global__ void add_kernel(const float* a, const float* b, float* out, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < n) out[i] = a[i] + b[i];
}
