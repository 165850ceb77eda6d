#include <cstdio>

constexpr int count = 256;

__global__ void reverse(int* values) {
  __shared__ int copy[count];
  copy[threadIdx.x] = values[threadIdx.x];
  __syncthreads();  // Delete this line to see a finding.
  values[threadIdx.x] = copy[count - 1 - threadIdx.x];
}

int main() {
  int* values = nullptr;
  if (cudaMallocManaged(&values, count * sizeof(int)) != cudaSuccess) return 1;
  for (int index = 0; index < count; ++index) values[index] = index;
  reverse<<<1, count>>>(values);
  if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) return 1;
  for (int index = 0; index < count; ++index) {
    if (values[index] == count - 1 - index) continue;
    std::printf("element %d is %d\n", index, values[index]);
    return 1;
  }
  return cudaFree(values);
}
