// A library as tutorials write them. It knows nothing of Kerndock. Build it with:
//
//     nvcc -shared -Xcompiler -fPIC -lineinfo calculate.cu -o calculate.so

__global__ void square_plus_one(float* values, unsigned count) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) values[index] = values[index] * values[index] + 1;
}

/// Replaces each x of a host array by x * x + 1. Returns 0, or CUDA's error code.
extern "C" int calculate(float* values, unsigned count, int block) {
  const size_t bytes = count * sizeof(float);
  float* on_device = nullptr;
  cudaError_t status = cudaMalloc(&on_device, bytes);
  if (status == cudaSuccess) status = cudaMemcpy(on_device, values, bytes, cudaMemcpyHostToDevice);
  if (status == cudaSuccess) {
    square_plus_one<<<(count + block - 1) / block, block>>>(on_device, count);
    status = cudaGetLastError();
  }
  if (status == cudaSuccess) status = cudaMemcpy(values, on_device, bytes, cudaMemcpyDeviceToHost);
  cudaFree(on_device);
  return status;
}
