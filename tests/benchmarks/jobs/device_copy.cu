// Prints the milliseconds that a device-to-device copy of 1 GiB takes.

#include <cstdint>
#include <cstdio>

namespace {

constexpr size_t words = size_t{1} << 28;
constexpr int copies = 200;

/// Some GPUs move zeros faster than real data.
__global__ void scramble(uint32_t* data) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  data[i] = (i ^ i >> 13) * 2654435761U;
}

}  // namespace

int main() {
  uint32_t* from = nullptr;
  uint32_t* to = nullptr;
  cudaMalloc(&from, words * sizeof *from);
  cudaMalloc(&to, words * sizeof *to);
  scramble<<<words / 256, 256>>>(from);
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  for (int copy = -copies / 10; copy < copies; ++copy) {
    if (copy == 0) cudaEventRecord(start);
    cudaMemcpyAsync(to, from, words * sizeof *to, cudaMemcpyDeviceToDevice);
  }
  cudaEventRecord(end);
  cudaEventSynchronize(end);
  float ms = 0;
  cudaEventElapsedTime(&ms, start, end);
  std::printf("%f\n", ms / copies);
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
